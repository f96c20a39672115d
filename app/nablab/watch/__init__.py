"""Watching a user's own PyTorch or Keras training. See docs/watch.md.

A recorder runs in the script's process, and sends its measurements to a monitor in another process.
"""

import json
import os
import subprocess
import sys
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from nablab.watch.recorder.attaching import Attachment

MEMORY_MB = 256


class Watcher:
    """What `nablab.watch` returns."""

    latest_cell: ClassVar[int | None] = None

    def __init__(self, attachment: "Attachment") -> None:
        self._attachment = attachment
        self.url = attachment.invitation.page

    def log(self, **values: Any) -> None:
        """Chart some numbers at the present step."""
        if recorder := self._attachment.recorder:
            recorder.guarded(self._attachment.log)(values)

    def close(self) -> list[dict[str, Any]]:
        """Stop watching, and return the findings. Without this call, that happens when Python exits."""
        return self._attachment.close()


def watch(
    model: Any,
    optimizer: Any = None,
    *,
    browser: bool = True,
    report: str | os.PathLike[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    memory_mb: int = MEMORY_MB,
    pause_on_nan: bool = False,
) -> Watcher:
    """Watch the training of a PyTorch or Keras model from here on. Either argument may also be a list."""
    from nablab import notebook
    from nablab.watch.recorder.attaching import Attachment

    models, optimisers = (list(each) if isinstance(each, list | tuple) else [each] for each in (model, optimizer))
    kinds = [(sys.modules.get("torch.nn"), "Module"), (sys.modules.get("keras"), "Model")]
    for each in models:
        if not any(module and isinstance(each, getattr(module, name)) for module, name in kinds):
            raise TypeError(f"nablab.watch needs a torch.nn.Module or a keras.Model, and got {type(each).__name__}")
    # In a notebook, a call in another cell or in a cell that is run again starts a new training.
    cell, Watcher.latest_cell = Watcher.latest_cell, notebook.present_cell()
    if Attachment.present and cell != Watcher.latest_cell:
        Attachment.present.close()
    if not (attachment := Attachment.present):  # `nablab watch` has attached one already
        if (in_cell := browser and notebook.is_in_notebook()) and (words := notebook.lacking()):
            print(f"nablab: {words}", file=sys.stderr)
            in_cell = False
        files = {"report": report and os.fspath(report), "record": record and os.fspath(record)}
        attachment = start_monitor(
            {"browser": browser and not in_cell, "memory_mb": memory_mb, "pause_on_nan": pause_on_nan, **files}
        )
        if in_cell:
            notebook.show_watched(attachment.invitation.page)
    attachment.introduce(models, [each for each in optimisers if each is not None])
    return Watcher(attachment)


def start_monitor(options: dict[str, Any]) -> "Attachment":
    """The monitor prints one line, which is its invitation. Its input closes when the script is over."""
    from nablab.watch.messages import Invitation
    from nablab.watch.recorder.attaching import Attachment

    command = [sys.executable, "-P", "-m", "nablab.watch.monitor", json.dumps(options)]
    (theirs, lifeline), (reading, writing) = os.pipe(), os.pipe()
    monitor = subprocess.Popen(command, stdin=theirs, stdout=writing, start_new_session=True)
    monitor.returncode = 0  # nobody waits for it, and Python would warn of that
    os.close(theirs)
    os.close(writing)
    with os.fdopen(reading) as lines:
        answer = json.loads(lines.readline() or '{"error": "its monitor did not start"}')
    if "error" in answer:
        os.close(lifeline)
        raise ValueError(f"nablab.watch: {answer['error']}")
    return Attachment(Invitation(**answer), on_close=lambda: os.close(lifeline))
