"""How many visitors one server carries: real sockets on loopback, real frames, and a change every few seconds.

The visitors run in this one process, on the same cores as the server.
"""

import argparse
import asyncio
import itertools
import json
import random
import secrets
import tempfile
import time
from contextlib import AsyncExitStack, suppress

import numpy as np
import psutil
from websockets.asyncio.client import connect

from tests.servers import Server
from tests.sockets import ACK, FIRST_SCREEN, Visitor, headers_of

SETTLING_SECONDS = 4
CHANGE_SECONDS = 2
CNN = {"data": {"name": "fashion"}, "model": {"conv": [16, 32], "hidden": [64]}}


class Client:
    """It acknowledges every frame, and counts new boundary pictures."""

    def __init__(self, socket):
        self.socket, self._ids, self._answers = socket, itertools.count(1), {}
        self._clock = b'{"step": 0}'
        self.start_counting()

    @property
    def step(self):
        return json.loads(self._clock)["step"]

    def start_counting(self):
        self.pictures, self.bytes, self.delays, self.first_step = 0, 0, [], self.step

    async def watch(self, views):
        await self.socket.send(json.dumps({"type": "watch", "views": views, "visible": True}))

    async def send(self, kind, **fields):
        number = next(self._ids)
        self._answers[number] = asyncio.get_running_loop().create_future()
        await self.socket.send(json.dumps({"type": kind, "id": number, **fields}))
        answer = await self._answers[number]
        assert "error" not in answer, answer

    async def read(self):
        async for frame in self.socket:
            self.bytes += len(frame)
            for header, _ in headers_of(frame):
                if header.startswith(b'{"kind":"clock"'):
                    self._clock = header
                elif header.startswith(b'{"kind":"answer"'):
                    answer = json.loads(header)
                    self._answers.pop(answer["id"]).set_result(answer)
                elif b'"levels"' in header:
                    self.pictures += 1
            await self.socket.send(ACK)

    async def keep_changing(self):
        for rate in itertools.cycle([0.003, 0.01]):
            await asyncio.sleep(random.uniform(0, 2 * CHANGE_SECONDS))
            started = time.perf_counter()
            await self.send("set", values={"train.lr": rate})
            self.delays.append(time.perf_counter() - started)


class Hall(AsyncExitStack):
    """The visitors of one measurement."""

    def __init__(self, server):
        super().__init__()
        self.server, self.teacher = server, Visitor(server.link)
        self.callback(self.teacher.close)
        self.tasks = []

    async def enter(self, views=FIRST_SCREEN, reads=True):
        """Everyone comes by the teacher's link, as a visitor of their own."""
        cookies = f"{self.teacher.cookies()['Cookie']}; nablab_visitor={secrets.token_hex(16)}"
        url = self.teacher.socket_url(secrets.token_hex(16))
        socket = await connect(url, additional_headers={"Cookie": cookies}, proxy=None, max_size=None)
        self.callback(socket.transport.abort)
        client = Client(socket)
        await client.watch(views)
        if reads:
            self.start(client.read())
        return client

    def start(self, work):
        self.tasks.append(asyncio.create_task(work))
        self.callback(self.tasks[-1].cancel)

    async def measure(self, label, clients, seconds):
        await asyncio.sleep(SETTLING_SECONDS)
        for client in clients:
            client.start_counting()
        before, started = self.usage()[0], time.perf_counter()
        await asyncio.sleep(seconds)
        (cpu, memory), took = self.usage(), time.perf_counter() - started
        for task in self.tasks:
            if task.done():
                task.result()
        rates = [client.pictures / took for client in clients]
        delays = [delay for client in clients for delay in client.delays]
        cells = [
            label,
            f"{np.median(rates):.0f} ({min(rates):.0f})",
            f"{min(client.step - client.first_step for client in clients) / took:.0f}",
            f"{1000 * np.quantile(delays, 0.95):.0f} ms" if delays else "",
            f"{np.mean([client.bytes for client in clients]) / took / 1000:.0f} kB/s",
            f"{(cpu - before) / took:.2f}",
            f"{1000 * (cpu - before) / took / sum(rates):.2f} ms",
            f"{memory / 1e6:.0f} MB",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)

    def usage(self):
        """The CPU seconds and the memory of the server and its workers."""
        processes = [psutil.Process(self.server.process.pid), *self.server.workers()]
        cpu = sum(sum(process.cpu_times()[:2]) for process in processes)
        return cpu, sum(process.memory_info().rss for process in processes)


async def trainers(hall, count, seconds, label=""):
    clients = [await hall.enter() for _ in range(count)]
    for client in clients:
        hall.start(client.keep_changing())
    await hall.measure(f"{count} trainers{label}", clients, seconds)


async def with_nuisances(hall, count, seconds):
    greedy = await hall.enter(views=['["readings",{}]'])
    await greedy.send("open", recipe=CNN)
    await greedy.send("set_speed", speed="max")
    deaf = await hall.enter(reads=False)
    deaf.socket.transport.pause_reading()
    await trainers(hall, count, seconds, ", a CNN at Max, one who never reads")
    assert greedy.step > 0


async def followers(hall, count, seconds):
    await (await hall.enter()).send("teach")
    clients = [await hall.enter() for _ in range(count)]
    await asyncio.gather(*(client.send("attend", follows=True) for client in clients))
    await hall.measure(f"{count} followers of one run", clients, seconds)


CASES = [(trainers, 30), (with_nuisances, 30), (trainers, 60), (trainers, 100), (followers, 300)]


async def measure(case, count, seconds):
    with tempfile.TemporaryDirectory() as store, Server(store, "--token", secrets.token_hex(16)) as server:
        async with Hall(server) as hall, asyncio.timeout(seconds + 120):
            await case(hall, count, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="how long each case is measured for")
    parser.add_argument("--case", type=int, choices=range(1, len(CASES) + 1), help="only this row of the table")
    arguments = parser.parse_args()
    columns = ["Visitors", "Frames/s: median (least)", "Steps/s, least", "95% of changes within"]
    columns += ["Each receives", "Cores used", "CPU a frame", "Memory"]
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for number, (case, count) in enumerate(CASES, 1):
        if arguments.case in (None, number):
            asyncio.run(measure(case, count, arguments.seconds))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
