"""The monitor takes a recorder's news, prints the findings, and serves the page until it is closed."""

import asyncio
import json
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from nablab.watch.messages import News
from nablab.watch.monitor.diagnosis import wants_trials
from nablab.watch.monitor.page import Pages
from nablab.watch.monitor.recording import recording_of, report_of
from nablab.watch.monitor.sockets import Options, Sockets
from nablab.watch.monitor.training import WatchedTraining
from nablab.web.keys import same
from nablab_engine import InputError
from nablab_engine.doctor import Finding
from nablab_engine.files import writing

NEWS = TypeAdapter(News)
LONGEST_LINE = 200_000_000
RELOAD_SECONDS, BROWSER_SECONDS = 2, 15  # how long a page may take to come back, and to open for the first time
NO_TRAINING = "No training step was seen. nablab follows backward() in PyTorch, and fit() in Keras."


class Monitor:
    def __init__(self, training: WatchedTraining, sockets: Sockets, options: Options) -> None:
        self._training, self._sockets, self._options = training, sockets, options
        self._pages = Pages(training, sockets, self._on_pages_changed)
        self._writer: asyncio.StreamWriter | None = None
        self._said: set[str] = set()
        self._needed_until, self._has_concluded = 0.0, False

    def run(self, wait: Callable[[], object], is_over: Callable[[], bool], stays: bool = False) -> None:
        """`wait` returns when the script ends. After that, an open page is served until `is_over`."""
        asyncio.run(self._run(wait, is_over, stays))

    async def _run(self, wait: Callable[[], object], is_over: Callable[[], bool], stays: bool) -> None:
        listener = await asyncio.start_server(self._on_recorder, sock=self._sockets.recorder, limit=LONGEST_LINE)
        async with self._pages.served():
            self._say(f"the page is at {self._sockets.invitation.page}")
            if self._options.browser:
                self._needed_until = time.monotonic() + BROWSER_SECONDS
                threading.Thread(target=self._open_browser, daemon=True).start()
            await asyncio.to_thread(wait)
            for _ in range(20):  # the last news may still be on its way
                if self._writer or not self._training.step:
                    await asyncio.sleep(0.01)
            listener.close()
            self._conclude()
            while not is_over() and (stays or self._pages.count or time.monotonic() < self._needed_until):
                self._say("the page stays open until you close it, or press Ctrl-C" if self._pages.count else "")
                await asyncio.sleep(0.1)

    def _open_browser(self) -> None:
        if not webbrowser.open(self._sockets.invitation.page):
            self._needed_until = 0.0

    async def _on_recorder(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One process reports at a time. Another that trains meanwhile finds its link closed, and trains on."""
        try:
            with suppress(ConnectionError, asyncio.CancelledError):
                secret = (await reader.read(len(self._sockets.invitation.secret) + 1)).decode("latin-1").strip()
                if same(secret, self._sockets.invitation.secret) and not self._writer:
                    self._writer, self._has_concluded = writer, False
                    self._training.connect(self._order)
                    self._on_pages_changed()
                    while (line := await reader.readline()).endswith(b"\n"):
                        self._on_news(NEWS.validate_python(json.loads(line)))
        finally:
            if self._writer is writer:
                self._writer = None
                self._training.end()
            writer.close()

    def _on_news(self, news: News) -> None:
        training, before = self._training, self._training.news.clues
        training.take(news)
        if news.question:
            training.end()
            self._order("answer", wants_trials(training) if news.question == "ending" else self._conclude())
        elif {clue.kind for clue in news.clues if clue.is_certain} - {clue.kind for clue in before}:
            # Other findings wait for the end, when their cures have been tried.
            certain = {clue.kind for clue in news.clues if clue.is_certain}
            self._say_findings([finding for finding in training.findings if finding.kind in certain])

    def _order(self, order: str, value: Any = None) -> None:
        if self._writer:
            self._writer.write(json.dumps({"order": order, "value": value}).encode() + b"\n")

    def _on_pages_changed(self) -> None:
        self._order("plane", bool(self._pages.count))
        if self._pages.has_opened:
            self._needed_until = time.monotonic() + RELOAD_SECONDS
            asyncio.get_running_loop().call_later(RELOAD_SECONDS, self._go_on_if_closed)

    def _go_on_if_closed(self) -> None:
        """A page that was closed must not leave the training paused."""
        if not self._pages.count:
            self._order("pause", False)

    def _conclude(self) -> list[dict[str, Any]]:
        """Print the findings, and write the files that were asked for."""
        training = self._training
        training.end()
        report = report_of(training)
        if not self._has_concluded:
            self._has_concluded, findings = True, training.findings
            self._say_findings(findings)
            for note in training.news.notes:
                self._say(note)
            found = f"the likeliest cause is {findings[0].kind}" if findings else "no fault was found"
            self._say(f"{found}, in {training.step:,} steps" if training.step or findings else NO_TRAINING)
            try:
                if self._options.report:
                    with writing(self._options.report) as file:
                        file.write(json.dumps(report, indent=2, allow_nan=False).encode())
                if self._options.record:
                    with writing(self._options.record) as file:
                        file.write(recording_of(training))
            except InputError as error:
                self._say(str(error))
        return report["findings"]

    def _say_findings(self, findings: list[Finding]) -> None:
        for finding in findings:
            self._say(f"{finding.kind}: {finding.message}")

    def _say(self, words: str) -> None:
        """Print each thing once, to standard error. A name from a recording may hold a terminal's control codes."""
        if words and words not in self._said:
            self._said.add(words)
            with suppress(OSError):
                print("nablab:", "".join(c if c.isprintable() else "?" for c in words), file=sys.stderr, flush=True)
