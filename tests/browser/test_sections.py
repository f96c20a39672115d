"""A tab's sections: a second row of tabs."""

from playwright.sync_api import expect

from tests.layout_faults import layout_faults

ADD_A_SECTION = """async () => {
    const load = (path) => import(new URL(`static/js/${path}.js`, document.baseURI));
    const [{ addTab }, { panel }] = await Promise.all([load("core/tabs"), load("panels/registry")]);
    addTab({ name: "trial", label: "Trial", order: 99, under: "metrics" }).append(panel("tried", "Tried").element);
}"""


def test_a_section_is_reached_by_click_key_and_search(tab):
    tab.open({}, 1)
    tab.page.evaluate(ADD_A_SECTION)
    own, section, top = (tab.page.get_by_role("tab", name=name) for name in ("Scores", "Trial", "Metrics"))
    panel = tab.page.locator("[data-panel=tried]")
    expect(section).to_be_hidden()

    tab.show("Metrics")
    own.press("ArrowLeft")
    expect(section).to_be_focused()
    expect(panel).to_be_visible()
    expect(top).to_have_attribute("aria-selected", "true")
    expect(tab.page.locator("#metrics-view")).to_be_hidden()
    assert layout_faults(tab) == []

    tab.show("Network")
    expect(section).to_be_hidden()
    tab.control("Search nablab").fill("tried")
    expect(tab.page.locator("#search-results [role=option]").first).to_contain_text("In the Metrics tab")
    tab.page.keyboard.press("Enter")
    expect(panel).to_be_visible()
    own.click()
    expect(panel).to_be_hidden()
