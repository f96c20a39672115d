"""Links that hold a demonstration, and figures that are embedded in a page of another origin."""

import re

import pytest
from playwright.sync_api import expect

from tests.browsers import PATIENCE_MS
from tests.guides import guide, reload, revealed, start
from tests.servers import Server, eventually
from tests.sites import FileHost

SMALL = {"data": {"samples": 100}, "model": {"hidden": [4]}}
CAPTION = '"><img src=x onerror=alert(1)> η & θ'
CHARTED = (
    "state.outline.runs.filter((run) => run.charted).map((run) => [run.name, state.clock.places[run.id].step])"
)


def shared(tab, caption="", opens=None):
    """Open Share, and return the link once it holds what was chosen."""
    tab.button("Share").click()
    expect(tab.page.get_by_role("dialog", name="Share")).to_be_visible()
    tab.control("Caption").fill(caption)
    if opens:
        tab.control("It opens").select_option(opens)
    tab.send("arrive")  # it is answered after the dialog's own commands
    return tab.control("Link to this run").input_value()


@pytest.mark.long
def test_a_link_brings_the_runs_the_panels_and_the_caption(visit):
    mine = visit()
    mine.open(SMALL, step=20)
    mine.send("relabel", run=mine.read("state.outline.active"), name="<b>Adam</b>")
    mine.send("race", rivals=[{"train.optimizer": "sgd"}])
    mine.go_to(50)
    mine.until(f"{CHARTED}.every(([, step]) => step === 50)")
    mine.show("Metrics")
    link = shared(mine, CAPTION)

    theirs = visit(link)
    for _ in range(2):
        theirs.send("arrive")
        theirs.until("!state.clock.replay")  # the other run may arrive later
        expect(theirs.page.get_by_test_id("caption")).to_have_text(CAPTION)
        expect(theirs.page.locator("[data-panel=confusion]")).to_be_visible()
        assert theirs.read(CHARTED) == mine.read(CHARTED) == [["<b>Adam</b>", 50], ["SGD", 50]]
        assert not theirs.read("state.clock.playing")
        assert theirs.page.url == link
        reload(theirs)
    theirs.button("Remove the caption").click()
    expect(theirs.page.get_by_test_id("caption")).to_be_hidden()

    mine.page.keyboard.press("Escape")
    theirs.page.goto(shared(mine, opens="playing"))
    theirs.until(f"state.clock.playing && {CHARTED}.length === 2 && {CHARTED}.every(([, step]) => step > 50)")


@pytest.mark.long
def test_a_link_opens_a_lesson_where_it_stood(visit):
    mine = visit()
    start(mine, "one-step")
    mine.page.keyboard.press("PageDown")
    revealed(mine, 0)
    mine.page.keyboard.press("PageDown")
    words = revealed(mine, 1)
    theirs = visit(shared(mine))
    assert revealed(theirs, 1) == words
    expect(guide(theirs)).not_to_contain_text("From your own run")
    theirs.page.keyboard.press("PageUp")
    revealed(theirs, 0)


@pytest.fixture
def textbook(tmp_path):
    """A file host under the name localhost, which a browser takes for another site than 127.0.0.1."""
    with FileHost(tmp_path) as host:
        host.origin = f"http://localhost:{host.port}"
        yield host


@pytest.fixture
def lab(request, textbook, tmp_path):
    if request.config.getoption("edition", "server") == "site":
        yield request.getfixturevalue("site")
    else:
        with Server(tmp_path / "store", "--embed-origin", textbook.origin) as server:
            yield server


def opened_book(browser, origin, host, html):
    (host.root / "chapter.html").write_text(f'<meta charset="utf-8"><link rel="icon" href="data:,">{html}', "utf-8")
    context = browser.new_context(viewport={"width": 760, "height": 600}, service_workers="block")
    context.set_default_timeout(PATIENCE_MS)
    page, problems = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.goto(f"{origin}/chapter.html")
    return page, problems


@pytest.mark.long
def test_figures_on_another_origin_stay_apart_and_wait_to_be_seen(browser, visit, lab, textbook):
    mine = visit(lab.url)
    mine.open(SMALL, step=20)
    shared(mine, CAPTION, opens="playing")
    mine.page.get_by_text("Embed it in a page").click()
    mine.page.get_by_role("checkbox", name="Loss", exact=True).first.uncheck()
    mine.page.get_by_role("checkbox", name="Gradient norm by layer").check()
    assert mine.serious_findings() == []
    snippet = mine.page.get_by_test_id("snippet").text_content()
    mine.context.close()

    # The second is near enough for the browser to load it, so it is nablab that waits.
    page, problems = opened_book(
        browser, textbook.origin, textbook, f'{snippet}<p style="height: 700px"></p>{snippet}'
    )
    first, second = (page.locator("iframe").nth(at) for at in range(2))
    one, two = first.content_frame, second.content_frame
    assert (first.get_attribute("title"), page.locator("img").count()) == (CAPTION, 0)
    expect(one.get_by_test_id("caption")).to_have_text(CAPTION)
    expect(one.get_by_test_id("gradient-chart").locator("svg").first).to_be_visible()
    assert one.locator("[data-panel]:visible h2").all_inner_texts() == [
        "Decision boundary",
        "Gradient norm by layer",
    ]
    assert one.locator(".control:visible > label").all_inner_texts() == ["Learning rate"]
    one.get_by_label("Learning rate", exact=True).fill("0.25")
    one.get_by_label("Learning rate", exact=True).press("Enter")

    def state_of(frame, expression):
        script = f"import(new URL('static/js/core/state.js', document.baseURI)).then(({{ state }}) => {expression})"
        return frame.locator("body").evaluate(f"() => {script}")

    eventually(lambda: state_of(one, "state.outline.settings['train.lr']") == 0.25)
    assert state_of(two, "state.connection") == "connecting"

    second.scroll_into_view_if_needed()
    expect(two.get_by_label("Learning rate", exact=True)).to_have_value("0.01")
    eventually(lambda: state_of(two, "state.clock.step > 20") and not state_of(one, "state.clock.playing"))
    first.scroll_into_view_if_needed()
    eventually(lambda: state_of(one, "state.clock.playing"))

    # A reload shows the figure as its author made it, since nothing was stored.
    page.reload()
    expect(one.get_by_label("Learning rate", exact=True)).to_have_value("0.01")
    assert page.context.storage_state(indexed_db=True)["origins"] == []
    assert re.search(r"/#step=20&show=", one.get_by_role("link", name="nablab").get_attribute("href"))

    first.evaluate("(frame) => { frame.src = frame.src.slice(0, -9) }")
    expect(one.get_by_role("main")).to_contain_text("cannot be shown. The link is cut off")
    expect(one.locator("[data-panel]:visible")).to_have_count(0)
    assert problems == []
    page.context.close()


@pytest.mark.only("server")
def test_a_server_that_lists_no_origin_cannot_be_framed_and_share_says_so(browser, tab, textbook):
    shared(tab)
    tab.page.get_by_text("Embed it in a page").click()
    expect(tab.page.get_by_role("dialog")).to_contain_text("--embed-origin")
    page, problems = opened_book(
        browser, textbook.origin, textbook, tab.page.get_by_test_id("snippet").text_content()
    )
    eventually(lambda: page.wait_for_timeout(50) or any("frame-ancestors" in problem for problem in problems))
    page.context.close()
