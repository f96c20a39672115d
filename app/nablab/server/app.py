"""The web application."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from nablab.assets import Assets, asset_folder
from nablab.plugins import modules_in
from nablab.server.access import Access
from nablab.server.lab import Lab
from nablab.wire import failure
from nablab_engine import InputError, limits


def create_app(lab: Lab) -> FastAPI:
    # FastAPI's own documentation pages load from a CDN.
    app = FastAPI(openapi_url=None, lifespan=lambda _: lab.running())
    app.state.lab = lab
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=limits.IMAGE_BYTES)
    app.add_middleware(Access, config=lab.config)
    app.add_exception_handler(InputError, refuse)
    for module in modules_in("nablab.routes"):
        app.include_router(module.router)
    app.mount("/static", Assets(directory=asset_folder("static")))
    return app


async def refuse(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse(failure(error), 400)
