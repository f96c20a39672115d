"""The page's report. It comes back with its charts as figures, and the page draws them."""

from functools import partial
from typing import TYPE_CHECKING

from nablab.protocol.report import ReportOptions
from nablab.workspace.jobs import Job, Report
from nablab.workspace.jobs.doctoring import examine
from nablab.workspace.procedures import Place, Procedure, call
from nablab.workspace.titles import titles
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError

if TYPE_CHECKING:  # most visits never need the report's templates and charts, so they are imported on use
    from nablab.report.blocks import Table


class WriteReport(Job, ReportOptions):
    def procedure(self, report: Report[None]) -> Procedure[str]:
        from nablab.report import report_html

        compared = yield from call(Place.WORKSPACE, compared_runs)
        doctor = yield from call(Place.WORKSPACE, has_doctor)
        return (yield from examine(partial(report_html, self, compared, doctor=doctor)))[0]


def has_doctor(workspace: Workspace) -> bool:
    """An assignment may silence the doctor, whose findings would give its answer away."""
    rules = workspace.active.rules
    return not rules or rules.doctor


def compared_runs(workspace: Workspace) -> "Table | None":
    from nablab.report.results import comparison

    if workspace.active.is_concealed:
        raise InputError("a report would give this drill's fault away, so answer the drill first")
    trained = [each for each in workspace.charted if each.run.step or each is workspace.active]
    if len(trained) < 2:
        return None
    known_as = titles(workspace)
    known_as[workspace.active.id] += " (this report)"
    return comparison((known_as[each.id], each.run) for each in trained)
