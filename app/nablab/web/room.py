"""A room holds the run that students follow, the lesson that they were sent, their predictions and the wall."""

import hashlib
from collections import Counter
from typing import Annotated, Literal, TypedDict

from pydantic import Field, StringConstraints

from nablab.hosting.session import Session
from nablab.hosting.viewer import Viewer
from nablab.protocol.values import LessonFields
from nablab.protocol.wire import pack
from nablab.workspace.sharing import PRIVATE, Sketch, fork_shared_run, is_withheld, share_run
from nablab_engine import InputError
from nablab_engine.schema import Checked

MOST_CHOICES = 5
MOST_PREDICTIONS = 10_000
WallName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=30)]


class SentLesson(Checked):
    id: str = Field(max_length=40)  # it changes each time that a lesson is sent
    name: str = Field(max_length=200)
    lesson: LessonFields  # each student's workspace checks it
    is_closed: bool = False  # the teacher has run it, so the class has seen the result


class Teach(Checked):
    """These are the choices of the teacher's leading tab. It sends them again to a server that has restarted."""

    assignment: SentLesson | None = None
    shared_upload: str | None = Field(default=None, max_length=64)  # the digest of the one file that is shared

    @property
    def assignment_id(self) -> str | None:
        return self.assignment.id if self.assignment else None


class Prediction(Checked):
    assignment: str = Field(max_length=40)
    choice: int | None = Field(ge=0, lt=MOST_CHOICES)  # none if the student ran the lesson without choosing
    is_final: bool = False  # the student has run the lesson


class Attend(Checked):
    """These are the choices of a student's tab."""

    follows: bool = False
    wall_name: WallName | None = None
    prediction: Prediction | None = None


class RoomNews(TypedDict):
    server: str | None
    is_teacher: bool
    leads: bool  # this tab's run is the one that students see
    following: bool
    teachers_run: Literal["open", "private", "absent"]
    assignment: SentLesson | None


class WallTile(TypedDict):
    id: str
    name: str
    sketch: Sketch


class Overview(TypedDict):
    students: int
    following: int
    tally: list[int]  # the votes for each choice
    wall: list[WallTile]


class Room:
    def __init__(self, server: str | None) -> None:
        self._server = server
        self.members: dict[Viewer, Attend] = {}
        self._leader: Viewer | None = None
        self._teaching = Teach()
        self._predictions: dict[str, Prediction] = {}  # by visitor, so a vote stays when its page leaves

    @property
    def _public_session(self) -> Session | None:
        """This is the teacher's session, if students may see it."""
        session = self._leader.own if self._leader else None
        return session if session and not is_withheld(session.cache.upload, self._teaching.shared_upload) else None

    def join(self, viewer: Viewer) -> None:
        self.members[viewer] = Attend()
        self._update(viewer)

    def leave(self, viewer: Viewer) -> None:
        del self.members[viewer]
        if viewer is self._leader:
            self._leader = None
            self._update_all()

    def teach(self, viewer: Viewer, teaching: Teach) -> None:
        """Make this tab's run the one that students follow."""
        require_teacher(viewer.is_teacher)
        before, self._leader, self._teaching = self._teaching, viewer, teaching
        if teaching.assignment_id != before.assignment_id:
            self._predictions = {}
            # After a restart, students may be back before their teacher is.
            for other, choices in self.members.items():
                self._count(other, choices.prediction)
        viewer.own.on_upload_change = self._update_all
        self._update_all()

    def attend(self, viewer: Viewer, choices: Attend) -> None:
        self.members[viewer] = choices
        if viewer.stream.wall_name != choices.wall_name:
            viewer.stream.wall_name = choices.wall_name
            viewer.own.wake()
        self._count(viewer, choices.prediction)
        self._update(viewer)

    async def fork(self, viewer: Viewer) -> None:
        if not self._leader:
            raise InputError("the teacher is not here, so there is no run to fork")
        if not (session := self._public_session):
            raise InputError(PRIVATE)
        await viewer.own.call(fork_shared_run, await session.call(share_run, self._teaching.shared_upload))

    def overview(self, viewer: Viewer) -> Overview:
        require_teacher(viewer.is_teacher)
        students = [other for other in self.members if not other.is_teacher]
        # A student has one tile, however many tabs they show.
        tiles = {
            other.own.visitor: WallTile(id=tile_id(other.own.visitor.key), name=name, sketch=sketch)
            for other in students
            if (name := other.stream.wall_name) and (sketch := other.own.cache.sketch)
        }
        tally = Counter(prediction.choice for prediction in self._predictions.values())
        return {
            "students": len({other.own.visitor for other in students}),
            "following": len({other.own.visitor for other in students if other.stream.is_following}),
            "tally": [tally[choice] for choice in range(MOST_CHOICES)],
            "wall": list(tiles.values()),
        }

    def _update_all(self) -> None:
        for viewer in self.members:
            self._update(viewer)

    def _update(self, viewer: Viewer) -> None:
        """Show a page the right session, and tell it the state of the room."""
        public, teaching = self._public_session, self._teaching
        session = public if public and self.members[viewer].follows else viewer.own
        news = RoomNews(
            server=self._server,
            is_teacher=viewer.is_teacher,
            leads=viewer is self._leader,
            following=session is not viewer.own,
            teachers_run="open" if public else "private" if self._leader else "absent",
            assignment=teaching.assignment,
        )
        viewer.show(session, teaching.shared_upload, pack("room", **news))

    def _count(self, viewer: Viewer, prediction: Prediction | None) -> None:
        """Each visitor has one vote, and may change it until they or the teacher run the lesson.

        A vote that is new here is always taken, since pages send their votes again to a server that has restarted.
        """
        assignment, voter = self._teaching.assignment, viewer.own.visitor.key
        if not (prediction and assignment and prediction.assignment == assignment.id):
            return
        cast = self._predictions.get(voter)
        is_barred = (cast.is_final or assignment.is_closed) if cast else len(self._predictions) >= MOST_PREDICTIONS
        if not is_barred:
            self._predictions[voter] = prediction


def require_teacher(is_teacher: bool) -> None:
    if not is_teacher:
        raise InputError("only the teacher can do that")


def tile_id(visitor_key: str) -> str:
    """It stays the same after a restart, and does not give the visitor's cookie away."""
    return hashlib.sha256(f"wall {visitor_key}".encode()).hexdigest()[:16]
