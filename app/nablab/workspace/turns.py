"""What goes into a turn and what comes out. Both are plain data, so that they can pass between processes."""

from dataclasses import dataclass, field
from typing import Any

from nablab.protocol.parts import Reply
from nablab.workspace.recovery import RestorePoint
from nablab.workspace.sharing import Sketch

Answers = dict[int, Reply]  # by ticket
SLICE_SECONDS = 0.022


@dataclass(frozen=True)
class TurnRequest:
    commands: dict[int, dict[str, Any]]  # by ticket, oldest first
    seconds: float  # how long to train
    views: set[str]
    follower_views: set[str]  # only followers want these
    is_watched: bool  # the run of a hidden tab does not train
    wants_views: bool  # some page is ready for a frame
    wants_whole_curves: bool
    wants_sketch: bool  # the run is on a room's wall


@dataclass
class TurnResult:
    answers: Answers
    restore_point: RestorePoint | None = None
    clock: bytes = b""
    is_busy: bool = False  # work on a run is suspended, so only the answers and the pace are new
    warning: str | None = None
    wait: float | None = None  # the seconds until the next turn; with None, it waits for a message
    is_paced: bool = False  # the run waits for steps to fall due, so a longer wait loses no step
    outline: bytes | None = None
    # These two come with each new outline.
    upload: str | None = None  # the digest of the uploaded file that the run on screen uses
    uses_uploads: bool = False  # some run uses an uploaded file
    curves: bytes | None = None
    has_whole_curves: bool = False
    views: dict[str, bytes | None] | None = None  # a turn that draws lists every view, with None if it is unchanged
    viewed_uploads: dict[str, str] = field(default_factory=dict)
    sketch: Sketch | None = None

    def ask_for_another_turn(self) -> None:
        self.wait, self.is_paced = 0.0, False
