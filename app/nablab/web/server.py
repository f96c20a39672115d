"""A server holds its visitors, their sessions and the rooms."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated

from fastapi import Depends, Query
from starlette.requests import HTTPConnection

from nablab.hosting import host
from nablab.hosting.config import Config
from nablab.hosting.host import Address
from nablab.hosting.memory import QUOTA
from nablab.hosting.session import NOT_OPEN, Session
from nablab.hosting.store import KEEP_SECONDS, RENEW_SECONDS, Store, renew_in_use
from nablab.hosting.visitor import Visitor
from nablab.hosting.workers import Workers
from nablab.web.room import Room
from nablab.workspace.connection import Following
from nablab.workspace.storage import Storage
from nablab_engine import InputError

TIDY_SECONDS = 10
PLACE_SECONDS = 60  # on a full server, someone whose socket drops keeps their place for this long
MESSAGES_A_REQUEST = 5


class Server:
    def __init__(self, config: Config, workers: Workers) -> None:
        self.config, self.workers = config, workers
        self.store = Store(config.store)
        # Behind a proxy, a page uses this name to see whether its room has moved to another server.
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
        """Returns the session for a new socket, if the quotas allow one."""
        if quota := self.config.quota:
            if visitor.tabs >= quota.tabs:
                raise InputError(f"you have too many tabs open, and the limit is {quota.tabs}: close one")
            if not (is_teacher or self._has_place(visitor)):
                self._make_place(quota.visitors)
            self._close_oldest(visitor, address, keep=quota.tabs - 1)
        if address not in self.sessions:
            self.sessions[address] = Session(address, visitor, self.workers, self.config.start)
        self.sessions[address].active_at = time.monotonic()
        return self.sessions[address]

    def _sessions_of(self, visitor: Visitor) -> list[Session]:
        return [session for session in visitor.workspaces if isinstance(session, Session)]

    def _has_place(self, visitor: Visitor) -> bool:
        since = time.monotonic() - PLACE_SECONDS
        return any(session.owners or session.active_at > since for session in self._sessions_of(visitor))

    def _make_place(self, most: int) -> None:
        present = [visitor for visitor in self.visitors.values() if visitor.workspaces]
        if len(present) < most:
            return
        gone = [visitor for visitor in present if not self._has_place(visitor)]
        if len(present) - len(gone) >= most:
            raise InputError(f"this server is full, with {most} visitors; you will join when one leaves")
        for session in self._sessions_of(min(gone, key=lambda visitor: visitor.seen_at)):
            self._close(session)

    def _close_oldest(self, visitor: Visitor, wanted: Address, keep: int) -> None:
        """The sessions of closed tabs free their memory for a new tab. Past the limit, the oldest are closed."""
        others = [session for session in self._sessions_of(visitor) if session.address != wanted]
        left = sorted((session for session in others if not session.owners), key=lambda session: session.active_at)
        for count, session in enumerate(left):
            if len(others) - count > keep:
                self._close(session)
            else:
                session.release()

    def _close(self, session: Session) -> None:
        del self.sessions[session.address]
        session.close()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        for worker in self.workers.kept_warm:
            worker.prepare(host.warm_up)
        tasks = [asyncio.create_task(self._keep_tidy()), asyncio.create_task(self._expire_files())]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()

    async def _expire_files(self) -> None:
        while True:
            for session in [session for session in self.sessions.values() if session.worker]:
                with suppress(InputError):  # its worker is being replaced, and the next one renews what it opens
                    await session.call(renew_in_use)
            for storage in self.store.storages():
                await asyncio.to_thread(storage.expire, KEEP_SECONDS)
            await asyncio.sleep(RENEW_SECONDS)

    async def _keep_tidy(self) -> None:
        idle = self.config.idle_seconds
        while True:
            await asyncio.sleep(min(TIDY_SECONDS, idle / 4))
            since = time.monotonic() - idle
            for session in list(self.sessions.values()):
                if session.is_watched:
                    session.active_at = time.monotonic()
                elif session.active_at < since:
                    self._free_idle(session)
            self.visitors = {key: v for key, v in self.visitors.items() if v.workspaces or v.seen_at > since}
            self.rooms = {name: room for name, room in self.rooms.items() if room.members}
            self.workers.retire_idle(idle, host.warm_up)

    def _free_idle(self, session: Session) -> None:
        """The page can bring a closed session back. Uploads stay in use for as long as their tab is open."""
        if not session.owners:
            self._close(session)
        elif self.config.quota and not session.cache.uses_uploads:
            session.release()


# A route can ask for any of these in its signature.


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
        raise Following  # otherwise Save would give a run that is not the one on screen
    return session


OwnSession = Annotated[Session, Depends(own_session)]
