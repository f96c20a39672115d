"""The panel registry: names, revealing, and showing a few panels alone."""

from playwright.sync_api import expect

from tests.engine.runs import SMALL


def registry(tab, expression):
    """The value of a JavaScript expression, in which `panels` has the registry's functions."""
    return tab.page.evaluate(f"""async () => {{
        const load = (name) => import(new URL(`static/js/panels/${{name}}.js`, document.baseURI));
        const panels = {{ ...(await load("registry")), ...(await load("only")) }};
        return {expression};
    }}""")


def panel(tab, name):
    return tab.page.locator(f"[data-panel={name}]")


def from_menu(tab, name, item):
    panel(tab, name).get_by_role("button", name="Panel menu").click()
    panel(tab, name).get_by_role("button", name=item, exact=True).click()


def test_panels_are_revealed_restored_and_shown_alone(tab):
    tab.open(SMALL, 30)
    names = registry(tab, "panels.allPanels().filter((each) => each.applies).map((each) => each.name)")
    assert {"loss", "boundary", "gradients", "dead", "roc", "life"} <= set(names)
    assert not {"fit", "filters", "mistakes", "last_sums"} & set(names)
    at_first = registry(tab, "panels.openPanels()")
    for name in ("life", "roc"):
        assert name not in at_first
        assert registry(tab, f"panels.revealPanel('{name}').isOpen")
    registry(tab, f"panels.restorePanels({at_first})")
    assert registry(tab, "panels.openPanels()") == at_first

    # Panels from closed tabs are computed too. One that does not apply yet appears when it does.
    registry(tab, "panels.showOnly(['scores', 'fit', 'nudge', 'no such panel'])")
    assert sorted(registry(tab, "panels.openPanels()")) == ["nudge", "scores"]
    expect(panel(tab, "scores")).to_contain_text("%")
    expect(panel(tab, "nudge").locator("tr").first).to_be_visible()
    tab.open({"data": {"name": "sine"}}, 5)
    expect(panel(tab, "fit").locator(".point").first).to_be_visible()

    from_menu(tab, "fit", "Fill the screen")
    assert registry(tab, "panels.openPanels()") == ["fit"]
    assert panel(tab, "fit").bounding_box()["width"] > 0.95 * 1440
    tab.page.keyboard.press("Escape")
    assert sorted(registry(tab, "panels.openPanels()")) == ["fit", "nudge", "scores"]
    registry(tab, "panels.showOnly(null)")
    assert registry(tab, "panels.openPanels()") == at_first
