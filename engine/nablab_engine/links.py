"""A recipe as a URL fragment: `recipe=<version>.<base64url of zlib of JSON>`, then `&step=<n>`."""

import base64
import json
import zlib
from urllib.parse import parse_qsl

from nablab_engine import limits
from nablab_engine.errors import InputError
from nablab_engine.recipe import Recipe

VERSION = 1
LONGEST = 200_000


def portable(recipe: Recipe) -> dict[str, object]:
    """The recipe as plain JSON values, with every setting spelled out and no path."""
    values = recipe.model_dump(mode="json", exclude={"changes": True, "data": {"file"}})
    return values | {
        "changes": [change.model_dump(mode="json", exclude_defaults=True) for change in recipe.changes]
    }


def read_portable(values: object) -> Recipe:
    """A recipe from a link or a save. These come from anyone, so they may not name a file."""
    recipe = Recipe.check(values)
    if recipe.data.file is not None:
        raise InputError("data.file: a link or a saved run cannot name a file")
    return recipe


def fragment_of(recipe: Recipe, step: int | None = None) -> str:
    """What follows the # of a link. With a step, the link opens at that step."""
    text = json.dumps(portable(recipe), separators=(",", ":")).encode()
    packed = base64.urlsafe_b64encode(zlib.compress(text, 9)).decode().rstrip("=")
    if len(packed) > LONGEST or len(text) > limits.RECIPE_BYTES:
        raise InputError("this recipe is too large for a link; save it as a file instead")
    return f"recipe={VERSION}.{packed}" + ("" if step is None else f"&step={step}")


def read_link(link: str) -> tuple[Recipe, int | None]:
    """The recipe in a link or a bare fragment, and the step that it points at, if any."""
    if len(link) > LONGEST + 1000:
        raise InputError(f"the link is too long: the limit is {LONGEST:,} characters")
    parts = dict(parse_qsl(link.strip().rpartition("#")[2]))
    version, _, packed = parts.get("recipe", "").partition(".")
    if not (version.isdecimal() and len(version) < 6):
        raise InputError("this is not a nablab link: it should hold #recipe=")
    if int(version) != VERSION:
        raise InputError(f"the link is in format {version}, from a newer nablab; this one reads format {VERSION}")
    recipe = read_portable(unpack(packed))
    if "step" not in parts:
        return recipe, None
    recipe = recipe.updated({"steps": parts["step"]})
    return recipe, recipe.steps


def unpack(packed: str) -> object:
    inflater = zlib.decompressobj()
    try:
        text = inflater.decompress(base64.urlsafe_b64decode(packed + "=="), limits.RECIPE_BYTES)
        if inflater.unconsumed_tail:
            raise InputError(f"the link unpacks to more than {limits.RECIPE_BYTES:,} bytes")
        if not inflater.eof:
            raise InputError("the link is cut off: copy all of it")
        return json.loads(text)
    except InputError:
        raise
    except (ValueError, zlib.error, RecursionError):
        raise InputError("the link is damaged or cut off: copy all of it, unchanged") from None
