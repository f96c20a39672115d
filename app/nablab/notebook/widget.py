"""The widget carries messages between its pages and what they show. `static/js/notebook` is its other end.

Only its small script is widget state. All else goes as messages, which a saved notebook does not keep.
"""

import gzip
import hashlib
from collections import defaultdict
from functools import cache, partial
from typing import Any

import anywidget
import IPython.display
import traitlets
from pydantic_core import to_json

from nablab.notebook.hearing import hear_at_once
from nablab.notebook.viewers import Shown, Viewer
from nablab.web.assets import PLOTLY, asset_folder, plotly_script, render_page
from nablab.web.routes.lessons import resources
from nablab_engine import InputError

MOST_VIEWERS = 8  # a page that is reloaded cannot say that it has gone, so the oldest is taken to have
LOWEST, HIGHEST = 200, 4000


@cache
def page_files() -> tuple[dict[str, int], bytes]:
    """Return the size of each file by its address, and all of them end to end, compressed."""
    static = asset_folder("static")
    paths = [path for path in sorted(static.rglob("*")) if path.suffix in (".js", ".css", ".svg", ".woff2")]
    files = {f"static/{path.relative_to(static).as_posix()}": path.read_bytes() for path in paths}
    files[PLOTLY] = plotly_script()
    return {name: len(content) for name, content in files.items()}, gzip.compress(
        b"".join(files.values()), 4, mtime=0
    )


class Page(anywidget.AnyWidget):
    _esm = (asset_folder("static") / "js/notebook/widget.js").read_text("utf-8")
    height = traitlets.Int().tag(sync=True)
    edition = traitlets.Unicode().tag(sync=True)  # a browser that has these files already does not ask for them

    def __init__(self, shown: Shown, height: int) -> None:
        super().__init__(height=height, edition=hashlib.sha256(page_files()[1]).hexdigest()[:16])
        self._shown = shown
        self._viewers: dict[str, Viewer] = {}
        self._uploads: defaultdict[str, list[bytes]] = defaultdict(list)
        self.on_msg(self._on_message)
        hear_at_once(self.model_id, self._handle_msg)

    def __repr__(self) -> str:
        return "nablab's live page: run this cell to see it"

    def _on_message(self, _: object, message: dict[str, Any], buffers: list[Any]) -> None:
        name = message["viewer"]
        try:
            self._handle(name, message, b"".join(buffers))
        except InputError as error:
            self._send_to(name, "refused" if "id" in message else "closed", id=message.get("id"), reason=str(error))

    def _handle(self, name: str, message: dict[str, Any], content: bytes) -> None:
        reply, viewer = partial(self._send_to, name, "reply", id=message.get("id")), self._viewers.get(name)
        match message["kind"]:
            case "page":
                reply(render_page().encode())
            case "files":
                reply(page_files()[1], sizes=page_files()[0])
            case "resource":
                reply(to_json(resources({})[message["name"]]))
            case "download":
                reply(self._shown.download(message["name"]))
            case "open":
                self._viewers[name] = self._shown.open(partial(self._send_to, name))
                for oldest in list(self._viewers)[:-MOST_VIEWERS]:
                    self._close_viewer(oldest)
                    self._send_to(
                        oldest, "closed", reason="this output is open in too many places; reload the notebook"
                    )
            case "close":
                self._close_viewer(name)
            case "text" if viewer:
                viewer.receive(message["text"])
            case "part" if viewer:
                self._uploads[name].append(content)
            case "file" if viewer:
                upload = b"".join(self._uploads.pop(name, []))
                viewer.receive_file(message["id"], message["name"], message["fields"], upload)

    def _close_viewer(self, name: str) -> None:
        self._uploads.pop(name, None)
        if viewer := self._viewers.pop(name, None):
            viewer.close()

    def _send_to(self, name: str, kind: str, content: bytes = b"", **fields: Any) -> None:
        self.send({"viewer": name, "kind": kind, **fields}, [content] if content else [])


def display(shown: Shown, height: int) -> None:
    if not (isinstance(height, int) and LOWEST <= height <= HIGHEST):
        raise InputError(f"height: should be from {LOWEST} to {HIGHEST:,} pixels; got {height!r:.60}")
    IPython.display.display(Page(shown, height))  # type: ignore[no-untyped-call]
