"""Playing lessons and drills. The page keeps the learner's place, and sends what each command needs."""

from typing import Annotated, Any, Self

from pydantic import Base64Bytes, Field, model_validator

from nablab.bench.bench import Bench
from nablab.bench.commands import Command
from nablab.bench.commands.comparing import accompany
from nablab.bench.entry import Entry
from nablab.lessons.claims import Quote, filled
from nablab.lessons.drills import FAULTS, SHOWN_STEPS, drill_numbered
from nablab.lessons.lesson import Lesson, Scene
from nablab.lessons.library import parse_lesson
from nablab_engine import InputError, Recipe
from nablab_engine.doctor.findings import KINDS

TWIN = "Unfixed twin"
DrillNumber = Annotated[int, Field(ge=1, le=10**6)]


class ReadLesson(Command):
    """Check a teacher's file, and return it in the form that the other commands take."""

    waits = False
    content: Base64Bytes

    def apply(self, bench: Bench) -> dict[str, Any]:
        return parse_lesson(self.content).portable()


class SceneCommand(Command):
    lesson: Lesson
    position: int = Field(ge=0)

    @model_validator(mode="after")
    def _scene_exists(self) -> Self:
        if self.position >= len(self.lesson.scenes):
            raise ValueError(f"this lesson has {len(self.lesson.scenes)} scenes")
        return self

    @property
    def scene(self) -> Scene:
        return self.lesson.scenes[self.position]

    @property
    def twin_recipe(self) -> Recipe | None:
        return self.scene.twin_from(self.lesson.before(self.scene))


class OpenScene(SceneCommand):
    """Put a scene's run on screen, paused where the scene begins, with its twin beside it."""

    waits = False

    def apply(self, bench: Bench) -> None:
        run = bench.new_run(self.lesson.recipe_of(self.scene))
        for twin in twins(bench):
            bench.remove(twin)
        entry = bench.replace(run, self.scene.button if self.position else self.lesson.title, compare=False)
        entry.goals, bench.pace.playing = [self.scene.at or 0], False
        if recipe := self.twin_recipe:
            add_twin(bench, recipe)


class ReadScene(SceneCommand):
    """What the lesson says of the run on screen. There is no answer until the twin has caught up."""

    # The readings of earlier scenes, as text, since JSON has no infinity.
    earlier: dict[str, Annotated[float, Field(allow_inf_nan=True)]] = Field({}, max_length=1000)

    def apply(self, bench: Bench) -> dict[str, Any] | None:
        lesson, scene, run = self.lesson, self.scene, bench.run
        twin = None
        if recipe := self.twin_recipe:
            twin = find_twin(bench, recipe) or add_twin(bench, recipe)
            if not twin.has_reached(last := max(run.step, scene.steps)):
                twin.label.linked, twin.goals = False, [last]
                return None
        values = self.earlier | lesson.read(scene, run, twin.run if twin else None)
        is_last = scene is lesson.scenes[-1]
        if any(quote.key not in values for quote in scene.quotes + lesson.closing_quotes * is_last):
            raise InputError("an earlier scene has not been played; start the lesson again")
        figure = Quote.parse(scene.figure, scene.name)
        return {
            "values": {key: str(value) for key, value in values.items()},
            "figure": {"label": figure.label, "value": figure.shown(values)},
            "text": filled(scene.text, scene.name, values),
            "unmet": [claim.text for claim in scene.parsed_claims if not claim.holds(values)],
            "altered": run.recipe != bench.new_run(lesson.recipe_of(scene)).recipe or run.step > scene.steps,
            "closing": [filled(text, scene.name, values) for text in (lesson.answer, lesson.caveat) if is_last],
        }


def add_twin(bench: Bench, recipe: Recipe) -> Entry:
    return accompany(bench, [(TWIN, bench.new_run(recipe))])[0]


def find_twin(bench: Bench, recipe: Recipe) -> Entry | None:
    """The learner may have removed it, or altered it."""
    resolved = bench.new_run(recipe).recipe
    return next((entry for entry in twins(bench) if entry.run.recipe == resolved), None)


def twins(bench: Bench) -> list[Entry]:
    return [entry for entry in bench.entries if entry.label.name == TWIN and entry is not bench.active]


class OpenDrill(Command):
    """Play a drill's broken run. The page is told the possible faults, but not which it is."""

    waits = False
    number: DrillNumber

    def apply(self, bench: Bench) -> dict[str, str]:
        bench.replace(bench.new_run(drill_numbered(self.number).broken), f"Drill {self.number}", compare=False)
        bench.pace.playing, bench.pace.until = True, SHOWN_STEPS
        return {kind: label for kind, label in KINDS.items() if kind in FAULTS}


class RevealDrill(Command):
    waits = False
    number: DrillNumber

    def apply(self, bench: Bench) -> dict[str, str]:
        drill = drill_numbered(self.number)
        return {"kind": drill.kind, "sign": drill.fault.sign, "lesson": drill.fault.lesson}
