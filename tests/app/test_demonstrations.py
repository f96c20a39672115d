"""A link holds the demonstration: compared runs, panels, the pace, a caption and a lesson."""

import random

import pytest

from nablab.lessons.library import lesson_named
from nablab.workspace.demonstration import recipes_in
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import MOST_RUNS, Workspace
from nablab_engine import InputError, Recipe
from nablab_engine.links import Link, fragment_of, read_link
from tests.app.test_runs import EXPLODING, SMALL, do, weights

TEXTS = ["", "Run 1", "<b>η & θ</b>", "a#b&recipe=1.x", "%20 + 😀", '=cmd|"x"', "two\nlines", "seed=3&dataset=xor"]


@pytest.fixture
def fresh(tmp_path):
    return lambda: Workspace("a" * 32, Storage(tmp_path))


def on_screen(workspace):
    """All that a link must bring back."""
    seeds = workspace.seeds_of(workspace.active)
    runs = [
        {
            "name": each.info.name,
            "training": (each.run.recipe, each.place(), weights(each.run)),
            "curve": each.run.history["validation_loss"].values.tobytes(),
            "roles": (each is workspace.active, each in workspace.linked_runs, each in seeds),
        }
        for each in workspace.charted
    ]
    return runs, workspace.pace.speed, workspace.pace.stop


def steer(workspace, chance):
    run = chance.choice(workspace.open_runs).id
    command, fields = chance.choice(
        [
            ("seek", {"step": chance.randrange(40)}),
            ("seek", {"step": workspace.run.step + 10}),
            ("set", {"values": {"train.lr": chance.choice([0.003, 0.1])}}),
            ("race", {"rivals": [{"train.optimizer": "sgd"}, {"train.batch_size": 8}]}),
            ("seeds", {"count": 3}),
            ("fork", {}),
            ("select", {"run": run}),
            ("relabel", {"run": run, "name": chance.choice(TEXTS[1:])}),
            ("relabel", {"run": run, "shown": chance.random() < 0.7}),
            ("set_speed", {"speed": chance.choice([5, "max"])}),
            ("stop_at", {"stop": {"unit": "step", "count": 500}}),
        ]
    )
    if len(workspace.open_runs) < MOST_RUNS - 2:
        do(workspace, command, **fields)


@pytest.mark.parametrize("seed", range(12))
def test_any_demonstration_comes_back_from_its_link(fresh, seed):
    chance, ours, theirs = random.Random(seed), fresh(), fresh()
    do(ours, "open", recipe=EXPLODING if seed == 0 else SMALL, name="First", step=10)
    for _ in range(9):
        steer(ours, chance)
        steer(theirs, chance)  # a link is seldom opened in an empty workspace
    start, caption = chance.choice(["paused", "playing"]), chance.choice(TEXTS)
    panels = chance.sample(["loss", "boundary", "network", "dead"], 2)
    do(ours, "relabel", run=ours.active.id, name=ours.active.info.name + "!")
    link = (
        f"https://example.org/lab/#{do(ours, 'write_link', start=start, caption=caption, panels=panels).fragment}"
    )

    opened = do(theirs, "open_link", link=link)
    assert on_screen(theirs) == on_screen(ours)
    assert (opened.caption, opened.panels, opened.notes) == (caption, panels, [])
    assert theirs.pace.playing == (start == "playing")
    assert recipes_in(link) == [each.run.recipe for each in ours.charted]
    # The command line, and a nablab that knows no demonstrations, get the run on screen.
    recipe, step = read_link(link)
    assert (recipe.start, recipe.changes) == (ours.run.recipe.start, ours.run.recipe.changes)
    assert step == ours.active.place()["step"]


def test_from_the_beginning_a_race_is_run_again_beside_a_finished_run(fresh):
    ours, theirs = fresh(), fresh()
    do(ours, "open", recipe=SMALL, step=30)
    do(ours, "fork")
    do(ours, "race", rivals=[{"train.optimizer": "sgd"}])
    do(theirs, "open_link", link=do(ours, "write_link", start="beginning").fragment)
    assert [each.run.furthest for each in theirs.charted] == [30, 0, 0]
    assert theirs.pace.playing


def test_a_run_that_is_not_on_the_charts_stays_out_of_the_link(fresh):
    ours = fresh()
    do(ours, "open", recipe=SMALL, step=5, name="Private")
    do(ours, "open", recipe={"data": {"name": "sine"}}, step=5, compare=True)
    assert [recipe.data.name for recipe in recipes_in(do(ours, "write_link").fragment)] == ["sine"]


def test_many_full_links_open_in_turn_and_no_named_run_is_lost(fresh):
    ours, theirs = fresh(), fresh()
    do(ours, "open", recipe=SMALL, step=3)
    do(ours, "seeds", count=MOST_RUNS)
    do(theirs, "relabel", run=1, name="Mine")
    for _ in range(3):
        do(theirs, "open_link", link=do(ours, "write_link").fragment)
        assert on_screen(theirs) == on_screen(ours)
    assert theirs.archive[1]["name"] == "Mine"


@pytest.mark.parametrize("is_own", [False, True])
def test_a_link_opens_a_lesson_at_a_later_scene(fresh, is_own):
    ours, theirs, lesson = fresh(), fresh(), lesson_named("one-step").portable()
    lesson |= {"title": "My own"} if is_own else {}
    values = {}
    for position, scene in enumerate(lesson["scenes"]):
        do(ours, "open_scene", lesson=lesson, position=position)
        do(ours, "seek", step=scene["steps"])
        place = {"name": "one-step", "position": position, "has_run": True, "earlier": values}
        reading = do(ours, "read_scene", lesson=lesson, position=position, earlier=values)
        values = reading["values"]
    link = do(ours, "write_link", place=place, lesson=lesson).fragment
    assert ("lesson" in Link.read(link).show) == is_own

    opened = do(theirs, "open_link", link=link)
    assert (opened.lesson, theirs.active.info.exercise) == (lesson, ours.active.info.exercise)
    assert do(theirs, "read_scene", lesson=lesson, position=position, earlier=opened.place.earlier) == reading


def test_a_lesson_that_this_nablab_lacks_leaves_the_runs(fresh):
    workspace = fresh()
    opened = do(
        workspace, "open_link", link=Link(Recipe.check(SMALL), 4, show={"place": {"name": "gone"}}).fragment()
    )
    assert (workspace.run.step, opened.lesson, len(opened.notes)) == (4, None, 1)


@pytest.mark.parametrize(
    ("show", "cause"),
    [
        ([], "should be a table"),
        ({"caption": "x" * 501}, "caption"),
        ({"runs": []}, "exactly one"),
        ({"runs": [{}, *[{"recipe": {}}] * MOST_RUNS]}, "at most 8"),
        ({"runs": [{}, {"recipe": {"data": {"file": "homes.csv"}}}]}, "cannot name a file"),
        ({"runs": [{}, {"recipe": {"data": {"digest": "0" * 64}}}]}, "upload the same file"),
        ({"place": {"name": "mine"}, "lesson": {"title": "Half"}}, "question: is required"),
    ],
)
def test_a_bad_demonstration_is_refused_and_changes_nothing(fresh, show, cause):
    workspace = fresh()
    before = list(workspace.open_runs)
    with pytest.raises(InputError, match=cause):
        do(workspace, "open_link", link=Link(Recipe(), show=show).fragment())
    assert workspace.open_runs == before


def test_a_changed_letter_in_the_demonstration_is_noticed(fresh):
    link = Link(Recipe(), show={"caption": "Watch the loss"}).fragment()
    with pytest.raises(InputError, match="damaged"):
        do(fresh(), "open_link", link=link[:20] + "AB"[link[20] == "A"] + link[21:])


def test_a_link_with_no_demonstration_opens_as_it_always_did(fresh):
    workspace = fresh()
    do(workspace, "set_speed", speed=5)
    opened = do(workspace, "open_link", link=f"#step=3&furthest=9&{fragment_of(Recipe.check(SMALL))}")
    assert (workspace.run.step, workspace.run.furthest, workspace.run.recipe.steps) == (3, 9, 3)
    assert (workspace.pace.playing, workspace.pace.speed, opened.panels) == (False, 5, [])
