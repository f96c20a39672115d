"""The page, and plotly.js."""

import gzip
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment, FileSystemLoader

from nablab.protocol.boot import Boot, catalogue
from nablab.web.assets import asset_folder

router = APIRouter()
PLOTLY = f"plotly-{version('plotly')}.js"
FIRST_SCREEN = ("boundary", "playback", "controls", "loss", "layers", "status", "timeline")
FIRST_IMPORTS = ("core/*", "plots/*", "curves/*", "controls/*", "lessons/guidance", "results/measured")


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
    preloaded = [path for pattern in FIRST_IMPORTS for path in files(f"js/{pattern}.js")] + first
    boot: Boot = {"plotly": PLOTLY, "firstFeatures": first, "features": files("js/features/*.js"), **catalogue()}
    return templates.get_template("page.html").render(boot=boot, styles=files("css/*.css"), preloaded=preloaded)
