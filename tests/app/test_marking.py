"""The marker: honest work from another kind of arithmetic, cheats, and files that are no hand-ins."""

import csv
import io
import zipfile
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from nablab.cli import main
from nablab.lessons.hand_in import Cover, write_hand_in, write_trail
from nablab.lessons.library import parse_lesson
from nablab.lessons.marking import mark
from nablab.lessons.replaying import trail_of
from nablab_engine import Run, load, save
from nablab_engine.training.update import Updater
from tests.students import CHEATS, Desk, Forger

TEXT = """
title = "Spiral"
goal = ["accuracy > 0.85"]
steps = 300
locked = ["model.hidden", "train.batch_size"]
questions = ["Why?", "-How?"]
recipe = { data = { name = "moons", samples = 400, noise = 0.2 }, model = { hidden = [9, 9, 9] } }
"""
TASK = parse_lesson(TEXT.encode())
CHAOTIC = {"model.norm": "batch", "model.dropout": 0.2, "train.lr": 0.05}


@pytest.fixture
def marked(tmp_path):
    def marked(content, task=TASK, seconds=1000):
        (tmp_path / "work.nablab").write_bytes(content)
        return mark(task, tmp_path / "work.nablab", None, seconds)

    return marked


@pytest.fixture
def other_machine(monkeypatch):
    """Until it is undone, each step rounds a twentieth of the weights the other way. It is repeatable."""
    update = Updater.update

    def rounding_otherwise(self, gradient):
        update(self, gradient)
        some = self.state.weights[self.state.step % 20 :: 20]
        some[...] = np.where(some, np.nextafter(some, np.float32(np.inf)), 0)

    monkeypatch.setattr(Updater, "update", rounding_otherwise)
    return monkeypatch


def handed_in(run, name="Ada", trail=None):
    cover, file = Cover(assignment=TASK.title, student=name), io.BytesIO()
    write_trail(file, cover, run, trail) if trail else write_hand_in(file, cover, run, run.checkpoints)
    return file.getvalue()


def test_an_honest_run_is_confirmed_where_a_whole_replay_ends_elsewhere(other_machine, marked):
    recipe = TASK.recipe_for("Ada").updated(CHAOTIC)
    run = Run(recipe).finish()
    content, score = handed_in(run), run.measure().validation.accuracy
    other_machine.undo()
    assert np.abs(Run(recipe).finish().state.weights - run.state.weights).max() > 0.01
    found = marked(content)
    assert (found.status, found.notes, found.scores["Validation accuracy"]) == ("ok", [], score)


def test_no_honest_student_is_flagged_whatever_they_do(other_machine, marked, tmp_path):
    contents = [Desk(TASK, f"Student {number}", tmp_path).work({}).hand_in() for number in range(10)]
    other_machine.undo()
    assert {marked(content).status for content in contents} <= {"ok", "unconfirmed"}


def test_a_run_that_was_saved_on_one_machine_and_finished_on_another_keeps_its_weights(other_machine, marked):
    save(Run(TASK.recipe_for("Ada").updated(CHAOTIC)).seek(270), file := io.BytesIO())
    other_machine.undo()
    run = load(io.BytesIO(file.getvalue())).finish().act("restore_best")
    content = handed_in(run)
    assert load(io.BytesIO(content)).state.weights.tobytes() == run.state.weights.tobytes()
    assert marked(content).status in ("ok", "unconfirmed")


def test_a_rewound_run_is_handed_in_as_it_stands(marked):
    run = Run(TASK.recipe_for("Ada")).seek(280).change({"train.lr": 0.1}).finish().seek(100)
    opened = load(io.BytesIO(content := handed_in(run)))
    assert (opened.furthest, opened.recipe.changes, marked(content).status) == (100, (), "ok")


def test_pasted_weights_with_no_trail_are_never_confirmed(marked):
    found = marked(Forger(TASK, "Ada", TASK.recipe_for("Ada")).pasted_with_no_trail())
    assert found.status in ("flagged", "unconfirmed")


@pytest.mark.parametrize("cheat", [cheat for cheat in CHEATS if cheat != "pasted_with_no_trail"])
def test_a_cheat_is_flagged(cheat, marked):
    found = marked(getattr(Forger(TASK, "Ada", TASK.recipe_for("Ada")), cheat)())
    words = {"typed_weight": "typed weight", "broken_lock": "“Batch size”", "anothers_seed": "seed must be"}
    assert (found.status, found.passed) == ("flagged", False)
    assert (words | {"over_budget": "past the budget"}).get(cheat, "cannot account") in found.notes[0]


@pytest.mark.parametrize("part", ["best", "moments", "statistics"])
def test_weights_cannot_come_in_through_another_part_of_a_state(part, marked):
    recipe = TASK.recipe_for("Ada").updated(
        {"model.norm": "batch", "train.optimizer": "momentum", "train.lr": 0.001}
    )
    run, better = Run(recipe).seek(256), Run(recipe).seek(1500).state
    trail = trail_of(run, [])
    trail[-1] = replace(run.state, **{part: getattr(better, part)})
    if part == "best":
        trail[-1].best = replace(better.best, step=250)
    # From here on the run is honest.
    run = run.fork().resume(trail[-1]).finish().act("restore_best")
    assert marked(handed_in(run, trail=[*trail, run.state])).status == "flagged"


@pytest.mark.parametrize(("spikes", "status"), [(1, "unconfirmed"), (3, "flagged")])
def test_a_chaotic_run_may_take_a_rare_spike_that_no_replay_takes(spikes, status, marked):
    run, trail = Run(TASK.recipe_for("Ada").updated({"model.norm": "batch"})).seek(100), []
    output = run.setup.architecture.layers[-1].slot
    for _ in range(spikes):
        trail.append(run.state.copy())
        trail.append(run.advance(8).state.copy())
        output.of(trail[-1].weights)[...] *= -0.5
        run = run.fork().resume(trail[-1]).advance(8)
    assert marked(handed_in(run, trail=[*trail, run.state])).status == status


def test_a_lock_that_was_broken_only_for_a_while_is_flagged(marked):
    run = Run(TASK.recipe_for("Ada")).seek(10).change({"train.batch_size": 99}).seek(20)
    found = marked(handed_in(run.change({"train.batch_size": 32})))
    assert (found.status, found.notes) == ("flagged", ["“Batch size” is locked, but changes at step 10"])


def test_the_score_comes_from_the_weights_and_not_from_the_curves(marked):
    run = Run(TASK.recipe_for("Ada").updated({"train.lr": 0})).finish()
    run.history["validation_accuracy"].values[:] = 1
    found = marked(handed_in(run))
    assert (found.status, found.passed) == ("ok", False)


def test_a_result_that_misses_the_goal_only_by_rounding_passes(marked):
    run = Run(TASK.recipe_for("Ada")).seek(50)
    content, loss = handed_in(run), run.measure().validation.loss
    goals = [TASK.model_copy(update={"goal": (f"loss < {loss * share!r}",)}) for share in (1 - 1e-7, 0.999)]
    assert [marked(content, task).passed for task in goals] == [True, False]


def test_a_replay_that_takes_too_long_is_not_held_against_the_student(marked):
    easy = TASK.model_copy(update={"goal": ("accuracy > 0",)})
    found = marked(handed_in(Run(TASK.recipe_for("Ada")).finish()), easy, seconds=-1)
    assert (found.status, found.passed) == ("unconfirmed", True)


def test_damage_anywhere_is_refused_by_name_or_alters_nothing(marked):
    content, random = handed_in(Run(TASK.recipe_for("Ada")).seek(9)), Random(0)
    whole = marked(content)
    for _ in range(60):
        at = random.randrange(len(content))
        found = marked(
            content[:at] + random.choice([b"", b"\xff", b"\0\0"]) + content[at + 1 :] * random.randrange(2)
        )
        assert found == whole or (found.status == "unreadable" and "could not be marked" not in found.notes[0])


def test_each_bad_file_costs_one_row_and_the_table_is_safe(tmp_path, capsys):
    folder, task, out = tmp_path / "in", tmp_path / "task.toml", tmp_path / "marks.csv"
    task.write_text(TEXT, "utf-8")
    task.with_name("task.answers.toml").write_text('answers = ["One", "Two"]', "utf-8")
    desk = Desk(TASK, "=Zoë()", tmp_path)
    early = desk.hand_in()
    desk.send("seek", step=300)
    good = desk.hand_in("+1;=2\n\x1b[2J", "@SUM(A1)")
    save(desk.run, plain := io.BytesIO())
    with zipfile.ZipFile(bomb := io.BytesIO(), "w") as archive:
        archive.writestr("states/weights.npy", b"0")
        archive.filelist[0].file_size = 10**9
    foreign = Desk(TASK.model_copy(update={"title": "Other"}), "Bo", tmp_path).hand_in()
    files = {
        "=zoë/work.nablab": (good, "ok", "early.nablab has the same name"),
        "bomb.nablab": (bomb.getvalue(), "unreadable", "the limit is 500 MB"),
        "copy (1).zip": (good, "duplicate", "a copy of =zoë/work.nablab"),
        "cut.nablab": (good[:5000], "unreadable", "cut off"),
        "early.nablab": (early, "ok", "work.nablab has the same name"),
        "empty.nablab": (b"", "unreadable", "not a saved nablab run"),
        "essay.pdf": (b"%PDF", "unreadable", "not a saved nablab run"),
        "foreign.nablab": (foreign, "unreadable", "another assignment, “Other”"),
        "save.nablab": (plain.getvalue(), "unreadable", "not the file that Hand in gives"),
    }
    for name, content in [
        *((name, file[0]) for name, file in files.items()),
        ("__MACOSX/._a", b""),
        (".DS_Store", b""),
    ]:
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(content)

    assert main(["mark", str(task), str(folder), "--out", str(out)]) == 0
    assert capsys.readouterr().err == "1 of 9 passed: 2 ok, 6 unreadable, 1 duplicate\n"
    with out.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row, (name, (_, status, note)) in zip(rows, files.items(), strict=True):
        assert (row["File"].lstrip("'"), row["Status"]) == (name, status)
        assert note in row["Notes"]
    assert (rows[0]["File"], rows[0]["Student"], rows[0]["Passed"]) == ("'=zoë/work.nablab", "'=Zoë()", "yes")
    assert rows[0]["Why? [Model answer: One]"] == r"'+1;'=2 \x1b[2J"
    assert rows[0]["'-How? [Model answer: Two]"] == "'@SUM(A1)"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["eight-layers", "absent"], "cannot read absent"),
        (["eight-layers", "."], "no file in this folder"),
        (["absent.toml", "."], "cannot read absent.toml"),
        (["eight-layers", ".", "--data", "a.csv"], "--data is only for"),
        (["eight-layers", ".", "--seconds", "0"], "should be above 0"),
    ],
)
def test_bad_arguments(words, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["mark", *words]) == 2
    assert cause in capsys.readouterr().err
