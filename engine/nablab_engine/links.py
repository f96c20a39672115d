"""A recipe as a URL fragment: `step=<n>&show=<packed>&recipe=<version>.<packed>`. docs/sharing.md describes it."""

import base64
import json
import zlib
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import parse_qsl

from nablab_engine import limits
from nablab_engine.errors import InputError
from nablab_engine.recipe import Recipe
from nablab_engine.recipe.migrations import migrated
from nablab_engine.recipe.settings import ADDED_LATER, OF_SEQUENCES, SETTINGS

VERSION = 2
# zlib's preset dictionary, which makes a link a tenth as long. Every link depends on its exact bytes.
DICTIONARY = Path(__file__).with_name("links.dictionary")
# From Python 3.15, urlsafe_b64decode prints a warning for the + or / that a damaged link may hold.
FROM_URL_SAFE = str.maketrans("-_", "+/")
TOO_LARGE = "this recipe is too large for a link; save the run as a file instead"


def portable(recipe: Recipe) -> dict[str, object]:
    """The recipe as plain JSON values, with no path. Every setting that applies to its data is spelled out."""
    values = recipe.model_dump(mode="json", exclude={"changes": True, "data": {"file"}})
    for key in (*ADDED_LATER, *(() if recipe.data.is_sequences else OF_SEQUENCES)):
        if recipe.get(key) == SETTINGS[key].default:
            section, name = key.split(".")
            del values[section][name]
    changes = [change.model_dump(mode="json", exclude_defaults=True) for change in recipe.changes]
    return values | {"changes": changes}


def read_portable(values: object, version: int = VERSION) -> Recipe:
    """A recipe from a link or a save. These come from anyone, so they may not name a file."""
    recipe = Recipe.check(migrated(values, version))
    if recipe.data.file is not None:
        raise InputError("data.file: a link or a saved run cannot name a file")
    return recipe


class Link(NamedTuple):
    """The parts of a link. The engine needs only the first two."""

    recipe: Recipe
    step: int | None = None  # without one, the run plays from its start
    furthest: int = 0  # a rewound run is trained to here first
    show: object = None  # plain JSON values that say what else the page shows
    version: int = VERSION

    def fragment(self) -> str:
        """Write what follows the # of a link."""
        parts = {"step": self.step, "furthest": self.furthest if self.furthest > (self.step or 0) else None}
        parts_text = "".join(f"{key}={value}&" for key, value in parts.items() if value is not None)
        show = "" if self.show is None else f"show={packed_json(self.show)}&"
        # The recipe goes last, so that its checksum notices a link that is cut off anywhere.
        fragment = f"{parts_text}{show}recipe={VERSION}.{packed_json(portable(self.recipe))}"
        if len(fragment) > limits.LINK_CHARACTERS:
            raise InputError(TOO_LARGE)
        return fragment

    @classmethod
    def read(cls, link: str) -> Self:
        """Read a link, or a bare fragment."""
        if len(link) > limits.LINK_CHARACTERS + 1000:
            raise InputError(f"the link is too long: the limit is {limits.LINK_CHARACTERS:,} characters")
        # Mail wraps long lines, and prose puts brackets and stops around a link.
        parts = dict(parse_qsl("".join(link.split()).rpartition("#")[2].rstrip(".,;)>\"'")))
        version, _, packed = parts.get("recipe", "").partition(".")
        if not (version.isdecimal() and len(version) < 6 and int(version)):
            raise InputError("this is not a nablab link, or it is cut off: it should hold recipe=")
        if int(version) > VERSION:
            raise InputError(
                f"the link is in format {version}, from a newer nablab; this one reads format {VERSION}"
            )
        recipe = read_portable(unpack(packed), int(version))
        show = unpack(parts["show"]) if "show" in parts else None
        return cls(recipe, step_in(parts, "step"), step_in(parts, "furthest") or 0, show, int(version))


def fragment_of(recipe: Recipe, step: int | None = None) -> str:
    """Write what follows the # of a link. With a step, the link opens at that step."""
    return Link(recipe, step).fragment()


def read_link(link: str) -> tuple[Recipe, int | None]:
    """Return the recipe in a link or a bare fragment, and the step that it points at, if any."""
    recipe, step, *_ = Link.read(link)
    return recipe if step is None else recipe.model_copy(update={"steps": step}), step


def step_in(parts: dict[str, str], key: str) -> int | None:
    if (step := parts.get(key)) is None:
        return None
    if not (step.isdecimal() and len(step) < 20 and int(step) <= limits.STEPS):
        raise InputError(f"the link's {key} should be a whole number from 0 to {limits.STEPS:,}; got {step!r:.40}")
    return int(step)


def packed_json(values: object) -> str:
    if len(text := json.dumps(values, separators=(",", ":")).encode()) > limits.RECIPE_BYTES:
        raise InputError(TOO_LARGE)
    return pack(text)


def pack(text: bytes) -> str:
    deflater = zlib.compressobj(9, zdict=DICTIONARY.read_bytes())
    return base64.urlsafe_b64encode(deflater.compress(text) + deflater.flush()).decode().rstrip("=")


def unpack(packed: str) -> object:
    """zlib's own checksum tells whether any character was lost or changed."""
    inflater = zlib.decompressobj(zdict=DICTIONARY.read_bytes())
    try:
        text = inflater.decompress(
            base64.b64decode(packed.translate(FROM_URL_SAFE) + "=="), limits.RECIPE_BYTES + 1
        )
        if inflater.eof:
            return json.loads(text)
    except (ValueError, zlib.error, RecursionError):
        text = b""
    if len(text) > limits.RECIPE_BYTES:
        raise InputError(f"the link unpacks to more than the limit of {limits.RECIPE_BYTES:,} bytes")
    raise InputError("the link is cut off or damaged: copy all of it, unchanged")
