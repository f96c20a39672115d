"""The page on a recording of a deep model. It needs no framework."""

import json
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from nablab.watch.messages import Clue, LayerLook, Look, News
from nablab.watch.monitor.recording import recording_of
from nablab.watch.monitor.training import WatchedTraining
from nablab.watch.recorder.samples import summary

pytestmark = [pytest.mark.only("server"), pytest.mark.long]
NAMES = [
    f"encoder.blocks.{block}.{part}" for block in range(50) for part in ("query", "value", "mlp.up", "mlp.down")
]
MARKUP = "<img src=x onerror=alert(1)>"
GROUPS = """async (names) => {
    const { groupsOf } = await import(new URL("static/js/network/groups.js", document.baseURI));
    return groupsOf(names, 6).map(({ name, members }) => [name, members.length]);
}"""


def deep_recording():
    training, values = WatchedTraining("train.py"), summary(np.random.default_rng(0).normal(size=200))
    clues = [Clue("wrong_mode", f"The model trains in eval mode. {MARKUP}", "Call model.train().", "train.py:12")]
    for step in range(1, 21):
        layers = [
            LayerLook(
                name, 4160, 64, "relu", "dead", list(range(at % 7)), at / step + 1, 1e-3, values, values, values
            )
            for at, name in enumerate([*NAMES, "head"])
        ]
        news = News(step, model=1, losses=[(step, 1 / step)], values=[(MARKUP, step, step)], clues=clues)
        news.look = Look(step, layers, 0.1)
        training.take(news)
    return recording_of(training)


def test_two_hundred_layers_fold_into_groups_and_names_stay_text(visit, tmp_path):
    (file := tmp_path / "deep.watched").write_bytes(deep_recording())
    command = [sys.executable, "-m", "nablab", "watch", "--no-browser", file]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            tab = visit(process.stderr.readline().split()[-1])
            expect(tab.page.get_by_test_id("status")).to_contain_text(
                f"train.py:12: The model trains in eval mode. {MARKUP}"
            )
            expect(tab.page.locator("#steering")).to_be_hidden()
            boxes = tab.page.evaluate(GROUPS, ["embed", *NAMES[:160], "head"])
            blocks = [
                [f"encoder.blocks.{first}–{min(first + 6, 39)}", 4 * min(7, 40 - first)]
                for first in range(0, 40, 7)
            ]
            assert boxes == [["embed", 1], *blocks, ["head", 1]]
            unlike = [f"{kind}_{at}" for at in range(12) for kind in ("conv", "dense")]
            assert tab.page.evaluate(GROUPS, unlike) == [[f"conv_{at} on", 4] for at in range(0, 12, 2)]
            tab.button("All findings").click()
            expect(tab.page.get_by_role("heading", name=MARKUP)).to_be_visible()
            table = tab.page.get_by_test_id("modules")
            table.scroll_into_view_if_needed()
            expect(table.locator("tbody tr")).to_have_count(2)
            for group in ("encoder", "encoder.blocks.5 to encoder.blocks.9", "encoder.blocks.7"):
                table.locator(f'button[value="{group}"]').click()
            expect(table.locator("tbody tr")).to_have_count(2 + 10 + 5 + 4)
            row = table.get_by_role("row", name="encoder.blocks.7.mlp.up")
            expect(row.locator("td")).to_have_text(["4,160", "2.5", "0.001", "3%"])
            with tab.page.expect_download() as download:
                tab.page.get_by_role("link", name="Save the recording").click()
            assert json.loads(download.value.path().read_text()) == json.loads(file.read_text())
            tab.page.close()
        finally:
            process.kill()
