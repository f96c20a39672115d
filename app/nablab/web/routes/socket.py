"""The page's socket, and the health check."""

import logging
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from nablab.web.server import OwnAddress, TheServer
from nablab.web.sockets import SocketViewer
from nablab_engine import InputError

MESSAGES_A_SOCKET = 10
router = APIRouter()
log = logging.getLogger("nablab")


@router.websocket("/socket")
async def connect(socket: WebSocket, server: TheServer, address: OwnAddress) -> None:
    # A page learns nothing from a refused handshake, so a refusal is the reason for closing.
    await socket.accept()
    visitor, is_teacher = server.visitor(socket.state.visitor), socket.state.is_teacher
    try:
        visitor.spend(MESSAGES_A_SOCKET)
        session = server.admit(visitor, address, is_teacher)
        await SocketViewer(socket, session, is_teacher, server.room(socket.state.room)).serve()
    except InputError as error:
        log.info("Turned visitor %d away: %s", visitor.number, error)
        with suppress(WebSocketDisconnect, RuntimeError):  # it has gone already
            await socket.close(status.WS_1013_TRY_AGAIN_LATER, str(error))


@router.get("/health")
async def health(server: TheServer) -> dict[str, object]:
    return {
        "status": "ok",
        "server": server.name,
        "visitors": sum(bool(visitor.tabs) for visitor in server.visitors.values()),
        "benches": sum(bool(session.worker) for session in server.sessions.values()),
    }
