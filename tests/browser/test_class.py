"""A teacher and two students in real browsers, and what a page does when its connection fails."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browsers import Tab, chromium_on_path
from tests.servers import TOKEN, Server
from tests.sockets import TABLE, Visitor

MOONS = {"data": {"name": "moons"}}
NAME = "<img src=x> Ada"


@pytest.fixture
def phone_on_the_network(browser):
    """To this browser lab.test is another machine, so its pages are not a secure context."""
    words = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP lab.test 127.0.0.1"]
    other = browser.browser_type.launch(executable_path=chromium_on_path(), args=words)
    yield lambda link: Tab(other, link.replace("127.0.0.1", "lab.test"), width=390, height=800)
    other.close()


@pytest.mark.only("server")
@pytest.mark.long
def test_a_teacher_and_two_students_follow_predict_fork_and_fill_the_wall(visit, phone_on_the_network, tmp_path):
    with Server(tmp_path, "--token", TOKEN, "--allowed-host", "lab.test") as server:
        teacher = visit(server.link)
        teacher.open(MOONS, 120)
        teacher.button("Class").click()
        sheet = teacher.page.get_by_role("dialog", name="Class", exact=True)
        expect(sheet.get_by_role("img", name="QR code")).to_be_visible()
        link = sheet.get_by_test_id("students-link").inner_text()
        assert link == server.students_link()
        ada = visit(link)
        ada.open({"data": {"name": "xor"}}, 33)
        bo = phone_on_the_network(link)
        bo.send("pause")
        assert not bo.page.evaluate("isSecureContext")
        assert [urlsplit(tab.page.url).query for tab in (teacher, ada, bo)] == [""] * 3
        expect(ada.button("Class")).to_be_hidden()

        # Follow: live, read-only, through a reload, and at no cost to one's own run.
        for student in (ada, bo):
            student.button("Follow the teacher").click()
            expect(student.page.get_by_test_id("step")).to_have_text("120")
        expect(ada.page.locator("#controls input[type=range]").first).to_have_css("border-top-width", "0px")
        teacher.go_to(150)
        expect(bo.page.get_by_test_id("step")).to_have_text("150")
        expect(sheet.get_by_test_id("class-count")).to_have_text("2 students here, 2 following")
        ada.page.locator("#class-bar > p").click()
        ada.page.keyboard.press("ArrowRight")
        expect(ada.page.locator("#notices")).to_contain_text("teacher's run: fork it")
        assert ada.serious_findings() == []
        ada.page.reload()
        ada.ready()
        ada.until("state.following && state.clock.step === 150")
        memento = "sessionStorage[`${location.pathname.slice(1)}memento`]"
        assert ada.page.evaluate(f"JSON.parse({memento}).runs.at(-1).step") == 33
        ada.button("Back to my run").click()
        ada.until("!state.following && state.clock.step === 33")

        # Fork, and show it on the wall.
        bo.button("Fork the teacher's run").click()
        bo.until("!state.following && state.clock.step === 150")
        bo.type("Learning rate", "0.5")
        bo.until("state.outline.settings['train.lr'] === 0.5")
        assert (bo.setting("data.name"), teacher.setting("train.lr")) == ("moons", 0.01)
        ada.type("Your name on the wall", NAME)
        for student in (ada, bo):
            student.control("Show my run on the wall as").check()
        tiles = sheet.get_by_role("list", name="Wall").get_by_role("listitem")
        expect(tiles.filter(has_text=NAME)).to_contain_text("at step 33")
        expect(tiles.filter(has_text="Anonymous")).to_contain_text("at step 150")
        colours = "canvas => new Set(canvas.getContext('2d').getImageData(0, 0, 96, 96).data).size"
        assert all(canvas.evaluate(colours) > 10 for canvas in tiles.locator(".picture").all())
        bo.control("Show my run on the wall as").uncheck()
        expect(tiles).to_have_count(1)

        # Predict.
        sheet.get_by_label("Lesson to send").select_option("vanishing-gradients")
        teacher.button("Send to everyone").click()
        for student, choices in [(ada, [0, 1]), (bo, [1])]:
            for choice in choices:
                student.page.get_by_role("group", name="Your answer").get_by_role("button").nth(choice).click()
        votes = sheet.get_by_role("list", name="Predictions").locator("b")
        expect(votes.nth(1)).to_have_text("2")
        expect(votes.nth(0)).to_have_text("0")
        assert teacher.serious_findings() == []
        assert bo.page.evaluate("document.documentElement.scrollWidth") <= 390
        assert bo.problems == []

        # The pages give a new server all of it again.
        teacher.button("Take off the wall").click()
        server.kill()
        expect(bo.page.get_by_test_id("status")).to_contain_text("connection is lost")
        with server.restarted():
            teacher.until("state.connection === 'open'")
            teacher.page.evaluate("document.querySelector('.tally').replaceChildren()")
            expect(votes.nth(1)).to_have_text("2")
            teacher.button("Put back the runs that were taken off").click()
            expect(tiles.filter(has_text=NAME)).to_be_visible()
            leave(teacher, ada, bo)


def leave(*tabs):
    """The browser reports each failed attempt to connect, and nothing else may have gone wrong."""
    for tab in tabs:
        tab.context.close()
        tab.problems[:] = [words for words in tab.problems if not re.search("WebSocket|Failed to load", words)]


@pytest.mark.only("server")
@pytest.mark.long
def test_a_page_says_why_it_is_turned_away_and_asks_for_a_lost_upload(visit, tmp_path):
    with Server(tmp_path / "first", "--token", TOKEN, "--max-tabs", "1") as server:
        tab = visit(server.link)
        cookies = {cookie["name"]: cookie["value"] for cookie in tab.context.cookies()}
        with Visitor(server.url, cookies=cookies) as same_visitor:
            tab.open({"data": same_visitor.upload(TABLE)}, 9)
        second = tab.context.new_page()
        second.goto(server.url)
        expect(second.get_by_test_id("status")).to_contain_text("too many tabs")
        second.close()
        server.kill()

        with Server(tmp_path / "second", "--token", TOKEN, port=server.port):
            asking = tab.page.get_by_role("dialog")
            expect(asking).to_be_visible()
            asking.locator("input[type=file]").set_input_files(
                {"name": "table.csv", "mimeType": "text/csv", "buffer": TABLE.encode()}
            )
            tab.until("state.outline.data.kind === 'table' && state.clock.step === 9")
        with Server(tmp_path / "third", "--token", TOKEN[::-1], port=server.port):
            expect(tab.page.get_by_test_id("status")).to_contain_text("needs its token")
            leave(tab)


@pytest.mark.only("server")
def test_a_socket_that_died_in_silence_is_replaced(tab):
    """As after sleep: the socket looks open, and nothing that is sent on it arrives."""
    tab.page.clock.install()
    tab.page.reload()
    tab.ready()
    tab.open(MOONS, 21)
    tab.page.evaluate("""() => {
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (text) {
            window.dead ??= this;
            if (this !== window.dead) send.call(this, text);
        };
        lab.tell({ type: "ack" });
    }""")
    with tab.page.expect_websocket():
        for _ in range(8):
            tab.page.clock.fast_forward(5000)
    tab.until("state.connection === 'open'")
    assert tab.send("arrive") == 21


def test_a_single_user_is_offered_no_class(tab):
    tab.send("pause")
    expect(tab.button("Class")).to_be_hidden()
    expect(tab.page.locator("#class-bar")).to_be_hidden()
