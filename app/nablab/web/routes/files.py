"""The routes for a workspace's file operations. They only move bytes; `workspace/files` does the work."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response
from fastapi.responses import FileResponse
from starlette.requests import ClientDisconnect

from nablab.hosting.jobs import perform
from nablab.hosting.session import Session
from nablab.hosting.store import make_room
from nablab.web.server import OwnSession, OwnStorage, TheServer
from nablab.workspace.files import FileContext, FileOperation
from nablab.workspace.files.data import Link, Predict, Read, Upload
from nablab.workspace.files.handing_in import HandIn
from nablab.workspace.files.runs import Curves, Export, Load, Save
from nablab_engine import InputError

PRIVATE = {"Cache-Control": "no-store"}
router = APIRouter()


@dataclass
class Transfer:
    request: Request
    storage: OwnStorage
    server: TheServer

    async def perform(self, operation: FileOperation, session: Session | None = None, path: Path = Path()) -> Any:
        context = FileContext(self.storage, path, self.server.config.rows_bytes, self.server.config.save_bytes)
        return await perform(operation.procedure(context), self.server.workers.background.call, session)

    async def make_room(self, size: int, is_run: bool) -> None:
        await asyncio.to_thread(make_room, self.storage, size, self.server.config, is_run)

    async def upload(self, operation: FileOperation, session: Session | None = None) -> Any:
        """Perform an operation on the request's body, which is written to a scratch file first."""
        headers = self.request.headers
        if "content-length" not in headers or "transfer-encoding" in headers:
            raise InputError("an upload must declare its size")
        await self.make_room(int(headers["content-length"]), is_run=isinstance(operation, Load))
        path = self.storage.scratch()
        try:
            with path.open("xb") as file:
                async for chunk in self.request.stream():
                    await asyncio.to_thread(file.write, chunk)
            return await self.perform(operation, session, path)
        except ClientDisconnect:
            raise InputError("the upload was cut off") from None
        finally:
            path.unlink(missing_ok=True)


async def scratch(storage: OwnStorage) -> AsyncIterator[Path]:
    """The file at this path is deleted once the response has been sent, or has failed."""
    path = await asyncio.to_thread(storage.scratch)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


Files = Annotated[Transfer, Depends()]
Scratch = Annotated[Path, Depends(scratch)]


@router.post("/downloads/run")
async def save(session: OwnSession, files: Files, path: Scratch) -> Response:
    return FileResponse(await files.perform(Save(), session, path), headers=PRIVATE, filename="run.nablab")


@router.post("/downloads/model")
async def export(session: OwnSession, files: Files, path: Scratch, rows: bool = False) -> Response:
    await files.perform(Export(rows=rows), session, path)
    return FileResponse(path, headers=PRIVATE, filename="model.zip")


@router.post("/downloads/hand-in")
async def hand_in(
    session: OwnSession, files: Files, path: Scratch, fields: Annotated[dict[str, Any], Body()]
) -> Response:
    await files.perform(HandIn.check(fields), session, path)
    return FileResponse(path, headers=PRIVATE, filename="hand-in.nablab")


@router.post("/downloads/curves")
async def curves(session: OwnSession, files: Files) -> Response:
    return Response(await files.perform(Curves(), session), headers=PRIVATE, media_type="text/csv")


@router.post("/uploads/room")
async def room(files: Files, size: Annotated[int, Body()], is_run: Annotated[bool, Body()] = False) -> None:
    """The page asks this first, since a browser sees no refusal until it has sent the whole file."""
    await files.make_room(size, is_run)


@router.post("/uploads/run")
async def load(session: OwnSession, files: Files, name: str = "") -> None:
    await files.upload(Load(name=name), session)


@router.post("/uploads/file")
async def upload(files: Files) -> dict[str, str]:
    return await files.upload(Upload())


@router.post("/uploads/predictions")
async def predict(session: OwnSession, files: Files, name: str = "") -> Response:
    return Response(await files.upload(Predict(name=name), session), media_type="application/json")


@router.post("/uploads/link")
async def read_for_link(files: Files, link: Annotated[str, Body(embed=True)]) -> dict[str, bool]:
    return await files.perform(Link.check({"link": link}))


@router.post("/uploads/reading")
async def read(files: Files, settings: Annotated[dict[str, Any], Body()]) -> Response:
    reading = asyncio.create_task(files.perform(Read.check({"data": settings})))
    # The page hangs up when a newer correction makes this reading pointless.
    hung_up = asyncio.ensure_future(files.request.receive())
    try:
        await asyncio.wait([reading, hung_up], return_when=asyncio.FIRST_COMPLETED)
        return Response(reading.result() if reading.done() else None, media_type="application/json")
    finally:
        reading.cancel()
        hung_up.cancel()
