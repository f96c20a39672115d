"""A real server in its own process, for tests and benchmarks."""

import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil

TOKEN = "the-teachers-token"


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, store, *options, port=0, command=(sys.executable, "-m", "nablab"), **how):
        self.store, self.options = Path(store), options
        self.errors = tempfile.TemporaryFile("a+")  # noqa: SIM115 (closed in __exit__)
        words = [*command, "serve", "--no-browser", "--port", str(port), "--store", str(store), *options]
        self.process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=self.errors, text=True, **how)
        found = re.search(r"https?://\S+", self.process.stdout.readline())
        assert found, self.log()
        self.link = found.group()
        self.port = port or urlsplit(self.link).port
        self.url = f"http://127.0.0.1:{self.port}/"
        self.health()

    def students_link(self):
        """The second line that a class's server prints."""
        return re.search(r"http\S+", self.process.stdout.readline()).group()

    def health(self):
        return httpx.get(f"{self.url}health", timeout=60, trust_env=False).raise_for_status().json()

    def log(self):
        self.errors.seek(0)
        return self.errors.read()

    def workers(self):
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                found += [child] * ("spawn_main" in " ".join(child.cmdline()))
        return found

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restarted(self):
        """A new server on the same port and store."""
        return Server(self.store, *self.options, port=self.port)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(90)
        finally:
            self.kill()
            self.process.stdout.close()
            self.errors.close()
