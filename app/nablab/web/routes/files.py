"""Saving, loading and exporting the run on screen."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse

from nablab.hosting.isolation import isolated
from nablab.web.server import OwnSession, OwnStorage, TheServer
from nablab.web.uploads import received
from nablab.workspace import run_files
from nablab.workspace.workspace import Workspace

PRIVATE = {"Cache-Control": "no-store"}
router = APIRouter()


async def scratch(storage: OwnStorage) -> AsyncIterator[Path]:
    """A path whose file is deleted once the response has been sent, or has failed."""
    path = await asyncio.to_thread(storage.scratch)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


Scratch = Annotated[Path, Depends(scratch)]


@router.post("/downloads/run")
async def saved_run(session: OwnSession, storage: OwnStorage, server: TheServer, path: Scratch) -> Response:
    if await session.call(run_files.save_without_rows, path):
        await server.workers.in_background(run_files.add_rows, storage, path)
    return FileResponse(path, headers=PRIVATE, filename="run.nablab")


@router.post("/downloads/model")
async def model(session: OwnSession, server: TheServer, path: Scratch, rows: bool = False) -> Response:
    await server.workers.in_background(run_files.export, await session.call(Workspace.snapshot, True), path, rows)
    return FileResponse(path, headers=PRIVATE, filename="model.zip")


@router.post("/downloads/curves")
async def curves(session: OwnSession) -> Response:
    return Response(await session.call(run_files.shown_curves), headers=PRIVATE, media_type="text/csv")


@router.post("/uploads/run")
async def open_file(
    request: Request, session: OwnSession, storage: OwnStorage, server: TheServer, name: str = ""
) -> None:
    """A saved run or a recipe. It is tried in a process of its own before it comes near the open run."""
    async with received(request, storage, server.config, is_run=True) as path:
        recipe = await isolated(run_files.check_upload, storage, path, name, server.config.save_bytes)
        await session.call(run_files.put_on_screen, path, name, recipe)
