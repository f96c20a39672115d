"""A real server in its own process, for tests and benchmarks."""

import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil


class Server:
    def __init__(self, store, *options, port=0, command=(sys.executable, "-m", "nablab"), cwd=None):
        self.store, self.options = Path(store), options
        self.errors = tempfile.TemporaryFile("w+")  # noqa: SIM115 (closed in __exit__)
        words = [*command, "serve", "--no-browser", "--port", str(port), "--store", str(store), *options]
        self.process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=self.errors, text=True, cwd=cwd)
        found = re.search(r"http://\S+", self.process.stdout.readline())
        assert found, self.log()
        self.link = found.group()
        self.port = urlsplit(self.link).port
        self.url = f"http://127.0.0.1:{self.port}/"
        httpx.get(f"{self.url}health", timeout=60, trust_env=False).raise_for_status()

    def log(self):
        self.errors.seek(0)
        return self.errors.read()

    def workers(self):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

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
            self.process.wait(20)
        finally:
            self.kill()
            self.process.stdout.close()
            self.errors.close()
