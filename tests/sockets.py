"""A visitor who speaks the page's protocol without a browser, for tests and benchmarks."""

import io
import itertools
import json
import secrets
import struct
from urllib.parse import urlsplit

import httpx
import numpy as np
from websockets.sync.client import connect

from nablab.workspace.frames import PENDING
from nablab_engine import Run, load

PATIENCE = 90
ACK = '{"type":"ack"}'
BOUNDARY = '["boundary",{"axes":null,"neuron":null}]'
TABLE = "height,secret_weight,kind\n" + "".join(f"{row},{row * 7 % 31},{'ab'[row % 2]}\n" for row in range(60))
NOT_REMEMBERED = ("differences", "comparable", "charted", "flags", "stretches")
FIRST_SCREEN = [BOUNDARY, '["points",{"axes":null}]', '["readings",{}]']


class Refused(Exception):
    def __init__(self, answer):
        super().__init__(answer["error"])
        self.cause = answer["cause"]


def headers_of(frame):
    """Each part's JSON header, unparsed, and its arrays' bytes."""
    start = 0
    while start < len(frame):
        header, body = struct.unpack_from("<II", frame, start)
        start += 8 + header + body
        yield frame[start - body - header : start - body], frame[start - body : start]


def parts_of(frame):
    for header, body in headers_of(frame):

        def array(value, body=body):
            if "$array" not in value:
                return value
            count = int(np.prod(value["shape"]))
            return np.frombuffer(body, value["$array"], count, value["offset"]).reshape(value["shape"])

        yield json.loads(header, object_hook=array)


class Visitor:
    """One browser: it opens a link and keeps the cookies."""

    def __init__(self, link, **options):
        self.http = httpx.Client(follow_redirects=True, trust_env=False, timeout=PATIENCE, **options)
        self.tls = options.get("verify")
        self.landing = self.http.get(link)
        self.http.base_url = self.landing.url.copy_with(query=None)
        self.pages = []

    def cookies(self):
        return {"Cookie": self.http.build_request("GET", "socket").headers.get("cookie", "")}

    def socket_url(self, workspace):
        return f"{self.http.base_url}socket?workspace={workspace}".replace("http", "ws", 1)

    def page(self, workspace=None, **options):
        self.pages.append(Page(self, workspace or secrets.token_hex(16), **options))
        return self.pages[-1]

    def upload(self, table):
        """The data settings that name an uploaded table."""
        data = self.http.post("uploads/file", content=table).raise_for_status().json()
        report = self.http.post("uploads/reading", json=data).raise_for_status().json()
        return data | report["settings"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        for page in self.pages:
            page.close()
        self.http.close()


class Page:
    """One tab. It reads only while it waits for something."""

    def __init__(self, visitor, workspace, views=FIRST_SCREEN, restore_point=None, **options):
        self.visitor, self.workspace, self._ids = visitor, workspace, itertools.count(1)
        self.outline = self.clock = self.room = None
        self.logs, self.archive, self.received = {}, [], 0
        self.views, self.answers, self.notices, self.frames = {}, {}, [], 0
        self.socket = connect(
            visitor.socket_url(workspace),
            additional_headers=visitor.cookies(),
            proxy=None,
            ssl=visitor.tls,
            max_size=None,
            open_timeout=PATIENCE,
            close_timeout=0.1,
            **options,
        ).__enter__()
        self.restoring = restore_point and self.post("restore", **restore_point)
        if views is not None:
            self.watch(views)

    def watch(self, views, visible=True):
        self.socket.send(json.dumps({"type": "watch", "views": views, "visible": visible}))

    def post(self, kind, /, **fields):
        number = next(self._ids)
        self.socket.send(json.dumps({"type": kind, "id": number, **fields}))
        return number

    def answer(self, number):
        self.until(lambda: number in self.answers)
        answer = self.answers.pop(number)
        if "error" in answer:
            raise Refused(answer)
        return answer["result"]

    def send(self, kind, /, **fields):
        return self.answer(self.post(kind, **fields))

    def until(self, condition):
        while not (found := condition()):
            self.read()
        return found

    def read(self):
        frame = self.socket.recv(PATIENCE)
        for part in sorted(parts_of(frame), key=lambda part: part["kind"] != "logs"):
            match part:
                case {"kind": "logs"}:
                    self.logs, self.archive = self.logs | part["logs"], part.get("archive", self.archive)
                case {
                    "kind": "outline",
                    "runs": runs,
                    "active": active,
                }:  # as static/js/core/frames.js completes it
                    runs = [run | self.logs[str(run["id"])] for run in runs]
                    self.outline = part | {"runs": runs, "flags": self.logs[str(active)]["flags"]}
                case {"kind": "clock" | "room"}:
                    setattr(self, part["kind"], part)
                case {"kind": "view"}:
                    self.views[part["key"]] = part
                case {"kind": "answer", "id": None, "error": words}:
                    self.notices.append(words)
                case {"kind": "answer"}:
                    self.answers[part["id"]] = part
        self.frames += 1
        self.received += len(frame)
        self.socket.send(ACK)

    @property
    def step(self):
        return self.clock["step"] if self.clock else -1

    def open(self, recipe, step=1):
        """Put a recipe on screen, paused at a step."""
        self.send("open", recipe=recipe, step=step)
        self.send("arrive")

    def go_to(self, step):
        self.send("seek", step=step)
        self.send("arrive")

    def view(self, key):
        """A fresh look through one more view."""
        self.views.pop(key, None)
        self.watch([])
        self.watch([key])
        return self.until(lambda: self.finished(key))

    def finished(self, key):
        """The latest of a view, unless it is still being worked out."""
        part = self.views.get(key)
        return part if part and part.get("error") != PENDING else None

    def picture_at(self, step):
        self.until(lambda: self.views.get(BOUNDARY, {}).get("data", {}).get("step") == step)
        return self.views[BOUNDARY]["data"]["levels"]

    def saved(self):
        """The run on screen, as Save gives it."""
        response = self.visitor.http.post("downloads/run", params={"workspace": self.workspace})
        assert response.is_success, response.text
        return load(io.BytesIO(response.content))

    def restore_point(self):
        """As static/js/core/resume.js makes it."""
        runs = [
            {key: value for key, value in run.items() if key not in NOT_REMEMBERED}
            | {key: self.clock["places"][str(run["id"])][key] for key in ("step", "furthest")}
            for run in self.outline["runs"]
        ]
        return {"runs": runs, "shelf": self.archive, "active": self.outline["active"]} | {
            key: self.clock[key] for key in ("playing", "speed", "until")
        }

    def reopened(self):
        """The page's next connection, which starts with its restore point."""
        self.close()
        return self.visitor.page(self.workspace, restore_point=self.restore_point())

    def close(self):
        self.socket.close()


def assert_undisturbed(page, recipe, step):
    """The page's run, taken to a step, has the bits of one that never met a server."""
    page.go_to(step)
    ours, theirs = page.saved(), Run(recipe).seek(step)
    assert ours.step == step
    assert ours.state.weights.tobytes() == theirs.state.weights.tobytes()
    losses = [run.history["validation_loss"].until(step).values.tobytes() for run in (ours, theirs)]
    assert losses[0] == losses[1]


def through_loopback(link):
    """A server that listens everywhere is still reached only through loopback."""
    parts = urlsplit(link)
    return parts._replace(netloc=f"127.0.0.1:{parts.port}").geturl()
