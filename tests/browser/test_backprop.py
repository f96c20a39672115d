"""The Backprop tab, as a learner uses it."""

import pytest
from playwright.sync_api import expect

from tests.calculator import holds


@pytest.fixture
def tab(tab):
    tab.show("Backprop")
    return tab


def part(tab, name):
    return tab.page.get_by_test_id(name)


def wire(tab, name):
    return tab.page.locator(f'#backprop-view [data-wire="{name}"]')


def numbers(tab, name):
    """The text above a wire, and below it."""
    return wire(tab, name).locator(".value, .gradient")


def open_smallest(tab):
    tab.button("Smallest network").click()
    expect(numbers(tab, "w₁")).to_have_text(["w₁ = 0.5", "4"])


def test_the_worked_step_by_keyboard(tab):
    open_smallest(tab)
    tab.type("Learning rate", "0.05")
    expect(part(tab, "update")).to_contain_text("0.05 × 4")
    tab.button("Go through it").press("Enter")
    expect(numbers(tab, "L")).to_have_text(["L = ?", ""])
    for line in [
        "z₁ = w₁ × x₁ + b₁ = 0.5 × 2 + 0.5 = 1.5",
        "h₁ = ReLU(z₁) = ReLU(1.5) = 1.5",
        "ŷ = w₂ × h₁ + b₂ = 2 × 1.5 + (−1) = 2",
        "L = ½ × (ŷ − y)² = ½ × (2 − 1)² = 0.5",
        "∂L/∂ŷ = ∂L/∂L × (ŷ − y) = 1 × 1 = 1",
        "∂L/∂w₂ = ∂L/∂ŷ × h₁ = 1 × 1.5 = 1.5",
        "∂L/∂b₂ = ∂L/∂ŷ × 1 = 1 × 1 = 1",
        "∂L/∂h₁ = ∂L/∂ŷ × w₂ = 1 × 2 = 2",
        "∂L/∂z₁ = ∂L/∂h₁ × ReLU′(z₁) = 2 × 1 = 2",
        "∂L/∂w₁ = ∂L/∂z₁ × x₁ = 2 × 2 = 4",
        "∂L/∂b₁ = ∂L/∂z₁ × 1 = 2 × 1 = 2",
        "new w₁ = w₁ − rate × ∂L/∂w₁ = 0.5 − 0.05 × 4 = 0.3",
        "new b₁ = b₁ − rate × ∂L/∂b₁ = 0.5 − 0.05 × 2 = 0.4",
        "new w₂ = w₂ − rate × ∂L/∂w₂ = 2 − 0.05 × 1.5 = 1.925",
        "new b₂ = b₂ − rate × ∂L/∂b₂ = −1 − 0.05 × 1 = −1.05",
    ]:
        expect(part(tab, "working")).to_have_text(line)
        tab.page.keyboard.press("Enter")
    tab.button("Take this step").press("Enter")
    tab.button("Loss").press("Enter")
    expect(part(tab, "working")).to_contain_text("½ × (0.875 − 1)² = 0.0078")


def test_the_lines_on_screen_hold_under_class_weights_and_a_frozen_layer(tab):
    train = {"optimizer": "sgd", "lr": 1, "frozen": [2], "class_weights": [2, 3, 4]}
    tab.open({"data": {"name": "blobs", "classes": 3}, "model": {"hidden": [2]}, "train": train}, 300)
    expect(part(tab, "softmax").locator("th").last).to_have_text("c × (p − y)")
    go_through = """(view) => Array.from({ length: 48 }, () => {
        view.querySelector(".primary").click();
        return view.querySelector("[data-testid=working]").textContent.split(" = ");
    })"""
    lines = tab.page.locator("#backprop-view").evaluate(go_through)
    assert [line for line in lines if len(line) == 4 and not holds(*line[2:])] == []
    # The last layer's weights and biases stay as they are, and only they have no arithmetic.
    assert [line[0] for line in lines if len(line) < 4] == [f"new {line[1]}" for line in lines[-9:]]


def test_nudging_and_overshooting(tab):
    open_smallest(tab)
    nudged = ["0.5 → 0.501", "1.5 → 1.502", "2 → 2.004", "0.5 → 0.504008", "0.5 → 0.496008", "4.008", "4", "4"]
    expect(part(tab, "nudge").locator("td")).to_have_text(nudged)
    tab.control("Nudge by").select_option("0.1")
    expect(part(tab, "nudge")).to_contain_text("4.8")
    wire(tab, "w₂").click()
    expect(part(tab, "nudge")).to_contain_text("2 → 2.1")
    expect(tab.control("Weight in layer")).to_have_value("2")

    part(tab, "valley-chart").scroll_into_view_if_needed()
    expect(tab.page.get_by_text("0.5 → 0.69: overshoots")).to_be_visible()
    expect(part(tab, "valley-chart")).to_contain_text("rate 0.1")
    tab.type("Learning rate", "0.01")
    expect(tab.page.get_by_text(": downhill")).to_be_visible()


def test_following_one_weight_of_a_large_network_with_many_classes(tab):
    tab.open({"data": {"name": "digits"}, "model": {"hidden": [16], "conv": [2]}}, step=5)
    expect(part(tab, "softmax").locator("tr").first.locator("td")).to_have_count(10)
    tab.type("Training example", "4")
    tab.type("Weight in layer", "99")
    expect(tab.control("Weight in layer")).to_have_value("3")
    expect(wire(tab, "h")).to_have_count(0)
    tab.type("from input (0 is the bias)", "0")
    expect(part(tab, "working")).to_contain_text("∂L/∂b = ")
    expect(part(tab, "update").locator("th")).to_have_text(["m ←", "v ←", "m̂ ←", "v̂ ←", "step ←", "w ←"])

    rows = [row.locator("td").all_inner_texts() for row in part(tab, "softmax").locator("tr").all()]
    _, _, p, y, difference = ([float(cell.replace("−", "-")) for cell in row] for row in rows)
    assert (sum(p), sum(y)) == pytest.approx((1, 1), abs=0.01)
    assert difference == pytest.approx([chance - hot for chance, hot in zip(p, y, strict=True)], abs=0.002)
    expect(numbers(tab, "o" + "₀₁₂₃₄₅₆₇₈₉"[y.index(1)]).last).to_have_text(rows[-1][y.index(1)])
    assert tab.serious_findings() == []


def test_going_through_the_numbers_pauses_the_run_and_overflow_is_said_in_words(tab):
    expect(wire(tab, "L")).to_be_attached()
    tab.button("Backward").click()
    tab.until("!state.clock.playing")
    tab.open({"model": {"hidden": [4] * 20, "init_gain": 1e20, "activation": "linear"}})
    expect(numbers(tab, "L").first).to_have_text("L = overflow")
    expect(tab.button("Take this step")).to_be_disabled()
