"""Everything that one server holds."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Depends, Query
from starlette.requests import HTTPConnection

from nablab.bench import host
from nablab.bench.host import Address
from nablab.config import Config
from nablab.server.session import Session
from nablab.store import Locker, Store
from nablab.workers import Workers
from nablab_engine import InputError

IDLE_SECONDS = 600  # a bench with no page is released after this; the page can bring it back
TIDY_SECONDS = 10


class Lab:
    def __init__(self, config: Config, workers: Workers) -> None:
        self.config, self.workers = config, workers
        self.store = Store(config.store)
        self.sessions: dict[Address, Session] = {}

    def session(self, address: Address) -> Session:
        if address not in self.sessions:
            self.sessions[address] = Session(address, self.workers.least_busy(), self.config.start)
        return self.sessions[address]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        warming = asyncio.create_task(self.workers.least_busy().call(host.warm_up))
        tidying = asyncio.create_task(self._release_idle())
        try:
            yield
        finally:
            warming.cancel()
            tidying.cancel()

    async def _release_idle(self) -> None:
        while True:
            await asyncio.sleep(TIDY_SECONDS)
            for address, session in list(self.sessions.items()):
                if session.viewers:
                    session.left_at = time.monotonic()
                elif time.monotonic() - session.left_at > IDLE_SECONDS:
                    await self.sessions.pop(address).close()


# What a route can ask for in its signature.


async def the_lab(connection: HTTPConnection) -> Lab:
    return connection.app.state.lab


TheLab = Annotated[Lab, Depends(the_lab)]


async def own_locker(connection: HTTPConnection, lab: TheLab) -> Locker:
    return lab.store.locker(connection.state.visitor)


OwnLocker = Annotated[Locker, Depends(own_locker)]


async def own_address(locker: OwnLocker, bench: Annotated[str, Query(pattern="^[0-9a-f]{32}$")]) -> Address:
    """A bench is looked up among the visitor's own, so knowing another's name opens nothing."""
    return Address(bench, locker)


OwnAddress = Annotated[Address, Depends(own_address)]


async def own_session(lab: TheLab, address: OwnAddress) -> Session:
    if address not in lab.sessions:
        raise InputError("this page's run is not open; reload the page")
    return lab.sessions[address]


OwnSession = Annotated[Session, Depends(own_session)]
