"""How many visitors one server carries: real sockets on loopback, real frames, and a change every few seconds.

The visitors run in this one process, on the same cores as the server.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import secrets
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import numpy as np
import psutil
from websockets.asyncio.client import connect

from benchmarks.tables import print_header, print_row
from tests.heavy_runs import HEAVIEST, VIEWS
from tests.servers import Server, eventually
from tests.sockets import ACK, FIRST_SCREEN, Visitor, headers_of

SETTLING_SECONDS = 4
CHANGE_SECONDS = 2
CNN = {"data": {"name": "fashion"}, "model": {"conv": [16, 32], "hidden": [64]}}
SWEEP = {"vary": [["train.lr", "0.001,0.003,0.01"]], "seeds": 5, "steps": 100_000}
PASSERS_BY, AT_ONCE = 1000, 50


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

    async def enter(self, views=FIRST_SCREEN, reads=True, visitor=None):
        """Everyone comes by the teacher's link, and as a new visitor unless one is named."""
        cookies = f"{self.teacher.cookies()['Cookie']}; nablab_visitor={visitor or secrets.token_hex(16)}"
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
        before, started = usage(self.server)[0], time.perf_counter()
        await asyncio.sleep(seconds)
        (cpu, memory), took = usage(self.server), time.perf_counter() - started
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
        print_row(*cells)


def usage(server):
    """The CPU seconds and the memory of a server and its workers."""
    processes = [psutil.Process(server.process.pid), *server.workers()]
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


async def with_a_hog(hall, count, seconds):
    hog = secrets.token_hex(16)
    for _ in range(20):
        tab = await hall.enter(visitor=hog)
        await tab.send("set_speed", speed="max")
    hall.start(tab.send("job", name="sweep", fields=SWEEP))
    await trainers(hall, count, seconds, ", one with 20 tabs at Max and a sweep")


def table(seed, rows=2000, columns=12):
    """An ordinary upload, and a different one for each visitor."""
    x = np.random.default_rng(seed).standard_normal((rows, columns)).round(3)
    header = ",".join([*(f"column {number}" for number in range(columns)), "label"])
    return "\n".join([header, *(",".join([*map(str, row), "ab"[int(row[0] * row[1] > 0)]]) for row in x)])


async def on_uploads(hall, count, seconds):
    """The heavy visitor plays at Max with every view open, under a quota that is raised to let the run in."""
    heavy = await hall.enter(views=[])
    opening = asyncio.create_task(heavy.send("open", recipe=HEAVIEST, step=1))
    clients = []
    for number in range(count):
        with Visitor(hall.server.link) as visitor:
            data = await asyncio.to_thread(visitor.upload, table(number))
            clients.append(await hall.enter(visitor=visitor.http.cookies["nablab_visitor"]))
        await clients[-1].send("open", recipe={"data": data}, step=1)
    await opening
    await heavy.watch(sorted(VIEWS))
    await heavy.send("set_speed", speed="max")
    for client in (heavy, *clients):
        await client.send("play")
    for client in clients:
        hall.start(client.keep_changing())
    await hall.measure(f"{count} trainers on uploads, one on the heaviest network", clients, seconds)


async def followers(hall, count, seconds):
    await (await hall.enter()).send("teach")
    clients = [await hall.enter() for _ in range(count)]
    await asyncio.gather(*(client.send("attend", follows=True) for client in clients))
    await hall.measure(f"{count} followers of one run", clients, seconds)


CASES = [(trainers, 30), (with_nuisances, 30), (with_a_hog, 30), (trainers, 60), (trainers, 100), (followers, 300)]
CASES += [(on_uploads, 30)]


async def measure(case, count, seconds):
    options = ["--token", secrets.token_hex(16), *(["--memory-mb", "1000"] if case is on_uploads else [])]
    with tempfile.TemporaryDirectory() as store, Server(store, *options) as server:
        async with Hall(server) as hall, asyncio.timeout(seconds + 120):
            await case(hall, count, seconds)


async def come_and_go():
    """Everyone trains a step or more and changes a setting; one in a hundred opens images, and so a worker."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--token", secrets.token_hex(16), "--idle-seconds", "2"]
        with Server(Path(folder, "store"), *options, env=os.environ | {"TMPDIR": folder}) as server:

            async def report(label):
                await asyncio.sleep(SETTLING_SECONDS)
                files = sum(path.is_file() for path in Path(folder).rglob("*"))
                counts = [1 + len(server.workers()), files, psutil.Process(server.process.pid).num_fds()]
                print_row(label, f"{usage(server)[1] / 1e6:.0f} MB", *map(str, counts))

            async def visit(hall, number):
                client = await hall.enter()
                await client.send("step_once")
                await client.send("set", values={"train.lr": 0.1} if number % 100 else {"data.name": "digits"})

            print_header("When", "Memory", "Processes", "Files", "Open descriptors")
            await report("Before any visitor")
            for start in range(0, PASSERS_BY, AT_ONCE):
                async with Hall(server) as hall, asyncio.timeout(120):
                    await asyncio.gather(*(visit(hall, start + number) for number in range(AT_ONCE)))
            eventually(lambda: server.health()["benches"] == 0)
            await asyncio.sleep(SETTLING_SECONDS)
            await report(f"After {PASSERS_BY:,} have come and gone")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="how long each case is measured for")
    parser.add_argument("--case", type=int, choices=range(1, len(CASES) + 2), help="only this one")
    arguments = parser.parse_args()
    columns = ["Visitors", "Frames/s: median (least)", "Steps/s, least", "95% of changes within"]
    print_header(*columns, "Each receives", "Cores used", "CPU a frame", "Memory")
    for number, (case, count) in enumerate(CASES, 1):
        if arguments.case in (None, number):
            asyncio.run(measure(case, count, arguments.seconds))
    if arguments.case in (None, len(CASES) + 1):
        asyncio.run(come_and_go())


if __name__ == "__main__":
    main()
