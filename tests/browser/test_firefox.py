"""A smoke test in Debian's Firefox, and in one from 2023. `.ci/run` puts both on the PATH."""

import shutil

import pytest

from tests.firefox import Firefox

TABS = "[...document.querySelectorAll('[role=tab]:not([hidden])')]"
BUTTONS = "[...document.querySelectorAll('button')]"
CURVES = "[...document.querySelectorAll('[data-testid=loss-chart] .js-line')]"
BOUNDARY_COLOURS = """((canvas) => new Set(new Uint32Array(
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size
)(document.querySelector("#picture canvas"))"""


@pytest.fixture(params=["firefox-esr", "firefox-2023"])
def firefox(request, tmp_path):
    if not (program := shutil.which(request.param)):
        pytest.skip(f"needs {request.param}")
    with Firefox() as firefox:
        yield firefox.start(program, tmp_path)


def test_the_page_trains_draws_in_both_themes_and_opens_every_tab(firefox, server):
    firefox.visit(server.url)
    firefox.read("void (await import('./static/js/main.js'))")
    firefox.read("void Object.assign(window, await import('./static/js/core/state.js'))")
    firefox.until(f"state.clock?.step > 5 && {BOUNDARY_COLOURS} > 20")

    backgrounds = set()
    for _ in range(2):
        # The training and validation curves have the theme's colours, which an old browser once made black.
        expected = firefox.read("['train', 'validation'].map((await import('./static/js/core/palette.js')).colour)")
        assert len(set(expected)) == 2
        firefox.until(f"{expected}.every((colour) => {CURVES}.some((line) => line.style.stroke === colour))")
        backgrounds.add(firefox.read("getComputedStyle(document.body).backgroundColor"))
        firefox.read(f"{BUTTONS}.find((button) => button.textContent === 'Switch theme').click()")
    assert len(backgrounds) == 2

    firefox.read("(await import('./static/js/core/connection.js')).send('set', { values: { 'train.lr': 0.003 } })")
    firefox.until("curve('rate').columns[0].at(-1) === 0.003")

    tabs = firefox.read(f"{TABS}.length")
    assert tabs > 5
    for index in range(tabs):
        step = firefox.read(f"({TABS}[{index}].click(), state.clock.step)")
        firefox.until(f"state.clock.step > {step + 20} && {TABS}[{index}].getAttribute('aria-selected') === 'true'")

    # An error in the page would have been heard.
    firefox.read("setTimeout(() => missing())")
    with pytest.raises(AssertionError, match="missing is not defined"):
        firefox.until("false")
