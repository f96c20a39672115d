"""Grading a drill's repair, by training it."""

from nablab.hosting.jobs import Context, Job
from nablab.lessons.drills import Grade, drill_numbered, grade
from nablab.workspace.commands.teaching import DrillNumber
from nablab.workspace.workspace import Snapshot


class GradeDrill(Job):
    number: DrillNumber

    async def run(self, context: Context) -> Grade:
        return await context.workers.in_background(grade_snapshot, self.number, await context.snapshot())


def grade_snapshot(number: int, snapshot: Snapshot) -> Grade:
    return grade(drill_numbered(number), snapshot.open())
