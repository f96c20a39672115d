"""Grading a drill's repair, by training it."""

from nablab.lessons.drills import Grade, drill_numbered, grade
from nablab.workspace.commands.drills import DrillNumber
from nablab.workspace.jobs import Job, Report, take_snapshot
from nablab.workspace.procedures import Place, Procedure, call
from nablab.workspace.workspace import Snapshot


class GradeDrill(Job):
    number: DrillNumber

    def procedure(self, report: Report[None]) -> Procedure[Grade]:
        snapshot = yield from take_snapshot()
        return (yield from call(Place.BACKGROUND, grade_snapshot, self.number, snapshot))


def grade_snapshot(number: int, snapshot: Snapshot) -> Grade:
    return grade(drill_numbered(number), snapshot.open())
