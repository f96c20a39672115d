"""Find what is cut off, overlapping or empty on the page, as far as a program can tell."""

CONTROLS = "button, input, select, textarea, summary, a[href], [tabindex='0']"
SETTLE = """async () => {
    const { paintCalmly, paintInTurn } = await import(new URL("static/js/core/painter.js", document.baseURI));
    await document.fonts.ready;
    await new Promise(paintInTurn);
    await new Promise(paintCalmly);
}"""
FAULTS = """(controlSelector) => {
    const faults = [];
    const all = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
    const name = (each) => `${each.tagName} "${(each.ariaLabel ?? each.textContent).trim().slice(0, 40)}"`;
    const box = (each) => each.getBoundingClientRect();
    const overlap = (a, b) => Math.min(
        Math.min(a.right, b.right) - Math.max(a.left, b.left),
        Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top),
    );
    const scroller = (each) => {
        for (let at = each.parentElement; at; at = at.parentElement) {
            const { overflowX, position } = getComputedStyle(at);
            if (overflowX === "auto" || position === "sticky") return at;
        }
    };

    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the window");
    for (const each of all("main, #views, #controls")) {
        if (each.scrollWidth > each.clientWidth + 1) faults.push(`#${each.id} scrolls sideways`);
    }
    const hasText = (each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    const texts = all("body :not(svg *, .unseen, option, h1 *, #playback > label)").filter(hasText);
    for (const each of texts) {
        const { overflowX, contain } = getComputedStyle(each);
        const clips = overflowX === "hidden" || /content|paint|strict/.test(contain);
        const isCut = clips && each.scrollWidth > each.clientWidth + 1;
        const panel = each.closest(".panel");
        const [own, room] = [box(each), panel && !panel.contains(scroller(each)) && box(panel)];
        if (isCut || (room && (own.right > room.right + 1 || own.bottom > room.bottom + 1))) {
            faults.push(`${name(each)} is cut off`);
        }
    }
    // A flag stands on the timeline, and a caption on the diagram.
    const parts = [...new Set([...all(controlSelector), ...texts, ...all(".panel")])]
        .filter((each) => !each.matches("canvas, .ruler input") && each.getClientRects().length === 1)
        .map((each) => ({ each, own: box(each), within: scroller(each) }));
    parts.forEach((one, at) => {
        for (const other of parts.slice(at + 1)) {
            const isNested = one.each.contains(other.each) || other.each.contains(one.each);
            if (one.within === other.within && !isNested && overlap(one.own, other.own) > 3) {
                faults.push(`${name(one.each)} overlaps ${name(other.each)}`);
            }
        }
    });
    const isInSight = (each) => {
        const { x, y, width, height } = box(each);
        return each.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    };
    for (const chart of all(".chart").filter(isInSight)) {
        if (!chart.querySelector("svg text")) faults.push(`${name(chart)} is empty`);
    }
    return faults;
}"""


def layout_faults(tab):
    tab.page.evaluate(SETTLE)
    return tab.page.evaluate(FAULTS, CONTROLS)


def visible_controls(tab):
    """The names of all that can be pressed or focused, in sight or not. A slider and its box count as two."""
    script = "(all) => all.map((each) => each.ariaLabel || each.id || each.textContent || each.type)"
    return tab.page.locator(CONTROLS).locator("visible=true").evaluate_all(script)
