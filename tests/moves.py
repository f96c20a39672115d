"""What a user may do next in the random walk.

A move takes a tab and a source of chance. It returns what it did, or nothing if the page does not offer it now.
"""

from tests.reaching import reached
from tests.screens import answered

TYPED = {"Learning rate": ["0.003", "0.1", "2", "1e5"], "Width": ["2", "5", "12"], "Depth": ["1", "3", "6"]}
CHOSEN = ["train.optimizer", "train.loss", "model.activation", "model.init"]
PLANES = ["moons", "xor", "spiral", "circles"]


def press(tab, random, selector):
    """Click any one of the controls that match and can be used."""
    usable = tab.page.locator(selector).locator("visible=true").and_(tab.page.locator(":enabled"))
    if not (count := usable.count()):
        return None
    control = usable.nth(random.randrange(count))
    name = control.evaluate("(control) => control.ariaLabel ?? control.innerText.split('\\n')[0]")
    control.click()
    return name


def pressing(selector):
    return lambda tab, random: press(tab, random, selector)


def pressing_folded(selector):
    """The controls are in a menu or a fold, which is opened first."""
    return lambda tab, random: reached(tab.page.locator(selector)) and press(tab, random, selector)


def comparing(selector):
    return lambda tab, random: press(tab, random, "#compare-tab") and press(tab, random, selector)


def type_setting(tab, random):
    label = random.choice(list(TYPED))
    if not (box := tab.control(label)).is_visible():
        return None
    before = box.input_value()
    tab.type(label, text := random.choice(TYPED[label]))
    box.blur()
    answered(tab)
    # Refused text stays beside its error, to be corrected. It is no part of the run, so it is taken back.
    if box.get_attribute("aria-invalid") == "true":
        box.evaluate("(box, value) => { box.value = value; }", before)
        return f"{label} {text}, refused"
    return f"{label} {text}"


def choose_setting(tab, random):
    menu = reached(tab.page.locator(f"[id='{random.choice(CHOSEN)}']"))
    return menu.is_visible() and menu.select_option(index=random.randrange(menu.locator("option").count()))[0]


def play(tab, random):
    return tab.read("state.clock.status === 'running'") and press(tab, random, "#playback .primary")


def choose_speed(tab, random):
    return tab.control("Speed").select_option(random.choice(["60", "200"]))[0]


def rewind(tab, random):
    scrubber = tab.control("Timeline")
    if not (furthest := int(scrubber.get_attribute("max"))):
        return None
    scrubber.fill(step := str(round(random.random() * furthest)))
    return f"to step {step}"


def use_flag(tab, random):
    flag = press(tab, random, ".ruler-flags button")
    return flag and f"{flag}, {press(tab, random, 'dialog[open] .stack > .row > button')}"


def race(tab, random):
    if not comparing("button:text-is('Race…')")(tab, random):
        return None
    (kind,) = tab.page.locator("#race-kind").select_option(index=random.randrange(2))
    tab.button("Start the race").click()
    answered(tab)
    tab.page.keyboard.press("Escape")  # a refusal leaves the form open
    return kind


def start_lesson(tab, random):
    tab.button("Lessons").click()
    tab.page.get_by_role("dialog", name="Lessons").wait_for()
    return press(tab, random, "[data-lesson]")


def start_drill(tab, _):
    tab.button("Drills").click()
    tab.page.get_by_role("region", name="Guide").get_by_text("Drill").first.wait_for()
    return "the next"


def go_on(tab, random):
    """Choose an answer if the lesson or drill asks for one, and take its main button."""
    choice = press(tab, random, "#lesson .choices button")
    button = press(tab, random, ".lesson-actions .primary")
    return f"{choice}, {button}" if choice else button


def send_lesson(tab, random):
    if not press(tab, random, "#class-button"):
        return None
    menu = tab.control("Lesson to send")
    menu.wait_for()
    (name,) = menu.select_option(index=random.randrange(menu.locator("option").count()))
    tab.button("Send to everyone").click()
    answered(tab)
    tab.page.keyboard.press("Escape")
    return name


# Each has a weight, which says how often it is tried. A follower cannot make these moves.
STEERING = {
    "type": (5, type_setting),
    "choose": (4, choose_setting),
    "data": (1, pressing_folded(", ".join(f".data-sets [value={name}]" for name in PLANES))),
    "act": (
        2,
        pressing_folded(".group .action, #status-actions button:not(:text-matches('fixes|Post'))"),
    ),
    "set-up": (1, pressing("#set-ups button")),
    "play": (6, play),
    "speed": (1, choose_speed),
    "step": (1, pressing("#playback [aria-label]")),
    "rewind": (4, rewind),
    "flag": (2, use_flag),
    "undo": (4, pressing("[aria-label=Undo]")),
    "fork": (2, comparing("button:text-is('Fork')")),
    "race": (1, race),
    "seeds": (1, comparing("button:text-is('Try 5 seeds')")),
    "runs": (4, comparing(".run-card :is(button, [type=checkbox]), [aria-label='Put away'] button")),
}
MOVES = STEERING | {
    "view": (1, pressing("[role=tab]")),
    "lesson": (2, start_lesson),
    "drill": (2, start_drill),
    "go on": (12, go_on),
    "guide": (4, pressing("#lesson button:not(.primary)")),
    "follow": (4, pressing("#class-bar button:text-matches('Follow|Back')")),
    "class": (2, pressing("#class-bar :is(button, [type=checkbox])")),
    "send lesson": (1, send_lesson),
}
