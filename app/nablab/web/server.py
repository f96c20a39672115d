"""Everything that one server holds."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Depends, Query
from starlette.requests import HTTPConnection

from nablab.hosting import host
from nablab.hosting.config import Config
from nablab.hosting.host import Address
from nablab.hosting.memory import QUOTA
from nablab.hosting.session import NOT_OPEN, Session
from nablab.hosting.visitor import Visitor
from nablab.hosting.workers import Workers
from nablab.web.conversation import Following
from nablab.web.room import Room
from nablab.workspace.storage import Storage, Store
from nablab_engine import InputError

TIDY_SECONDS = 10
PLACE_SECONDS = 60  # on a full server, someone whose socket drops keeps their place for this long
MESSAGES_A_REQUEST = 5


class Server:
    def __init__(self, config: Config, workers: Workers) -> None:
        self.config, self.workers = config, workers
        self.store = Store(config.store)
        # Behind a proxy, a page tells by this whether its room has moved to another server.
        self.name = secrets.token_hex(4) if config.url else None
        self.visitors: dict[str, Visitor] = {}
        self.sessions: dict[Address, Session] = {}
        self.rooms: dict[str, Room] = {}

    def visitor(self, key: str) -> Visitor:
        if key not in self.visitors:
            self.visitors[key] = Visitor(key, self.config.quota)
        return self.visitors[key]

    def room(self, name: str | None) -> Room | None:
        return None if name is None else self.rooms.setdefault(name, Room(self.name))

    def admit(self, visitor: Visitor, address: Address, is_teacher: bool) -> Session:
        """The session for a new socket, if the quotas allow one."""
        if quota := self.config.quota:
            if visitor.tabs >= quota.tabs:
                raise InputError(f"you have too many tabs open, and the limit is {quota.tabs}: close one")
            if not (is_teacher or has_place(visitor)):
                self._make_place(quota.visitors)
            self._close_oldest(visitor, address, keep=quota.tabs - 1)
        if address not in self.sessions:
            self.sessions[address] = Session(address, visitor, self.workers, self.config.start)
            visitor.sessions.add(self.sessions[address])
        self.sessions[address].active_at = time.monotonic()
        return self.sessions[address]

    def _make_place(self, most: int) -> None:
        housed = [visitor for visitor in self.visitors.values() if visitor.sessions]
        if len(housed) < most:
            return
        gone = [visitor for visitor in housed if not has_place(visitor)]
        if len(housed) - len(gone) >= most:
            raise InputError(f"this server is full, with {most} visitors; you will join when one leaves")
        for session in list(min(gone, key=lambda visitor: visitor.seen_at).sessions):
            self._close(session)

    def _close_oldest(self, visitor: Visitor, wanted: Address, keep: int) -> None:
        """Closed tabs give way to a new one, in number and in memory."""
        others = [session for session in visitor.sessions if session.address != wanted]
        left = sorted((session for session in others if not session.owners), key=lambda session: session.active_at)
        for count, session in enumerate(left):
            if len(others) - count > keep:
                self._close(session)
            else:
                session.release()

    def _close(self, session: Session) -> None:
        del self.sessions[session.address]
        session.visitor.sessions.remove(session)
        session.close()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        for worker in self.workers.standing:
            worker.prepare(host.warm_up)
        tidying = asyncio.create_task(self._keep_tidy())
        try:
            yield
        finally:
            tidying.cancel()

    async def _keep_tidy(self) -> None:
        idle = self.config.idle_seconds
        while True:
            await asyncio.sleep(min(TIDY_SECONDS, idle / 4))
            since = time.monotonic() - idle
            for session in list(self.sessions.values()):
                if session.is_watched:
                    session.active_at = time.monotonic()
                elif session.active_at < since:
                    self._put_away(session)
            self.visitors = {key: one for key, one in self.visitors.items() if one.sessions or one.seen_at > since}
            self.rooms = {name: room for name, room in self.rooms.items() if room.members}
            self.workers.retire_idle(idle, host.warm_up)

    def _put_away(self, session: Session) -> None:
        """The page can bring a closed session back. Uploads stay in use for as long as their tab is open."""
        if not session.owners:
            self._close(session)
        elif self.config.quota and not session.board.holds_private:
            session.release()


def has_place(visitor: Visitor) -> bool:
    since = time.monotonic() - PLACE_SECONDS
    return any(session.owners or session.active_at > since for session in visitor.sessions)


# What a route can ask for in its signature.


async def the_server(connection: HTTPConnection) -> Server:
    return connection.app.state.server


TheServer = Annotated[Server, Depends(the_server)]


async def own_storage(connection: HTTPConnection, server: TheServer) -> Storage:
    QUOTA.set(server.config.quota.memory_bytes if server.config.quota else None)
    if connection.scope["type"] == "http":
        server.visitor(connection.state.visitor).spend(MESSAGES_A_REQUEST)
    return server.store.storage(connection.state.visitor)


OwnStorage = Annotated[Storage, Depends(own_storage)]


async def own_address(storage: OwnStorage, workspace: Annotated[str, Query(pattern="^[0-9a-f]{32}$")]) -> Address:
    """A workspace is looked up among the visitor's own, so knowing another's name opens nothing."""
    return Address(workspace, storage)


OwnAddress = Annotated[Address, Depends(own_address)]


async def own_session(server: TheServer, address: OwnAddress) -> Session:
    if address not in server.sessions:
        raise InputError(NOT_OPEN)
    session = server.sessions[address]
    if session.owners and all(viewer.is_following for viewer in session.owners):
        raise Following  # or Save would quietly give another run than the one on screen
    return session


OwnSession = Annotated[Session, Depends(own_session)]
