"""This command starts an assignment. From then on its rules go with its runs, and the workspace keeps to them."""

from nablab.lessons.assignment import Assignment
from nablab.lessons.rules import Student
from nablab.workspace.commands import Command
from nablab.workspace.commands.comparing import Select
from nablab.workspace.commands.teaching import open_exercise
from nablab.workspace.open_run import Exercise
from nablab.workspace.storage import MissingUpload
from nablab.workspace.workspace import Workspace
from nablab_engine.links import fragment_of


class StartAssignment(Command):
    """Go on with the student's earlier runs, if this workspace has any that keep the rules. Otherwise start one."""

    waits = False
    assignment: Assignment
    student: Student
    afresh: bool = False  # start a new run in any case

    def apply(self, workspace: Workspace) -> str | None:
        """If it needs a file that is not here, nothing starts, and the result is a link that asks for the file."""
        try:
            run = self.assignment.first_run(workspace.new_run, self.student)
        except MissingUpload:
            return fragment_of(self.assignment.recipe_for(self.student), 0)
        if run.recipe.data.digest:  # later runs name the rows by the settings that have now been guessed
            workspace.storage.keep_source(run.recipe.data, run.dataset.source)
        rules = self.assignment.rules_for(self.student, run.settings)
        exercise = Exercise(lesson=self.assignment.title, number=0, rules=rules)
        own = [each for each in (*workspace.others, workspace.active) if not any(rules.breaches(each.run.recipe))]
        if self.afresh or not own:
            open_exercise(workspace, run, None, exercise)
        else:
            Select(run=own[-1].id).apply(workspace)
        for open_run in workspace.others:
            if open_run.rules:
                open_run.info.exercise = None
        for open_run in own:
            open_run.info.exercise = exercise
            open_run.target_steps = open_run.target_steps or [open_run.run.step]  # this brings it within the budget
        workspace.pace.playing = False
        return None
