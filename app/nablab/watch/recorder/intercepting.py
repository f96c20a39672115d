"""Listening to a library's calls, in a way that the script cannot notice."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, update_wrapper
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

# Python's warnings skip a frame whose file name has these words. So a warning still names the script's own line.
HIDDEN_FILE = "<nablab, hidden like importlib._bootstrap>"
LIBRARIES = ("site-packages", "dist-packages", HIDDEN_FILE, str(Path(__file__).parent), "<frozen")
Undo = Callable[[], None]


def replace(owner: Any, name: str, wrapper: Any) -> Undo:
    """Put a wrapper in the place of a function."""
    original = getattr(owner, name)
    wrapper.__code__ = wrapper.__code__.replace(co_filename=HIDDEN_FILE)
    update_wrapper(wrapper, original)
    wrapper.__prepare_scriptable__ = lambda: original  # TorchScript compiles this instead
    setattr(owner, name, wrapper)

    def undo() -> None:
        if getattr(owner, name) is wrapper:
            setattr(owner, name, original)

    return undo


def hide_frame(error: BaseException) -> None:
    """Take the wrapper out of a traceback. The wrapper must then raise it again with a bare `raise`."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def listen(
    owner: Any,
    name: str,
    before: Callable[..., None] | None = None,
    after: Callable[..., None] | None = None,
    is_deaf: Callable[[], bool] = bool,
) -> Undo:
    """`before` gets a call's arguments. `after` gets its result, which is None if it raised, and the arguments."""
    original = getattr(owner, name)

    def wrapper(*arguments: Any, **options: Any) -> Any:
        is_heard, result = not is_deaf(), None
        try:
            if is_heard and before:
                before(*arguments, **options)
            result = original(*arguments, **options)
        except BaseException as error:
            hide_frame(error)
            raise
        finally:
            if is_heard and after:
                after(result, *arguments, **options)
        return result

    return replace(owner, name, wrapper)


class ImportListener:
    """Calls a function once the script has imported a module. It never imports that module itself."""

    def __init__(self, name: str, on_import: Callable[[ModuleType], None]) -> None:
        self._name, self._on_import, self._is_searching = name, on_import, False
        if name in sys.modules:
            on_import(sys.modules[name])
        else:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name != self._name or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = find_spec(name)
        finally:
            self._is_searching = False
        if spec and spec.loader:
            loader: Any = spec.loader
            execute = loader.exec_module

            def exec_module(module: ModuleType) -> None:
                del loader.exec_module
                execute(module)
                self._on_import(module)

            loader.exec_module = exec_module
        return spec


@cache
def script_name(file: str) -> str:
    """Return the name of one of the user's own files, and nothing for a library's."""
    return "" if any(part in file for part in LIBRARIES) else Path(file).name


def script_frames() -> Iterator[FrameType]:
    """Yield the calls in progress that are in the user's own files, with the innermost first."""
    frame = sys._getframe().f_back
    while frame:
        if script_name(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def script_line() -> str:
    """Return the user's line that is running now, such as train.py:12."""
    frame = next(script_frames(), None)
    return f"{script_name(frame.f_code.co_filename)}:{frame.f_lineno}" if frame else ""
