"""What a page is given before it connects: the settings and the engine's tables, from which it makes controls."""

from typing import Literal, TypedDict

from nablab.protocol.values import SettingKey
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.data.sequences.tasks import TASKS
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.probes.microscope.problems import EXERCISES
from nablab_engine.recipe import SECTIONS, Data, Settings
from nablab_engine.recipe.wording import CHOICES

THUMBNAIL_POINTS = 120


class Schema(TypedDict, total=False):
    """The keys of a JSON Schema that the page reads."""

    type: str
    enum: list[str]
    maximum: float
    maxItems: int
    items: "Schema"
    prefixItems: "list[Schema]"
    anyOf: "list[Schema]"


class SettingSchema(Schema):
    title: str
    description: str
    effect: str
    default: object


class DataSetChoice(TypedDict):
    name: str
    label: str
    kind: Literal["plane", "table", "images", "sequences"]
    points: list[list[float]]
    symbols: str | None  # those of generated sequences


class ExerciseChoice(TypedDict):
    title: str
    about: str


class Catalogue(TypedDict):
    settings: dict[str, SettingSchema]
    choices: dict[str, dict[str, str]]  # by setting, the label of each choice
    optimisers: dict[str, list[SettingKey]]  # the settings that each one uses
    usualRates: dict[str, float]
    dataSets: list[DataSetChoice]
    exercises: dict[str, ExerciseChoice]  # those that are done by hand


class Download(TypedDict):
    address: str
    size: int


class Site(TypedDict):
    """These are the files from which the browser edition starts Python."""

    worker: str
    bundles: list[Download]
    onUse: dict[str, Download]  # by the path that Python opens
    firstFrame: str
    resources: dict[str, str]


class Boot(Catalogue):
    """The catalogue, and the addresses of the scripts that the page loads later."""

    plotly: str
    firstFeatures: list[str]
    features: list[str]
    site: Site | None  # a server has none


def catalogue() -> Catalogue:
    schemas = {"seed": Settings.model_json_schema()["properties"]["seed"]}
    for section, model in SECTIONS.items():
        schemas |= {f"{section}.{name}": schema for name, schema in model.model_json_schema()["properties"].items()}
    return {
        "settings": schemas,
        "choices": {key: dict(labels) for key, labels in CHOICES.items()},
        "optimisers": {name: [f"train.{key}" for key in kind.uses] for name, kind in OPTIMISERS.items()},
        "usualRates": {name: kind.usual_rate for name, kind in OPTIMISERS.items()},
        "dataSets": [
            {
                "name": name,
                "label": entry.label,
                "kind": entry.kind,
                "points": thumbnail(name),
                "symbols": TASKS[name].symbols if name in TASKS else None,
            }
            for name, entry in DATA_SETS.items()
            if entry.listed
        ],
        "exercises": {name: {"title": each.title, "about": each.about} for name, each in EXERCISES.items()},
    }


def thumbnail(name: str) -> list[list[float]]:
    """A few points of a generated set, each as x₁, x₂ and the target."""
    if DATA_SETS[name].kind != "plane":
        return []
    source = DATA_SETS[name].make(Data.check({"name": name, "samples": THUMBNAIL_POINTS, "noise": 0.03}), 0)
    return [[round(float(n), 2) for n in (*at, y)] for at, y in zip(source.inputs, source.targets, strict=True)]
