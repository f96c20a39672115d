"""The monitor's server. It gives the usual page, and a workspace of its own to each tab."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Response, WebSocket, WebSocketDisconnect

from nablab.hosting.config import LARGEST_MESSAGE, Config
from nablab.watch.monitor.recording import recording_of
from nablab.watch.monitor.sockets import RECORDING, Sockets
from nablab.watch.monitor.training import WatchedTraining
from nablab.web.access import Access
from nablab.web.assets import Assets, asset_folder
from nablab.web.routes import page
from nablab.workspace.local import LocalConnection
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Workspace

FRAME_SECONDS, SEND_SECONDS = 0.2, 10


class Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl-C is meant for the script."""
        yield


class Pages:
    def __init__(self, training: WatchedTraining, sockets: Sockets, on_change: Callable[[], None]) -> None:
        self._training, self._sockets, self._on_change = training, sockets, on_change
        self.count, self.has_opened = 0, False

    @asynccontextmanager
    async def served(self) -> AsyncIterator[None]:
        app = FastAPI(openapi_url=None, redirect_slashes=False)
        app.add_middleware(Access, config=Config(token=self._sockets.keys.teacher_token))
        app.include_router(page.router)
        app.add_api_route("/recording", self._download)
        app.add_api_websocket_route("/socket", self._serve)
        app.mount("/static", Assets(directory=asset_folder("static")))
        settings = uvicorn.Config(
            app,
            workers=1,
            lifespan="off",
            log_level="error",
            access_log=False,  # a first request holds the token
            ws_max_size=LARGEST_MESSAGE,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        server = Server(settings)
        serving = asyncio.create_task(server.serve([self._sockets.page]))
        try:
            yield
        finally:
            server.should_exit = True
            await serving

    async def _download(self) -> Response:
        headers = {"Content-Disposition": f'attachment; filename="training{RECORDING}"'}
        return Response(recording_of(self._training), media_type="application/json", headers=headers)

    async def _serve(self, socket: WebSocket) -> None:
        await socket.accept()
        self.count, self.has_opened = self.count + 1, True
        self._on_change()
        try:
            # Sending on a socket that has just closed is a RuntimeError.
            with tempfile.TemporaryDirectory() as folder, suppress(WebSocketDisconnect, TimeoutError, RuntimeError):
                await exchange(socket, LocalConnection(Workspace("tab", Storage(Path(folder)), self._training)))
        finally:
            self.count -= 1
            self._on_change()


async def exchange(socket: WebSocket, connection: LocalConnection) -> None:
    """Send a frame after each of the page's requests, and five times a second. An acknowledgement is no request."""
    clock, due = asyncio.get_running_loop().time, 0.0
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(due):
                connection.receive(text := await socket.receive_text())
                if text == '{"type":"ack"}':
                    continue
        connection.wait, due = 0.0, clock() + FRAME_SECONDS
        if frame := connection.poll():
            async with asyncio.timeout(SEND_SECONDS):
                await socket.send_bytes(frame)
