"""Saving, loading and exporting the run on screen."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse

from nablab.web.server import OwnSession, OwnStorage, TheServer
from nablab.web.uploads import received
from nablab.workspace.files.runs import Curves, Export, Load, Save

PRIVATE = {"Cache-Control": "no-store"}
router = APIRouter()


async def scratch(storage: OwnStorage) -> AsyncIterator[Path]:
    """The file at this path is deleted once the response has been sent, or has failed."""
    path = await asyncio.to_thread(storage.scratch)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


Scratch = Annotated[Path, Depends(scratch)]


@router.post("/downloads/run")
async def saved_run(session: OwnSession, storage: OwnStorage, server: TheServer, path: Scratch) -> Response:
    await server.perform(Save(), storage, session, path)
    return FileResponse(path, headers=PRIVATE, filename="run.nablab")


@router.post("/downloads/model")
async def model(
    session: OwnSession, storage: OwnStorage, server: TheServer, path: Scratch, rows: bool = False
) -> Response:
    await server.perform(Export(rows=rows), storage, session, path)
    return FileResponse(path, headers=PRIVATE, filename="model.zip")


@router.post("/downloads/curves")
async def curves(session: OwnSession, storage: OwnStorage, server: TheServer) -> Response:
    return Response(await server.perform(Curves(), storage, session), headers=PRIVATE, media_type="text/csv")


@router.post("/uploads/run")
async def open_file(
    request: Request, session: OwnSession, storage: OwnStorage, server: TheServer, name: str = ""
) -> None:
    async with received(request, storage, server.config, is_run=True) as path:
        await server.perform(Load(name=name), storage, session, path)
