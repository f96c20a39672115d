"""The page, and plotly.js."""

import gzip
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment, FileSystemLoader

from nablab.web.assets import asset_folder
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.recipe import SECTIONS, Data, Settings
from nablab_engine.recipe.wording import CHOICES

router = APIRouter()
PLOTLY = f"plotly-{version('plotly')}.js"
FIRST_SCREEN = ("boundary", "transport", "controls", "loss", "layers", "status", "timeline")
THUMBNAIL_POINTS = 120


@router.get("/")
def page() -> HTMLResponse:
    return HTMLResponse(rendered_page(), headers={"Cache-Control": "no-cache"})


@router.get(f"/{PLOTLY}")
def plotly() -> Response:
    headers = {"Content-Encoding": "gzip", "Cache-Control": "max-age=31536000, immutable"}
    return Response(packed_plotly(), media_type="text/javascript", headers=headers)


@cache
def packed_plotly() -> bytes:
    spec = find_spec("plotly")  # importing it would take longer than packing it
    assert spec
    return gzip.compress((Path(str(spec.origin)).parent / "package_data" / "plotly.min.js").read_bytes(), 4)


@cache
def rendered_page() -> str:
    static = asset_folder("static")

    def files(pattern: str) -> list[str]:
        return sorted(f"static/{path.relative_to(static).as_posix()}" for path in static.glob(pattern))

    templates = Environment(loader=FileSystemLoader(asset_folder("templates")), autoescape=True)
    first = [f"static/js/features/{name}.js" for name in FIRST_SCREEN]
    preloaded = [
        *files("js/core/*.js"),
        *files("js/plots/*.js"),
        *files("js/curves/*.js"),
        *files("js/controls/*.js"),
        *first,
    ]
    preloaded += files("js/lessons/guidance.js") + files("js/results/measured.js")
    boot = {"plotly": PLOTLY, "firstFeatures": first, "features": files("js/features/*.js"), **catalogue()}
    return templates.get_template("page.html").render(boot=boot, styles=files("css/*.css"), preloaded=preloaded)


def catalogue() -> dict[str, Any]:
    """The settings model and the engine's tables, from which the page makes its controls."""
    schemas = {"seed": Settings.model_json_schema()["properties"]["seed"]}
    for section, model in SECTIONS.items():
        schemas |= {f"{section}.{name}": schema for name, schema in model.model_json_schema()["properties"].items()}
    return {
        "settings": schemas,
        "choices": CHOICES,
        "optimisers": {name: [f"train.{key}" for key in kind.uses] for name, kind in OPTIMISERS.items()},
        "usualRates": {name: kind.usual_rate for name, kind in OPTIMISERS.items()},
        "dataSets": [
            {"name": name, "label": entry.label, "kind": entry.kind, "points": thumbnail(name)}
            for name, entry in DATA_SETS.items()
            if entry.listed
        ],
    }


def thumbnail(name: str) -> list[list[float]]:
    """A few points of a generated set, each as x₁, x₂ and the target."""
    if DATA_SETS[name].kind != "plane":
        return []
    source = DATA_SETS[name].make(Data.check({"name": name, "samples": THUMBNAIL_POINTS, "noise": 0.03}), 0)
    return [[round(float(n), 2) for n in (*at, y)] for at, y in zip(source.inputs, source.targets, strict=True)]
