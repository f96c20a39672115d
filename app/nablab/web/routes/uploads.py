"""A visitor's own files: uploading one, reading it, and predicting on one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, Request, Response

from nablab.web.server import OwnSession, OwnStorage, Server, TheServer
from nablab.web.uploads import KEEP_SECONDS, RENEW_SECONDS, make_room, received, renew_in_use
from nablab.workspace.files.data import Link, Predict, Read, Upload
from nablab_engine import InputError


async def expire_unused(server: Server) -> None:
    while True:
        for session in [session for session in server.sessions.values() if session.worker]:
            with suppress(InputError):  # its worker is being replaced, and renews what it opens
                await session.call(renew_in_use)
        for storage in server.store.storages():
            await asyncio.to_thread(storage.expire, KEEP_SECONDS)
        await asyncio.sleep(RENEW_SECONDS)


@asynccontextmanager
async def expiring(app: FastAPI) -> AsyncIterator[None]:
    task = asyncio.create_task(expire_unused(app.state.server))
    yield
    task.cancel()


router = APIRouter(prefix="/uploads", lifespan=expiring)


@router.post("/room")
def room(
    size: Annotated[int, Body()], storage: OwnStorage, server: TheServer, is_run: Annotated[bool, Body()] = False
) -> None:
    """The page asks this first, since a browser sees no refusal until it has sent the whole file."""
    make_room(storage, size, server.config, is_run)


@router.post("/file")
async def upload(request: Request, storage: OwnStorage, server: TheServer) -> dict[str, str]:
    async with received(request, storage, server.config) as path:
        return await server.perform(Upload(), storage, path=path)


@router.post("/reading")
async def read(
    request: Request, settings: Annotated[dict[str, Any], Body()], storage: OwnStorage, server: TheServer
) -> Response:
    reading = asyncio.create_task(server.perform(Read.check({"data": settings}), storage))
    # The page hangs up when a newer correction makes this reading pointless.
    hung_up = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([reading, hung_up], return_when=asyncio.FIRST_COMPLETED)
        return Response(reading.result() if reading.done() else None, media_type="application/json")
    finally:
        reading.cancel()
        hung_up.cancel()


@router.post("/link")
async def read_for_link(
    link: Annotated[str, Body(embed=True)], storage: OwnStorage, server: TheServer
) -> dict[str, bool]:
    return await server.perform(Link.check({"link": link}), storage)


@router.post("/predictions")
async def predictions(
    request: Request, session: OwnSession, storage: OwnStorage, server: TheServer, name: str = ""
) -> Response:
    async with received(request, storage, server.config) as path:
        answer = await server.perform(Predict(name=name), storage, session, path)
    return Response(answer, media_type="application/json")
