"""This module puts the web application together from its middleware and its routes."""

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nablab.hosting.config import LARGEST_MESSAGE, MB
from nablab.hosting.visitor import Flood
from nablab.protocol.registry import modules_in
from nablab.protocol.wire import failure
from nablab.web.access import Access
from nablab.web.assets import Assets, asset_folder
from nablab.web.server import Server
from nablab.workspace.storage import FULL, UNWRITABLE, StoreFailure
from nablab_engine import InputError


def create_app(server: Server) -> FastAPI:
    # FastAPI's own documentation pages load from a CDN, and its redirects know nothing of rooms or prefixes.
    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=lambda _: server.running())
    app.state.server = server
    app.add_middleware(BodyLimit, upload_bytes=max(server.config.upload_bytes, server.config.save_bytes))
    app.add_middleware(Access, config=server.config)
    for kind in (InputError, TooLarge, OSError):
        app.add_exception_handler(kind, refuse)
    for module in modules_in("nablab.web.routes"):
        app.include_router(module.router)
    app.mount("/static", Assets(directory=asset_folder("static")))
    return app


class TooLarge(HTTPException):
    """While FastAPI reads a body, it passes on only an `HTTPException`."""


class BodyLimit:
    """A route that streams its body may take an upload. A route that parses its body has a far lower limit."""

    def __init__(self, app: ASGIApp, upload_bytes: int) -> None:
        self.app, self.upload_bytes = app, upload_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def receive_within_limit() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            most = LARGEST_MESSAGE if getattr(scope.get("route"), "body_field", None) else self.upload_bytes
            if size > most:
                raise TooLarge(413, f"this request is over its limit of {most / MB:,.0f} MB")
            return message

        await self.app(scope, receive_within_limit if scope["type"] == "http" else receive, send)


async def refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, TooLarge):
        return JSONResponse(failure(InputError(error.detail)), error.status_code)
    if isinstance(error, OSError):
        if error.errno not in FULL + UNWRITABLE:
            raise error
        error = StoreFailure.of(error)
    status = 429 if isinstance(error, Flood) else 507 if isinstance(error, StoreFailure) else 400
    return JSONResponse(failure(error), status)
