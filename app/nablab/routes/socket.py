"""The page's socket, and the health check."""

import logging
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from nablab.server.conversation import Conversation
from nablab.server.lab import OwnAddress, TheLab
from nablab_engine import InputError

MESSAGES_A_SOCKET = 10
router = APIRouter()
log = logging.getLogger("nablab")


@router.websocket("/socket")
async def connect(socket: WebSocket, lab: TheLab, address: OwnAddress) -> None:
    # A page learns nothing from a refused handshake, so a refusal is the reason for closing.
    await socket.accept()
    visitor, is_teacher = lab.visitor(socket.state.visitor), socket.state.is_teacher
    try:
        visitor.spend(MESSAGES_A_SOCKET)
        session = lab.admit(visitor, address, is_teacher)
        await Conversation(socket, session, lab.workers, lab.room(socket.state.room)).hold(is_teacher)
    except InputError as error:
        log.info("Turned visitor %d away: %s", visitor.number, error)
        with suppress(WebSocketDisconnect, RuntimeError):  # it has gone already
            await socket.close(status.WS_1013_TRY_AGAIN_LATER, str(error))


@router.get("/health")
async def health(lab: TheLab) -> dict[str, object]:
    return {
        "status": "ok",
        "server": lab.name,
        "visitors": sum(bool(visitor.tabs) for visitor in lab.visitors.values()),
        "benches": sum(bool(session.worker) for session in lab.sessions.values()),
    }
