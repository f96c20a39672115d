"""The course's claims, the lesson format, and the command that checks them."""

import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nablab.cli import main
from nablab.lessons.checking import check, play
from nablab.lessons.claims import Claim, filled
from nablab.lessons.glossary import glossary
from nablab.lessons.lesson import Lesson
from nablab.lessons.library import ASSIGNMENTS, FILES, lesson_named, parse_lesson
from nablab.lessons.readings import READINGS, in_words
from nablab_engine import InputError, Run
from nablab_engine.doctor import diagnose
from nablab_engine.recipe import SETTINGS

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = re.search(r"```toml\n(.*?)```", (DOCS / "lessons.md").read_text("utf-8"), re.DOTALL)[1]
FIXES = [(name, scene.name) for name in FILES for scene in lesson_named(name).scenes if scene.kind == "fix"]


def lessons(capsys, *words):
    status = main(["lessons", *map(str, words)])
    out, err = capsys.readouterr()
    return status, out.splitlines(), err


def test_the_course_is_listed(capsys):
    status, lines, _ = lessons(capsys)
    assert (status, len(lines)) == (0, len(FILES) + len(ASSIGNMENTS))
    assert [line.split()[0] for line in lines] == [*FILES, *ASSIGNMENTS]


@pytest.mark.parametrize("name", FILES)
def test_every_claim_holds_on_the_default_seed(name, capsys):
    status, lines, _ = lessons(capsys, "--check", name)
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed", lines[-1]), "\n".join(lines)
    assert status == 0


def test_every_lesson_has_a_fix_and_every_scene_a_claim():
    assert {name for name, _ in FIXES} == set(FILES)
    assert all(scene.claims for name in FILES for scene in lesson_named(name).scenes)


@pytest.mark.parametrize(("name", "fix"), FIXES)
def test_the_check_fails_without_the_fix(name, fix):
    lesson = lesson_named(name)
    scene = next(scene for scene in lesson.scenes if scene.name == fix)
    unfixed = scene.model_copy(update={"set": {}, "action": None, "at": None})
    # The other scenes are played only if this one rests on them.
    needed = {lesson.scenes[0].name, scene.follows, *(quote.scene for quote in scene.quotes)} - {fix}
    scenes = (*(other for other in lesson.scenes if other.name in needed), unfixed)
    verdicts = check(lesson.model_copy(update={"scenes": scenes, "answer": "", "caveat": ""}))
    assert {verdict.scene for verdict in verdicts if not verdict.passed} == {fix}


def test_the_checkers_shortcuts_give_the_numbers_of_a_plain_run():
    lesson = lesson_named("raising-the-dead")
    values = play(lesson)
    for scene in lesson.scenes:
        twin = scene.twin_from(lesson.before(scene))
        plain = lesson.read(scene, Run(lesson.recipe_of(scene)).finish(), twin and Run(twin).finish())
        assert plain.items() <= values.items()


def test_numbers_in_the_text_come_from_the_run():
    lesson = lesson_named("one-step")
    assert "from 0.5 up to 0.69" in filled(lesson.scenes[0].text, "broken", play(lesson))
    slower = lesson.model_copy(update={"recipe": lesson.recipe.updated({"train.lr": 0.05})})
    assert "from 0.5 up to 0.0078" in filled(lesson.scenes[0].text, "broken", play(slower))


@pytest.mark.parametrize(
    ("value", "unit", "words"),
    [
        (0.6931, "number", "0.69"),
        (99.97, "number", "100"),
        (4.2e-7, "number", "4.2e-7"),
        (1234.5, "number", "1,234"),
        (0.5, "share", "50%"),
        (0.996, "share", "99.6%"),
        (float("inf"), "count", "∞"),
    ],
)
def test_readings_in_words(value, unit, words):
    assert in_words(value, unit) == words


def test_the_example_in_the_docs_passes_on_several_seeds(tmp_path, capsys):
    (tmp_path / "own.toml").write_text(EXAMPLE, "utf-8")
    status, lines, _ = lessons(capsys, "--check", "--seeds", "1-3", tmp_path / "own.toml")
    assert (status, lines[-1]) == (0, "3 passed, 0 failed")


def test_a_false_claim_fails_the_command(tmp_path, capsys):
    (tmp_path / "own.toml").write_text(EXAMPLE.replace("accuracy < 0.8", "accuracy > 0.99"), "utf-8")
    status, lines, _ = lessons(capsys, "--check", "--seeds", "1-2", tmp_path / "own.toml")
    assert (status, lines[-1]) == (1, "2 passed, 1 failed")
    assert any("FAIL" in line and "not on seed 1, 2" in line for line in lines)


def test_a_claim_may_miss_on_one_seed_in_ten_but_not_two():
    values = tomllib.loads(EXAMPLE)
    scene = values["scenes"][0] | {"steps": 1}
    lesson = Lesson.check(values | {"scenes": [scene | {"claims": ["loss > 0"]}], "answer": ""})
    (found,) = check(lesson, range(10))
    losses = sorted(own[found.claim.left.key] for own in found.values.values())
    claims = [f"loss > {bound!r}" for bound in losses[:2]]
    bounded = Lesson.check(values | {"scenes": [scene | {"claims": claims}], "answer": ""})
    assert [(len(v.misses), v.passed) for v in check(bounded, range(10))] == [(1, True), (2, False)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--check", "--seeds", "9-3"], "a range such as"),
        (["--seeds", "1-3"], "needs --check"),
        (["no-such"], "no lesson named 'no-such'"),
        (["missing.toml"], "cannot read missing.toml"),
    ],
)
def test_bad_arguments(words, cause, capsys):
    status, _, err = lessons(capsys, *words)
    assert status == 2
    assert cause in err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("accuracy < 0.8", "acuracy < 0.8", "did you mean accuracy"),
        ("accuracy < 0.8", "print(1) or True", "should be a claim"),
        ("accuracy < 0.8", "gradient < 1", "takes a number"),
        ("accuracy < 0.8", "twin.loss < 1", "has no twin"),
        ("accuracy < 0.8", "wider.loss < 1", "no scene up to here is named 'wider'"),
        ("{accuracy}", "{accuracy.__class__}", "should be a reading"),
        ("correct = 2", "correct = 3", "only 2 choices"),
        ('name = "wider"', 'name = "narrow"', "name is taken"),
        ('kind = "fix"', 'kind = "fix"\nat = 100', "starts a new run"),
        ('kind = "fix"', 'kind = "fix"\nfollows = "nothing"', "no earlier scene"),
        ('"model.hidden" = [8]', '"model.hiden" = [8]', "did you mean model.hidden"),
        ('name = "circles"', 'file = "table.csv"', "cannot name a file"),
        ('"model.hidden" = [8]', 'data.file = "table.csv"', "cannot name a file"),
        ("[recipe]", "[recipe", "not valid TOML"),
        ("[recipe]", "#" * 100_000, "limited to 100,000 bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_file_gets_a_message_that_names_the_cause(old, new, cause):
    assert old in EXAMPLE
    with pytest.raises(InputError, match=cause):
        parse_lesson(EXAMPLE.replace(old, new, 1).encode())


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("gradient(9) < 1", "gradient.9. cannot be read: there is no layer 9"),
        ("median_error < 1", "median_error does not apply"),
        ("recall(7) < 1", "a threshold is between"),
    ],
)
def test_a_reading_that_a_scene_can_never_give_is_refused_before_it_is_played(claim, cause):
    lesson = parse_lesson(EXAMPLE.replace("accuracy > 0.95", claim).encode())
    with pytest.raises(InputError, match=f"scene wider: .*{cause}"):
        lesson.first_runs(lesson.scenes[1], Run)


def test_after_the_spike_the_doctor_points_at_the_dead_units_and_names_a_cure_that_works():
    run = Run(lesson_named("dying-relus").broken)
    assert not any("redraw" in finding.message for step in (290, 340) for finding in diagnose(run.seek(step)))
    finding = diagnose(run.seek(400))[0]
    assert (finding.kind, finding.chart) == ("lr_too_high", "dead")
    assert "redraw the weights" in finding.message
    assert run.act("redraw").advance(700).measure().validation.accuracy > 0.9


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    text = EXAMPLE.replace("One line", "Une ligne, déjà")
    assert parse_lesson(text.replace("\n", "\r\n").encode(encoding)) == parse_lesson(text.encode())


@pytest.mark.parametrize("name", FILES)
def test_a_lesson_survives_its_trip_through_the_page(name):
    lesson, returned = lesson_named(name), Lesson.check(lesson_named(name).portable())
    assert returned == lesson
    for scene, same in zip(lesson.scenes, returned.scenes, strict=True):
        assert Run(returned.recipe_of(same)).settings == Run(lesson.recipe_of(scene)).settings


PIECES = ["loss", "twin.", "start.", "a.", "gradient", "(1)", "(", " < ", "=", ">", "0.5", "1e9", " * ", "-", "{"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=20))
def test_any_text_is_a_claim_or_is_refused(text):
    try:
        claim = Claim.parse(text, "a")
    except InputError:
        return
    assert claim.holds({quote.key: 1.0 for quote in claim.quotes}) in (True, False)


def test_every_term_leads_somewhere_that_exists():
    for name, term in glossary().items():
        assert term.lesson or term.control or term.tab, name
        assert term.lesson in (None, *FILES), name
        assert term.control in (None, *SETTINGS), name


def test_the_docs_name_every_lesson_and_reading_and_nothing_else():
    named = {page: set(re.findall(r"`([a-z_.\d-]+)[`(]", (DOCS / f"{page}.md").read_text("utf-8")))
             for page in ("lessons", "topics")}  # fmt: skip
    assert named["lessons"] >= {*FILES, *READINGS}
    assert set(FILES) <= named["topics"] <= {*FILES, *SETTINGS}


def test_the_class_plan_calls_lessons_by_their_titles():
    named = set(re.findall(r"(?<!\*)\*(\w[^*]+)\*(?!\*)", (DOCS / "classroom.md").read_text("utf-8")))
    assert len(named) > 10
    assert named <= {lesson_named(name).title for name in FILES}
