"""Generated sequences, the shipped names and a user's text: their targets, splits, limits and predictions."""

import csv
import io
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nablab_engine import InputError, Recipe, Run, limits, load, open_run
from nablab_engine.data.sequences.text import text_source
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import Source
from nablab_engine.links import fragment_of
from tests.engine.runs import bits, reloaded, saved

TINY = {"recurrent": "rnn", "hidden": [3], "embedding": 2}
RULES = {
    "recall": lambda text: text[0],
    "majority": lambda text: max(sorted(text), key=text.count),
    "reverse": lambda text: text[::-1],
    "sort": lambda text: "".join(sorted(text)),
}


def on(model=TINY, **data):
    return Run({"data": data, "model": model})


def on_text(text, **data):
    return Run({"data": {"task": "text", **data}, "model": TINY}, text)


def texts(run, split, part="x"):
    rows = getattr(getattr(run.dataset, split), part)
    return [run.dataset.encoder.text_of(np.atleast_1d(row)) for row in rows]


def prose(words, seed=0):
    pick = random.Random(seed)
    return " ".join("".join(pick.choices("etaoinshr", k=pick.randint(2, 7))) for _ in range(words))


@pytest.mark.parametrize("name", RULES)
def test_a_generated_target_follows_its_rule(name):
    run = on(name=name, samples=300, length=6)
    inputs = texts(run, "train")
    assert texts(run, "train", "targets") == list(map(RULES[name], inputs))
    assert set(map(len, inputs)) == ({3, 4, 5, 6} if name == "majority" else {6})


def test_the_next_random_symbol_does_not_depend_on_the_one_before():
    train = on(name="random").dataset.train
    assert (train.x[:, 1:] == train.targets[:, :-1]).all()
    pairs = np.bincount((train.x * 10 + train.targets).astype(int).ravel())
    assert np.sum((pairs - pairs.mean()) ** 2 / pairs.mean()) < 150  # χ² with 99 degrees of freedom, at p = 0.001


@pytest.mark.parametrize("name", ["recall", "majority"])
def test_no_generated_sequence_is_ever_both_trained_on_and_held_out(name):
    run = on(name=name, samples=500, length=3)
    trained = set(texts(run, "train"))
    run.change({"data.samples": 3000})
    held_out = {*texts(run, "validation"), *texts(run, "test")}
    assert held_out
    assert not held_out & (trained | set(texts(run, "train")))


def test_the_names_are_whole_credited_and_split_by_name():
    run = on(name="names")
    splits = [texts(run, split) for split in ("train", "validation", "test")]
    assert (list(map(len, splits)), len({name for split in splits for name in split})) == ([4130, 517, 516], 5163)
    assert {"\nmary", "\nchristopher"} < {name for split in splits for name in split}
    assert texts(run, "test", "targets") == [name[1:] + "\n" for name in splits[2]]
    assert (len(run.dataset.classes), "US Census Bureau" in run.dataset.notes[0]) == (27, True)


def test_the_loss_is_the_mean_over_real_positions_in_nats():
    run = on(name="names").advance(30)
    split = run.dataset.validation
    chances = run.evaluator.by_position(split.x)
    right = [chances[row, t, int(split.targets[row, t])] for row, t in np.argwhere(split.x >= 0)]
    assert run.measure().validation.loss == pytest.approx(-np.log(right).mean(), rel=1e-5)
    shares = np.array(list(Counter("".join(texts(run, "train", "targets"))).values())) / len(run.dataset.train.y)
    assert run.setup.objective.chance() == pytest.approx(-shares @ np.log(shares), rel=1e-5)


def test_label_noise_leaves_padding_and_validation_alone():
    clean, noisy = on(name="names").dataset, on(name="names", label_noise=0.3).dataset
    assert ((clean.train.targets < 0) == (noisy.train.targets < 0)).all()
    assert np.mean(clean.train.y != noisy.train.y) == pytest.approx(0.3, abs=0.02)
    assert (clean.validation.y == noisy.validation.y).all()


def test_a_running_text_is_cut_in_order_and_held_out_at_its_end():
    text = prose(400)
    run = on_text(text, length=16)
    inputs, targets = (
        "".join(row for split in ("train", "validation", "test") for row in texts(run, split, part))
        for part in ("x", "targets")
    )
    assert (inputs, targets) == (text[: len(inputs)], text[1 : len(inputs) + 1])
    assert len(text) - len(inputs) <= 16


def test_a_passage_that_comes_twice_is_not_held_out_against_itself():
    chapter = prose(1500)
    run = on_text(f"{chapter} {prose(40, seed=1)} {chapter}")
    trained = "".join(texts(run, "train"))
    held_out = texts(run, "validation") + texts(run, "test")
    assert len(held_out) > 80
    assert not [row for row in held_out if row in trained]
    assert "repeats one passage" in on_text("tick tock " * 200).dataset.notes[0]


def test_equal_lines_stay_in_one_split():
    run = on_text(prose(100).split() * 5)
    assert not set(texts(run, "train")) & set(texts(run, "validation") + texts(run, "test"))


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "utf_16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\n\n"])
def test_a_file_is_read_alike_however_it_was_saved(encoding, ending, tmp_path):
    lines = [f"{word}é" for word in prose(30).split()]
    (tmp_path / "words.txt").write_bytes(ending.join(lines).encode(encoding))
    run = on(file=str(tmp_path / "words.txt"), task="text")
    assert [run.dataset.encoder.text_of(row) for row in run.dataset.source.targets] == [f"{w}\n" for w in lines]
    assert (run.recipe.data.lines, run.recipe.data.length, run.settings.model.causal) == (True, 9, True)


def test_rare_characters_share_a_symbol_and_long_lines_are_cut_with_a_note():
    rare = "".join(map(chr, range(0x4E00, 0x4E00 + 120)))
    run = on_text([*prose(400).split(), rare], length=10)
    assert len(run.dataset.classes) == limits.CLASSES
    assert ["31 rarest" in note or "1 are too long" in note for note in run.dataset.notes] == [True, True]
    assert (run.predict(["e" + rare[-1]]) == run.predict(["e\N{SNOWMAN}"])).all()


@pytest.mark.parametrize(
    ("content", "data", "message"),
    [
        (b"", {}, "the text is empty"),
        (b"ab" * 500, {}, "at least 3 different characters"),
        (b"too short", {}, "needs more than 320"),
        (b"one\ntwo\n", {"lines": True}, "needs 10 lines"),
        (b"abc" * 700_000, {}, "limited to 2,000,000 characters"),
        (b"abc" * 3_000_000, {}, "limited to 2,000,000 characters"),
        (b"a\nb\n" * 20_000, {"length": 256}, "past the limit of 4,000,000 symbols"),
        ("".join(map(chr, range(0x4E00, 0x5000))).encode(), {}, "512 different characters"),
        (b"PK\x03\x04" + bytes(range(256)) * 9, {}, "unpack it"),
        (b"caf\xe9 " * 200, {"encoding": "utf_8"}, "not in utf_8"),
        (b"cafe " * 200, {"encoding": "zlib"}, "data.encoding: unknown"),
        (b"cafe " * 200, {"target": "a"}, "only a table has columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_text_that_cannot_be_used_is_refused_with_the_cause(content, data, message, tmp_path):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(InputError, match=message):
        on(file=str(tmp_path / "text"), task="text", **data)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"data.samples": 100_000, "data.length": 41}, "past the limit of 4,000,000"),
        ({"data.lines": True}, "applies only to text"),
        ({"data.name": "moons", "data.length": 8}, "applies only to sequences"),
        ({"data.name": "moons", "model.recurrent": "gru"}, "model.recurrent: needs sequences"),
        ({"data.name": "digits", "model.blocks": 1}, "model.blocks: needs sequences"),
        ({"model.heads": 3}, "3 heads cannot share out an embedding of 32"),
        ({"model.norm": "batch"}, "would mix a sequence's positions"),
        ({"model.conv": [4]}, "convolutions need images"),
        ({"model.recurrent": "gru", "model.hidden": []}, "needs a hidden layer"),
        ({"model.activations": {3: "gelu"}}, r"layer 3 \(QKV\) has no activation"),
        ({"data.length": 256, "train.batch_size": 500}, "one step of this network is limited"),
        ({"changes": [{"step": 1, "set": {"model.causal": None}}]}, "true or false"),
        ({"changes": [{"step": 1, "action": "weight", "layer": 1, "unit": 1, "value": 0}]}, "has no biases"),
    ],
)
def test_settings_that_do_not_fit_are_refused_by_name(values, message):
    with pytest.raises(InputError, match=message):
        Run(Recipe().updated({"data.name": "reverse", "data.samples": 1000} | values))


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.text("ab \r\n\t\x0ce\u0301\u2028😀", max_size=120), st.sampled_from([None, True, False]), st.integers(2, 6)
)
def test_any_text_is_refused_or_gives_rows_that_a_save_accepts(text, lines, length):
    try:
        source = replace(text_source(text, DataSettings(lines=lines, length=length)), digest="0" * 64)
    except InputError:
        return
    assert Source.from_parts(*source.parts()).inputs.shape[1] == length
    follows = source.inputs[:, 1:] >= 0
    assert (source.inputs[:, 1:] == source.targets[:, :-1])[follows].all()


@pytest.mark.parametrize("lines", [True, False])
def test_a_run_on_a_text_is_saved_and_linked(lines, tmp_path):
    (path := tmp_path / "words.txt").write_text(prose(200).replace(" ", "\n"))
    run = on(file=str(path), task="text", lines=lines).advance(5)
    linked = open_run(f"#{fragment_of(run.recipe)}", {"data.file": str(path)})
    copies = [reloaded(run), load(io.BytesIO(saved(run, rows=False)), path), linked]
    assert [bits(copy.seek(9)) for copy in copies] == [bits(run.seek(9))] * 3


@pytest.mark.parametrize(("array", "at", "value"), [("inputs", 0, -1), ("targets", 0, -1), ("inputs", 1, 99)])
def test_a_saved_text_with_impossible_rows_is_refused(array, at, value):
    arrays, description = on_text(prose(100).split()).dataset.source.parts()
    arrays[array] = arrays[array].copy()
    arrays[array][0, at] = value
    with pytest.raises(InputError, match="the data is damaged"):
        Source.from_parts(arrays, description)


def test_predictions_are_of_the_label_or_of_each_position_or_of_the_next_symbol():
    recall = Run({"data": {"name": "recall", "length": 3}}).advance(40)
    assert recall.predict(["cab", "hhd"]).argmax(axis=1).tolist() == [2, 7]
    assert (recall.predict(np.array([[2, 0, 1]])) == recall.predict("cab")).all()

    reverse, notes = Run({"data": {"name": "reverse", "length": 3}}).advance(100), []
    chances = reverse.predict(["409", "77"], notes.append)
    assert (chances[0].argmax(axis=1).tolist(), np.isnan(chances[1, :, 0]).tolist()) == ([9, 0, 4], [0, 0, 1])
    assert "trained only on sequences of 3" in notes[0]

    names = on({"blocks": 0}, name="names").advance(200)
    assert names.dataset.classes[names.predict(["jacq"]).argmax()] == "u"
    for given_, message in [
        (["é"], "never seen the symbol 'é'"),
        (["a" * 12], "0 to 11 symbols"),
        ([3], "strings"),
    ]:
        with pytest.raises(InputError, match=message):
            names.predict(given_)


def test_a_file_is_predicted_line_by_line_and_a_bad_line_gets_its_reason(tmp_path):
    (path := tmp_path / "new.txt").write_text("409\r\n=1+1\n\n123 \n")
    result = Run({"data": {"name": "reverse", "length": 3}}).advance(100).predict_file(path)
    header, *rows = csv.reader(io.StringIO(result.csv))
    assert header == ["sequence", "predicted reversed symbols", "not predicted because"]
    assert [row[:2] for row in rows] == [["409", "904"], ["'=1+1", ""], ["123 ", "321"]]
    assert (result.rows, result.left_out, "1 to 3 symbols" in rows[1][2]) == (2, 1, True)


def test_other_data_brings_its_own_length_and_mask():
    names = on({"blocks": 1}, name="reverse").restarted({"data.name": "names"}).settings
    assert (names.data.length, names.model.causal) == (12, True)
    assert on(name="reverse", length=5).restarted({"data.name": "sort"}).settings.data.length == 5


def test_a_text_that_is_taken_for_a_table_is_told_how_to_be_read(tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(prose(30).split()))
    with pytest.raises(InputError, match=r"set data\.task to text"):
        Run({"data": {"file": str(tmp_path / "words.txt")}})
