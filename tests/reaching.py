"""A control may be in a closed menu or fold. A test then opens that first, by the clicks that a user would make."""

# This gives the next thing to click, from the outside in. It gives null once the element is in reach.
NEXT_OPENER = """() => {
    const found = reachable.find((element) => element.checkVisibility());
    const openMenu = document.querySelector(".menu > [aria-expanded=true]");
    if (found) return openMenu && !openMenu.parentElement.contains(found) ? openMenu : null;
    const element = reachable.find((element) => !element.closest("[hidden]:not(.menu-list, .sections)"));
    let opener = null;
    for (let at = element?.parentElement; at; at = at.parentElement) {
        if (at.matches("details:not([open])")) opener = at.querySelector("summary");
        if (at.matches(".menu-list[hidden]")) opener = at.previousElementSibling;
        if (at.matches(".sections[hidden]")) opener = document.getElementById(at.getAttribute("aria-labelledby"));
    }
    const usable = document.querySelector("dialog[open]") ?? document;
    if (!opener?.checkVisibility() || !usable.contains(opener)) return null;
    return openMenu && !openMenu.parentElement.contains(opener) ? openMenu : opener;
}"""


def reached(locator, with_hidden=None):
    """Open the menus and folds round an element, close any other menu, and return the locator.

    A locator by role skips hidden elements, so it needs a twin that includes them.
    """
    (with_hidden or locator).evaluate_all("(elements) => { window.reachable = elements; }")
    while opener := locator.page.evaluate_handle(NEXT_OPENER).as_element():
        opener.click()
    return locator
