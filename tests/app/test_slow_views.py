"""Views that are computed a piece at a time: the slice, sharpness, and the fits to other training sets."""

import json

import pytest

from nablab.protocol.wire import pack
from nablab.workspace import frames
from nablab_engine import Run
from nablab_engine.training.arithmetic import steady_arithmetic
from tests.app.test_local_workspace import LocalPage
from tests.app.test_views import RECIPES, look, record

SLOW = ("path_slice", "sharpness", "refitted")
TINY = {"data": {"name": "wave", "samples": 20}, "model": {"hidden": [2]}}


@pytest.fixture(autouse=True)
def coarse_slices(monkeypatch):
    monkeypatch.setattr("nablab_engine.probes.slices.COARSEST", 3)
    monkeypatch.setattr("nablab_engine.probes.slices.FINEST", 3)


@pytest.mark.parametrize(
    ("recipe", "views"),
    [
        (RECIPES["stateful"] | {"data": {"samples": 60}}, SLOW),
        ({"data": {"name": "penguins"}, "model": {"hidden": [3]}}, SLOW),
        (
            {"data": {"name": "digits", "augment_shift": 1, "split": [0.05, 0.95, 0]}, "model": {"hidden": []}},
            SLOW[:2],
        ),
        ({"data": {"name": "reverse", "samples": 40}, "model": {"embedding": 4}}, SLOW[:2]),
    ],
)
def test_looking_between_steps_leaves_the_run_bit_for_bit_the_same(recipe, views):
    watched, found = Run(recipe).advance(3), {}
    for name in views:
        with steady_arithmetic():
            for count, piece in enumerate(look(watched, name)):
                found[name] = piece and pack("view", data=piece)
                watched.advance(count < 2)
    assert all(found[name] for name in views)
    assert record(watched) == record(Run(recipe).advance(3 + 2 * len(views)))


def watching(folder, name, monkeypatch):
    """Return a page that is paused at step 8, and whose view gets one piece in each turn."""
    monkeypatch.setattr(frames, "HURRIED_SECONDS", 0)
    page = LocalPage(folder)
    for command, fields in [("open", {"recipe": TINY, "step": 8}), ("pause", {}), ("arrive", {})]:
        page.answer(page.post(command, **fields))
    page.post("watch", views=[json.dumps([name, {}])], visible=True)
    return page


def settled(page):
    while page.connection.wait is not None:
        page.poll()
    return page.latest["view"]


def test_a_paused_workspace_finishes_a_slow_view_and_then_rests(tmp_path, monkeypatch):
    curve = settled(watching(tmp_path, "sharpness", monkeypatch))["data"]
    assert (curve["steps"], curve["left"]) == (list(range(9)), 0)
    assert curve["values"][-1] == Run(TINY).seek(8).sharpness()


def test_a_slow_view_starts_again_after_a_rewind_or_a_refusal(tmp_path, monkeypatch):
    page = watching(tmp_path, "path_slice", monkeypatch)
    page.poll()
    page.post("seek", step=0)
    assert "have not moved" in settled(page)["error"]
    page.post("seek", step=5)
    assert settled(page)["data"]["steps"] == list(range(6))


def test_the_page_is_told_at_once_that_its_picture_is_of_another_run(tmp_path, monkeypatch):
    page = watching(tmp_path, "refitted", monkeypatch)
    assert settled(page)["data"]["step"] == 8
    page.answer(page.post("open", recipe=TINY | {"seed": 1}, step=3))
    page.answer(page.post("pause"))
    assert page.latest["view"]["error"] == frames.PENDING
    assert "data" in settled(page)


def test_a_hidden_page_does_not_keep_the_workspace_busy(tmp_path, monkeypatch):
    page = watching(tmp_path, "refitted", monkeypatch)
    page.poll()
    page.post("watch", views=['["refitted", {}]'], visible=False)
    page.poll()
    assert page.connection.wait is None
