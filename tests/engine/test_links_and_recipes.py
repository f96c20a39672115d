"""Recipes as links and as files."""

import base64
import json
import zlib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nablab_engine import InputError, Recipe, Run, limits, open_run
from nablab_engine.links import fragment_of, read_link, unpack
from nablab_engine.recipe import SETTINGS
from nablab_engine.recipe.files import parse, read_recipe
from nablab_engine.recipe.settings import ADDED_LATER, OF_SEQUENCES
from tests.engine.runs import SMALL, bits, reloaded

RECIPE = Recipe.check(SMALL | {"changes": [{"step": 5, "set": {"train.lr": 0.1}}]})
FRAGMENT = fragment_of(RECIPE)
QUICK = settings(max_examples=200, deadline=None, derandomize=True, database=None)


def link_to(text):
    """As another program would make it, with no preset dictionary."""
    return "#recipe=1." + base64.urlsafe_b64encode(zlib.compress(text.encode())).decode()


@pytest.mark.parametrize(("data", "unused"), [("spiral", OF_SEQUENCES), ("reverse", ())])
def test_a_link_is_short_yet_spells_out_every_setting_that_applies(data, unused):
    values = unpack(fragment_of(Run({"data": {"name": data}}).recipe).partition(".")[2])
    spelled_out = {f"{section}.{name}" for section in ("data", "model", "train") for name in values[section]}
    assert spelled_out == SETTINGS.keys() - {"seed", "data.file", *unused, *ADDED_LATER}
    assert values["data"]["standardize"] is True
    assert len(FRAGMENT) < 200


@pytest.mark.parametrize("form", ["{}", "#{}", "https://example.org/lab/?a=1#{}", " <http://x/#{}>.\n"])
def test_a_link_is_read_wherever_it_points(form):
    assert read_link(form.format(FRAGMENT)) == (RECIPE, None)
    wrapped = f"{FRAGMENT[:30]}\r\n{FRAGMENT[30:]}&step=12"
    assert read_link(form.format(wrapped)) == (RECIPE.updated({"steps": 12}), 12)


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("http://localhost/", "not a nablab link"),
        (FRAGMENT.replace("=2.", "=3."), "format 3, from a newer nablab"),
        (FRAGMENT + "&step=-1", "the link's step should be a whole number"),
        (FRAGMENT + "A" * 300_000, "too long"),
        (link_to(" " * limits.RECIPE_BYTES + "{}"), "unpacks to more than the limit"),
        (link_to("[" * 100_000), "damaged"),
        (link_to('{"data": {"file": "table.csv"}}'), "cannot name a file"),
        (link_to('{"changes": [{"step": 1, "set": {"data.file": "table.csv"}}]}'), "data.file starts a new run"),
        (link_to('{"data": {"sheet": "\\ud800"}}'), "data.sheet: should be valid Unicode"),
        (link_to('{"changes": [{"step": 1, "set": {"data.standardize": null}}]}'), "should say true or false"),
        (link_to('{"data": {"target": 1.5}}'), "data.target: should be a whole number"),
        (link_to('{"train": {"lr": NaN}}'), "train.lr: should be a finite number"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_link_is_refused_with_its_cause(link, message):
    with pytest.raises(InputError, match=message):
        read_link(link)


def test_a_link_cut_off_anywhere_is_said_to_be():
    for length in range(len("recipe=1."), len(FRAGMENT)):
        with pytest.raises(InputError, match="cut off"):
            read_link(FRAGMENT[:length])


@QUICK
@given(st.integers(0, len(FRAGMENT) - 1), st.text(max_size=2))
def test_an_altered_link_gives_a_message_or_the_very_same_recipe(position, text):
    with suppress(InputError):
        assert read_link(FRAGMENT[:position] + text + FRAGMENT[position + 1 :]) == (RECIPE, None)


def test_a_link_holds_no_path():
    assert read_link(fragment_of(Recipe().updated({"data.file": "private.csv"})))[0].data.file is None


TOML = 'steps = 7\n[data]\ntarget = "Größe"\nencoding = "cp1252"\n[train]\nlr = 3e-4\n'
VALUES = {"steps": 7, "data": {"target": "Größe", "encoding": "cp1252"}, "train": {"lr": 3e-4}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        TOML,
        TOML.replace("\n", "\r\n"),
        json.dumps(VALUES, ensure_ascii=False),
        '\n {"steps": 7.0, "data.target": "Größe", "data": {"encoding": "cp1252"}, "train.lr": "3e-4"}',
    ],
)
def test_a_recipe_is_read_as_editors_save_it(tmp_path, text, encoding):
    (tmp_path / "recipe.txt").write_bytes(text.encode(encoding))
    assert read_recipe(tmp_path / "recipe.txt") == Recipe.check(VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps = 1\n[train]\nlr = 0,01", r"not valid TOML: .*line 3.*'lr = 0,01'"),
        ('{"steps": 1\n"seed": 2}', "not valid JSON: .*line 2"),
        ('{"steps": 1, "steps": 2}', "'steps' is given twice"),
        ('{"train": {"lr": 1}, "train.lr": 2}', "'lr' is given twice"),
        ("lr = 0.1", "lr: unknown key; did you mean train.lr"),
        ("[train]\nlr = true", "train.lr: should be a number"),
        ("[model]\nhidden = [8.5]", r"model.hidden\[0\]: should be a whole number"),
        ('[data]\nname = "moons"\nfile = "a.csv"', "data.name and data.file are both given"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * (limits.RECIPE_BYTES + 1), "limited to 2,000,000 bytes"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_recipe_is_refused_with_its_name_and_cause(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=f"bad.toml: .*{message}"):
        open_run(tmp_path / "bad.toml")


def test_a_data_file_that_cannot_exist_is_refused(tmp_path):
    (tmp_path / "recipe.json").write_text('{"data": {"file": "a\\u0000.csv"}}')
    with pytest.raises(InputError, match="cannot read"):
        open_run(tmp_path / "recipe.json")


@QUICK
@given(st.lists(st.sampled_from([*'[]{}=",.:\n#1', "train", "lr", "steps", "changes", "set", "\r", " "])))
def test_any_text_gives_a_recipe_or_a_message(words):
    with suppress(InputError):
        assert isinstance(Recipe.check(parse("".join(words))), Recipe)


ODD = st.recursive(
    st.sampled_from([None, True, 0, 1, 2, 3, -1, 0.5, 1e-40, 1e30, 1e300, 10**30, "", "x1", "tanh", "batch"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["1", "a"]), inner, max_size=1),
    max_leaves=5,
)


@settings(QUICK, max_examples=400)
@given(st.sampled_from(sorted(SETTINGS.keys() - {"data.file"})), ODD, st.booleans())
def test_any_value_of_any_setting_gives_a_message_or_a_run_that_trains_and_saves(key, value, live):
    try:
        run = Run(SMALL).change({key: value}) if live else Run(Recipe.check(SMALL).updated({key: value}))
    except InputError:
        return
    assert bits(reloaded(run.advance(2))) == bits(run)


@pytest.mark.parametrize("target", ["°C", "−5", "0.1 → 0.01 × 3"])
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, target):
    (tmp_path / "recipe.toml").write_text(f'[data]\ntarget = "{target}"\n', "utf-8")
    assert read_recipe(tmp_path / "recipe.toml").data.target == target
