"""The page's files, wherever this copy of nablab keeps them."""

import mimetypes
from pathlib import Path
from typing import Any

from starlette.responses import Response
from starlette.staticfiles import StaticFiles

# Windows can map .js to text/plain, and browsers refuse such modules.
mimetypes.add_type("text/javascript", ".js")


def asset_folder(name: str) -> Path:
    """The folder is inside the package in a wheel, and at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).is_dir() else package.parents[1] / name


class Assets(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        """Browsers ask before they reuse a file, so that an upgrade never mixes old and new modules."""
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response
