"""These routes give the page and plotly.js."""

import gzip
from functools import cache

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from nablab.web.assets import PLOTLY, plotly_script, render_page

router = APIRouter()
rendered_page = cache(render_page)


@router.get("/")
def page() -> HTMLResponse:
    return HTMLResponse(rendered_page(), headers={"Cache-Control": "no-cache"})


@router.get(f"/{PLOTLY}")
def plotly() -> Response:
    headers = {"Content-Encoding": "gzip", "Cache-Control": "max-age=31536000, immutable"}
    return Response(packed_plotly(), media_type="text/javascript", headers=headers)


@cache
def packed_plotly() -> bytes:
    return gzip.compress(plotly_script(), 4)
