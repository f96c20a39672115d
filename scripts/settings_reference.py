"""Writes docs/recipes.md's reference from the settings model: `python -m scripts.settings_reference`."""

import json
from pathlib import Path
from typing import Any

from nablab_engine.recipe import SETTINGS, Settings, effect_of
from nablab_engine.schema import Effect

PAGE = Path(__file__).parents[1] / "docs" / "recipes.md"
MARK = "<!-- The rest is written by `python -m scripts.settings_reference`. -->\n"
EFFECTS = {Effect.KEEPS: "keeps", Effect.REDRAWS: "redraws", Effect.RESTARTS: "new run"}
BOUNDS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "to", "exclusiveMaximum": "to below"}
TYPES = {"integer": "whole number", "number": "number", "string": "text", "boolean": "`true` `false`"}


def allowed(schema: dict[str, Any]) -> str:
    """The values that a JSON schema takes, in words."""
    if "anyOf" in schema:
        return " or ".join(allowed(option) for option in schema["anyOf"] if option.get("type") != "null")
    if "$ref" in schema:
        return "table"
    if "enum" in schema:
        return " ".join(f"`{name}`" for name in schema["enum"])
    if "prefixItems" in schema:
        return f"list of {len(schema['prefixItems'])}: {allowed(schema['prefixItems'][0])}"
    if schema["type"] == "array":
        return f"list: {allowed(schema['items'])}"
    if schema["type"] == "object":
        return f"table: {allowed(schema['additionalProperties'])}"
    bounds = [f"{word} {number(schema[key])}" for key, word in BOUNDS.items() if key in schema]
    return " ".join([TYPES[schema["type"]], *bounds])


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:g}"


def reference() -> str:
    whole = Settings.model_json_schema()
    lines, last = [], None
    for key, field in SETTINGS.items():
        section, _, name = key.rpartition(".")
        schema = (whole["$defs"][section.title()] if section else whole)["properties"][name]
        if section != last:
            lines += ["", f"### {f'[{section}]' if section else 'Top level'}", ""]
            lines += ["| Key | Default | Values | A change | Meaning |", "|---|---|---|---|---|"]
            last = section
        default = "" if field.default is None else f"`{json.dumps(field.default)}`"
        meaning = f"*{field.title}.* {field.description}"
        lines.append(f"| `{name}` | {default} | {allowed(schema)} | {EFFECTS[effect_of(key)]} | {meaning} |")
    return "\n".join(lines) + "\n"


def page() -> str:
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + reference()


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
