"""The real page on a training that is not a `Run`. Its socket leads to a workspace in the test's own process."""

import numpy as np
import pytest
from playwright.sync_api import expect

from nablab.workspace.local import LocalConnection
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Workspace
from tests.other_training import DEAD, NAMES, OtherTraining

# A workspace has no clock of its own, so the page's pings make it take turns.
PINGING = "setInterval(() => window.lab?.tell('ping'), 100)"


@pytest.mark.only("server")
@pytest.mark.long
def test_the_page_shows_the_health_charts_and_no_control_that_cannot_work(visit, tmp_path):
    training = OtherTraining()
    workspace = Workspace("tab", Storage(tmp_path), training)

    def serve(socket):
        connection = LocalConnection(workspace)

        def answer(message):
            connection.receive(message)
            if message != '{"type":"ack"}' and (frame := connection.poll()):
                socket.send(frame)

        socket.on_message(answer)

    tab = visit(script=PINGING)
    tab.page.route_web_socket("**/socket?*", serve)
    tab.page.evaluate("addEventListener('pagehide', () => sessionStorage.clear())")
    tab.page.reload()
    tab.ready()
    training.train(50)

    expect(tab.page.get_by_test_id("step")).to_have_text("50")
    expect(tab.page.get_by_text(f"{DEAD} of 14 units")).to_be_visible()
    chart = tab.page.get_by_test_id("gradient-chart")
    expect(chart.locator("g.xtick")).to_have_text(NAMES)
    norms = [np.linalg.norm(gradient) for gradient in training.gradients()]
    tab.page.wait_for_function(
        "([plot, norm]) => Math.abs(plot.data[0].y[0] / norm - 1) < 1e-6", arg=[chart.element_handle(), norms[0]]
    )
    assert chart.evaluate("(plot) => plot.data[0].y") == pytest.approx(norms)

    tab.show("Health")
    folds = ["Signal by depth", "Gradients and updates", "Neuron life"]
    for fold, name in zip(folds, ["activations-chart", "gradient-sizes-chart", "life-chart"], strict=True):
        tab.button(fold).click()
        expect(tab.page.get_by_test_id(name).locator("g.xtick").first).to_be_visible()
    expect(tab.page.get_by_role("tab")).to_have_text(["Network", "Health"])
    buttons = tab.page.locator("main, footer, #playback, aside").get_by_role("button")
    expect(buttons.and_(tab.page.locator(":not(.menu > *)"))).to_have_text(folds)
    expect(tab.page.locator("input:visible, select:visible")).to_have_count(0)
