"""Attaching a recorder to this process. It starts to work only if the script imports a framework and trains."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

from nablab.watch.messages import INVITATION_VARIABLE, Invitation
from nablab.watch.recorder.intercepting import ImportListener, listen

if TYPE_CHECKING:
    from nablab.watch.recorder.recorder import Recorder

FRAMEWORKS = {"torch": "pytorch.listener", "keras": "keras.listener"}


def of_scalar(_: object, tag: str, scalar_value: Any, *others: Any, **options: Any) -> Mapping[str, Any]:
    return {tag: scalar_value}


def of_named(_: object, name: str, value: Any, *others: Any, **options: Any) -> Mapping[str, Any]:
    return {name: value}


def of_many(_: object, logs: Mapping[str, Any], *others: Any, **options: Any) -> Mapping[str, Any]:
    return logs


# By module: the class and the method that log values, and a function that reads the method's arguments.
LOGGERS: dict[str, tuple[str, str, Callable[..., Mapping[str, Any]]]] = {
    "torch.utils.tensorboard.writer": ("SummaryWriter", "add_scalar", of_scalar),
    "lightning.pytorch.core.module": ("LightningModule", "log", of_named),
    "pytorch_lightning.core.module": ("LightningModule", "log", of_named),
    "transformers.trainer": ("Trainer", "log", of_many),
}


class Attachment:
    """NumPy reads its settings as it is imported, and a script may set them first. So the recorder is made late."""

    present: ClassVar["Attachment | None"] = None

    def __init__(self, invitation: Invitation, on_close: Callable[[], None] = lambda: None) -> None:
        self.invitation, self._on_close, Attachment.present = invitation, on_close, self
        self._listeners: list[Any] = []
        self.recorder: Recorder | None = None
        self._imports = [ImportListener(name, self._on_framework) for name in FRAMEWORKS]
        self._imports += [ImportListener(name, self._on_logger) for name in LOGGERS]

    def introduce(self, models: list[Any], optimisers: list[Any]) -> None:
        """Tell the listeners of things that were made before they began to listen."""
        for listener in self._listeners:
            listener.introduce(models, optimisers)

    def close(self) -> list[dict[str, Any]]:
        findings = self.recorder.end() if self.recorder else []
        while self.recorder and self.recorder.undos:
            self.recorder.undos.pop()()
        if Attachment.present is self:
            Attachment.present = None
            sys.meta_path[:] = [finder for finder in sys.meta_path if finder not in self._imports]
            self._on_close()
        return findings

    def log(self, values: Mapping[str, Any]) -> None:
        """Keep those values that are single numbers."""
        for name, value in values.items() if self.recorder else ():
            assert self.recorder
            if isinstance(value, Real):
                self.recorder.log(str(name)[:60], float(value))
            elif getattr(value, "shape", None) in ((), (1,)):
                self.recorder.log(str(name)[:60], value.detach().clone() if hasattr(value, "detach") else value)

    def _on_framework(self, module: Any) -> None:
        with suppress(Exception):  # the monitor will say that it saw no training
            if not self.recorder:
                self.recorder = import_module(f"{__package__}.recorder").Recorder(self.invitation)
                if hasattr(os, "register_at_fork"):
                    os.register_at_fork(after_in_child=self.recorder.on_fork)
            framework = import_module(f"{__package__}.{FRAMEWORKS[module.__name__]}")
            self._listeners.append(framework.Listener(self.recorder))

    def _on_logger(self, module: Any) -> None:
        owner, method, read = LOGGERS[module.__name__]
        if self.recorder:
            with suppress(AttributeError):
                heard = self.recorder.guarded(lambda *given, **options: self.log(read(*given, **options)))
                self.recorder.undos.append(listen(getattr(module, owner), method, before=heard))


def attach_to_script() -> None:
    """Attach to the monitor of `nablab watch`, if that has started this process."""
    if invitation := os.environ.get(INVITATION_VARIABLE):
        Attachment(Invitation(**json.loads(invitation)))
