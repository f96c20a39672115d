"""A teacher and a student use the page at random, while tabs reload, sockets drop and the server restarts.

After each disturbance both must see what they saw before, a link must open what is on screen, and neither the
browser nor the server may have logged an error.

    python -m tests.walk --minutes 30 --seed 1    one walk after another, from seeds 1, 2, 3…
    python -m tests.walk --seed 17                that walk alone, to replay a failure
"""

import argparse
import itertools
import random
import re
import tempfile
import time
import traceback
from collections import Counter
from contextlib import ExitStack

from tests.browsers import Tab, launched
from tests.moves import MOVES, STEERING, play
from tests.screens import (
    IN_A_LINK,
    IN_MOTION,
    IS_ANSWERED,
    WATCHED_SOCKET,
    answered,
    differences,
    expect_screen,
    screen,
    still_screen,
)
from tests.servers import TOKEN, Server

DISTURBANCES = ("reload", "drop", "restart")
ROUNDS = 15  # in one walk
MOST_MOVES = 9  # in one round
PLAYED_STEPS = 120
# The browser itself says this of a server that is down.
SERVER_IS_DOWN = re.compile(r"net::ERR_(CONNECTION_(REFUSED|RESET)|EMPTY_RESPONSE|SOCKET_NOT_CONNECTED)")
IS_MOVING = "state.clock.playing && state.clock.status === 'running'"
IS_IN_A_SCENE = "document.querySelector('#lesson').innerText.includes('Running to')"


class Walk(ExitStack):
    def __init__(self, browser, seed):
        super().__init__()
        self.browser, self.seed, self.made = browser, seed, Counter()
        self.server = self.enter_context(
            Server(self.enter_context(tempfile.TemporaryDirectory()), "--token", TOKEN)
        )
        self.invitation = self.server.students_link()
        self.teacher, self.student = self.visit(self.server.link), self.visit(self.invitation)
        self.tabs = {"teacher": self.teacher, "student": self.student}
        for tab in self.tabs.values():
            tab.open({}, 40)
            # The first run played while the page loaded, so a replay would not find it at the same step.
            for run in tab.read("state.outline.runs.slice(0, -1).map((run) => run.id)"):
                tab.send("remove", run=run)

    def visit(self, url):
        tab = Tab(self.browser, url, 1366, 768, script=WATCHED_SOCKET)
        self.callback(tab.context.close)
        return tab

    def dice(self):
        """Each choice has its own, so that a page which offers something else does not alter all later ones."""
        return random.Random(f"{self.seed} {self.made.total()}")

    def note(self, who, kind, detail=""):
        self.made[kind] += 1
        print(f"{self.seed}.{self.made.total()} {who}: {kind} {detail}", flush=True)

    def random_round(self):
        dice = self.dice()
        self.round(dice.randint(1, MOST_MOVES), dice.choice(DISTURBANCES), is_midway=dice.random() < 0.3)

    def round(self, moves, disturbance, is_midway):
        """A few moves, a disturbance, and the checks."""
        for _ in range(moves):
            self.come_to_rest()
            self.move()
        who = self.dice().choice(list(self.tabs))
        (self.disturb_midway if is_midway else self.disturb_at_rest)(who, disturbance)
        self.check_link(self.tabs[who])
        self.check_errors()

    def move(self):
        """Kinds of move that this walk has not made come first, so that even a short one makes them all."""
        dice = self.dice()
        order = sorted(MOVES, key=lambda kind: (kind in self.made, dice.expovariate(MOVES[kind][0])))
        for kind, who in itertools.product(order, dice.sample(list(self.tabs), 2)):
            tab, (_, make) = self.tabs[who], MOVES[kind]
            if not (kind in STEERING and tab.read("state.following")) and (detail := make(tab, dice)):
                return self.follow_through(who, kind, detail)
        raise AssertionError("the page offers no move")

    def follow_through(self, who, kind, detail):
        self.note(who, kind, detail)
        answered(tab := self.tabs[who])
        # A run that would play for ever is given an end, so that a seed leads to the same steps on any machine.
        if tab.read(f"{IS_MOVING} && !state.clock.until && !state.following"):
            tab.send("play", until=(tab.step // PLAYED_STEPS + 2) * PLAYED_STEPS)

    def come_to_rest(self):
        for tab in self.tabs.values():
            answered(tab)
            if tab.read(f"{IS_MOVING} && !state.following"):
                tab.send("seek", step=tab.read("state.clock.until ?? state.clock.step"))
            # A lesson holds its run until the twin has caught up, and it must not stall there.
            tab.until(f"!({IS_MOVING}) && {IS_ANSWERED} && !{IS_IN_A_SCENE}")

    def disturb_at_rest(self, who, kind):
        self.come_to_rest()
        before = {tab: still_screen(tab) for tab in self.tabs.values()}
        self.note(who, kind)
        self.disturb(self.tabs[who], kind)
        for tab, seen in before.items():
            expect_screen(tab, seen)
        # A page may come back rightly, and then be spoilt by a late message.
        for tab, seen in before.items():
            assert not (found := differences(seen, still_screen(tab))), "\n".join(found)

    def disturb_midway(self, who, kind):
        """Whatever is playing must go on to its end."""
        name = "teacher" if self.tabs[who].read("state.following") else who
        player = self.tabs[name]
        player.control("Speed").select_option("20")
        if not player.read(IS_MOVING) and play(player, self.dice()):
            self.follow_through(name, "play", "slowly")
        ends = {tab: tab.read(f"{IS_MOVING} && state.clock.until") for tab in self.tabs.values()}
        before = {tab: screen(tab) for tab in ends}
        self.note(who, kind, "while playing" if ends[player] else "")
        self.disturb(self.tabs[who], kind)
        for tab in ends:
            expect_screen(tab, before[tab], IN_MOTION)
            if not before[tab]["following"]:
                tab.control("Speed").select_option("200")
        for tab, end in ends.items():
            if end:
                tab.until(f"state.clock.step === {end} || state.clock.status !== 'running'")
        self.come_to_rest()

    def disturb(self, tab, kind):
        if kind == "reload":
            tab.page.reload()
            tab.ready()
        else:
            dropped = [tab] if kind == "drop" else self.tabs.values()
            for each in dropped:
                each.read("void (window.dropped = socket)")
            if kind == "drop":
                tab.read("socket.close()")
            else:
                self.server.kill()
                self.check_errors()
                self.server = self.enter_context(self.server.restarted())
            for each in dropped:
                each.until("socket !== dropped && state.connection === 'open'")
        for each in self.tabs.values():
            answered(each)

    def check_link(self, tab):
        seen = still_screen(tab)
        if seen["secret"]:
            assert seen["following"] or not seen["address"], "the address gives a drill away"
            return
        tab.button("Share").click()
        tab.page.get_by_role("dialog", name="Share").wait_for()
        link = tab.control("Link to this run").input_value()
        tab.page.keyboard.press("Escape")
        ours, address = (re.sub(r"show=[\w-]+&", "", each) for each in (link, tab.page.url))
        assert seen["following"] or ours == address, f"the address is {tab.page.url}, but the link is {link}"
        recipient = self.visit(f"{self.invitation}#{link.partition('#')[2]}")
        expect_screen(recipient, seen, IN_A_LINK)
        assert recipient.problems == []
        recipient.context.close()

    def check_errors(self):
        for tab in self.tabs.values():
            assert [problem for problem in tab.problems if not SERVER_IS_DOWN.search(problem)] == [], tab.problems
        assert "Traceback" not in self.server.log(), self.server.log()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the first walk")
    parser.add_argument("--minutes", type=float, default=0, help="start new walks for this long")
    arguments = parser.parse_args()
    started, made, failed = time.monotonic(), Counter(), []
    with launched() as browser:
        for seed in itertools.count(arguments.seed):
            with Walk(browser, seed) as walk:
                try:
                    for _ in range(ROUNDS):
                        walk.random_round()
                except Exception:
                    failed.append(seed)
                    print(f"Seed {seed} FAILED\n{traceback.format_exc()}", flush=True)
                    for who, tab in walk.tabs.items():
                        print(who, tab.page.evaluate("window.lab?.state.clock"), tab.problems, flush=True)
            made += walk.made
            if (minutes := (time.monotonic() - started) / 60) >= arguments.minutes:
                break
    disturbances = {kind: made.pop(kind, 0) for kind in DISTURBANCES}
    print(f"Seeds {arguments.seed} to {seed} took {minutes:.1f} minutes.")
    print(f"{made.total()} moves: {dict(made)}\n{sum(disturbances.values())} disturbances: {disturbances}")
    raise SystemExit(f"These seeds failed: {failed}" if failed else 0)


if __name__ == "__main__":
    main()
