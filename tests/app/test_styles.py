"""The styles must work in browsers from December 2023. Biome checks their properties, but not their functions."""

import re

import pytest

from nablab.web.assets import asset_folder

# Before adding one, see that MDN gives it as Baseline 2023 or earlier.
FUNCTIONS = {
    *("attr", "calc", "clamp", "counter", "env", "max", "min", "url", "var"),
    *("color-mix", "hsl", "rgb", "rgba", "linear-gradient", "radial-gradient", "repeating-linear-gradient"),
    *("fit-content", "minmax", "repeat", "inset", "polygon", "blur", "grayscale", "cubic-bezier", "steps"),
    *("rotate", "scale", "translate", "translateX", "translateY"),
}


def too_new(css):
    """Its unknown functions, and any colour that is made `from` another."""
    css = re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL)
    return set(re.findall(r"(?<![\w:-])([a-z][\w-]*(?:\(from|(?=\()))", css)) - FUNCTIONS


def test_every_function_in_the_styles_is_three_years_old():
    sheets = asset_folder("static").glob("css/*.css")
    assert {sheet.name: found for sheet in sheets if (found := too_new(sheet.read_text("utf-8")))} == {}


@pytest.mark.parametrize("value", ["light-dark(#fff, #000)", "rgb(from red r g b)", "calc(round(3px, 2px))"])
def test_a_planted_function_is_found(value):
    assert len(too_new(f"a:not(b) {{ --x: {value}; }}")) == 1
