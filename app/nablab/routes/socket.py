"""The page's socket, and the health check."""

from fastapi import APIRouter, WebSocket

from nablab.server.conversation import Conversation
from nablab.server.lab import OwnAddress, TheLab

router = APIRouter()


@router.websocket("/socket")
async def connect(socket: WebSocket, lab: TheLab, address: OwnAddress) -> None:
    await socket.accept()
    await Conversation(socket, lab.session(address), lab.workers).hold()


@router.get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}
