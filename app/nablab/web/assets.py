"""The page's files, wherever this copy of nablab keeps them."""

import mimetypes
import posixpath
import re
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from nablab.protocol.boot import Boot, Site, catalogue

PLOTLY = f"plotly-{version('plotly')}.js"
FIRST_SCREEN = ("boundary", "playback", "controls", "loss", "layers", "network", "status", "timeline")
STYLE_SHEET = "static/css/all.css"  # the site has all the style sheets in this one
IMPORT = re.compile(r'^(?:import|} from) [^"\n]*"(\..+\.js)";', re.MULTILINE)

# Windows can map .js to text/plain, and browsers refuse such modules.
mimetypes.add_type("text/javascript", ".js")


def asset_folder(name: str) -> Path:
    """The folder is inside the package in a wheel, and at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).is_dir() else package.parents[1] / name


def plotly_script() -> bytes:
    spec = find_spec("plotly")  # importing it would take longer than reading the script
    assert spec
    return (Path(str(spec.origin)).parent / "package_data" / "plotly.min.js").read_bytes()


def with_imports(modules: list[str]) -> list[str]:
    """Return these modules and all that they import. The page asks for them at once, and not level by level."""
    root, found = asset_folder("static").parent, list(modules)
    for module in found:
        names = IMPORT.findall((root / module).read_text("utf-8"))
        paths = [posixpath.normpath(f"{module}/../{name}") for name in names]
        found += [path for path in paths if path not in found]
    return found


def render_page(site: Site | None = None) -> str:
    """With `site`, the page runs its workspace in the browser."""
    static = asset_folder("static")

    def files(pattern: str) -> list[str]:
        return sorted(f"static/{path.relative_to(static).as_posix()}" for path in static.glob(pattern))

    templates = Environment(loader=FileSystemLoader(asset_folder("templates")), autoescape=True)
    first, features = [f"static/js/features/{name}.js" for name in FIRST_SCREEN], files("js/features/*.js")
    preloaded = with_imports(["static/js/main.js", *["static/js/site/transport.js"] * bool(site), *first])
    styles = [STYLE_SHEET] if site else files("css/*.css")
    boot: Boot = {"plotly": PLOTLY, "firstFeatures": first, "features": features, "site": site, **catalogue()}
    return templates.get_template("page.html").render(boot=boot, styles=styles, preloaded=preloaded)


class Assets(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        """Browsers ask before they reuse a file, so that an upgrade never mixes old and new modules."""
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response
