"""What a user sees in a tab, as plain data that can be compared."""

import time

from tests.browsers import PATIENCE_MS

# The page's socket, which a test can close, and the commands on it that have no answer yet.
WATCHED_SOCKET = r"""
    window.WebSocket = class extends WebSocket {
        unanswered = new Set();
        constructor(url) {
            super(url);
            window.socket = this;
            this.addEventListener("message", async ({ data }) => {
                const { partsOf } = await import(new URL("static/js/core/frames.js", document.baseURI));
                for (const { kind, id } of partsOf(data)) if (kind === "answer") this.unanswered.delete(id);
            });
        }
        send(text) {
            const { id } = JSON.parse(text);
            if (id) this.unanswered.add(id);
            super.send(text);
        }
    };
"""
SCREEN = """async () => {
    // A chart is kept up to date only while it is in sight.
    const chart = document.querySelector("[data-testid=loss-chart]");
    chart.scrollIntoView({ block: "nearest" });
    const { paintCalmly, paintInTurn } = await import(new URL("static/js/core/painter.js", document.baseURI));
    await new Promise(paintInTurn);
    await new Promise(paintCalmly);
    const { outline, clock, curves, following } = lab.state;
    const all = (selector) => [...document.querySelectorAll(selector)];
    const one = (selector) => document.querySelector(selector);
    const text = (selector) => all(selector).filter((each) => each.checkVisibility()).map((each) => each.innerText);
    const value = (input) => input.ariaPressed ?? (input.type === "checkbox" ? input.checked : input.value);
    const inputs = (within) => [...within.querySelectorAll("input, select, [aria-pressed]")].map(value);
    const hash = (words) => [...words].reduce((sum, letter) => (31 * sum + letter.charCodeAt()) | 0, 0);
    const digest = (steps, values) => `${steps.length} to step ${steps.at(-1)}: ${hash(`${steps} ${values}`)}`;
    // A long run's batch losses are thinned, and a fork from its past keeps other rows than a replay does.
    const isWhole = (name) => !name?.startsWith("batch");
    const digests = Object.entries(curves[outline.active] ?? {})
        .filter(([name]) => isWhole(name))
        .map(([name, { steps, columns }]) => [name, digest(steps, columns)]);
    const lines = chart.data.filter(({ name }) => isWhole(name));
    const scrubber = one("[aria-label=Timeline]");
    return {
        controls: Object.fromEntries(all("#controls .control:not([hidden])").map(
            (control) => [control.querySelector("label").htmlFor, inputs(control)],
        )),
        step: [one(".counter").textContent, scrubber.value, scrubber.max],
        flags: outline.flags.map(({ step, label }) => `${step}: ${label}`),
        marks: all(".ruler-flags button").map((mark) => mark.title),
        halt: [clock.status, clock.divergence],
        curves: Object.fromEntries(digests),
        scores: chart.closest(".panel").querySelector(".note").textContent,
        lines: lines.map(({ name, x, y }) => `${name}, ${digest([...x], y)}`),
        playback: [...text("#playback .primary"), ...inputs(one("#playback"))],
        undo: one("[aria-label=Undo]").hidden,
        status: text("#status, #status-actions"),
        runs: [...outline.runs, ...outline.archive].map(({ id, name }) => `${id}: ${name}`),
        active: outline.active,
        cards: inputs(one(".run-cards")),
        places: clock.places,
        view: text("[role=tab][aria-selected=true]"),
        guide: [...text("#lesson"), ...inputs(one("#lesson"))],
        secret: !one("#control-groups").checkVisibility(),
        room: [...text("#class-bar"), ...inputs(one("#class-bar"))],
        following,
        address: location.hash,
    };
}"""
IN_A_LINK = ("controls", "step", "flags", "marks", "halt", "curves", "scores")
IN_MOTION = ("flags", "runs", "active", "following")  # training alters none of these
IS_ANSWERED = "state.connection === 'open' && !socket.unanswered.size && !state.clock.replay"
ADDRESS_MS = 350  # the page writes its address once that has been the same for 300 ms


def answered(tab):
    """Wait until the server has dealt with all that the page has asked, and no run is catching up."""
    tab.until(IS_ANSWERED)
    # Only the owner of a run may wait for it.
    tab.send("ping" if tab.read("state.following") else "arrive")
    tab.until(IS_ANSWERED)


def screen(tab):
    tab.until("document.querySelector('[data-testid=loss-chart]').data")
    return tab.page.evaluate(SCREEN)


def still_screen(tab):
    """The screen of a tab that is not playing, once a word with the server and a wait leave it the same."""
    earlier, deadline = None, time.monotonic() + PATIENCE_MS / 1000
    while (now := screen(tab)) != earlier:
        assert time.monotonic() < deadline, f"the screen never rests: {differences(earlier, now)}"
        earlier = now
        tab.page.wait_for_timeout(ADDRESS_MS)
        answered(tab)
    return now


def differences(before, after, parts=None):
    """A line for each part of the screen that is not what it was."""
    lines = []
    for part in parts or before | after:
        old, new = before.get(part), after.get(part)
        if isinstance(old, dict) and isinstance(new, dict):
            lines += [f"{part}, {line}" for line in differences(old, new)]
        elif old != new:
            lines.append(f"{part}: {old!r} became {new!r}")
    return lines


def expect_screen(tab, before, parts=None):
    """Wait until the tab shows what was there before."""
    deadline = time.monotonic() + PATIENCE_MS / 2000
    while found := differences(before, screen(tab), parts):
        assert time.monotonic() < deadline, "\n".join(found)
        tab.page.wait_for_timeout(100)
