"""What a lesson file holds: a question, a recipe, the scenes that are played from it, and an answer."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from nablab.lessons.claims import NAME, Claim, Quote, quotes_in
from nablab_engine import Change, InputError, Recipe, Run, limits
from nablab_engine.recipe.changes import Action
from nablab_engine.recipe.migrations import FIRST_DEFAULTS, with_beneath
from nablab_engine.schema import Checked

# Lines may be wrapped anywhere in the file.
Prose = Annotated[str, StringConstraints(max_length=2000), AfterValidator(lambda text: " ".join(text.split()))]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=160)]
Chart = Annotated[str, Field(pattern=f"^{NAME}$", max_length=40)]  # only the page knows its panels' names


def with_fixed_defaults(values: object) -> object:
    """Claims and goals depend on their settings, so the defaults stay the same whatever the data."""
    return with_beneath(values, FIRST_DEFAULTS) if isinstance(values, dict) else values


FixedRecipe = Annotated[Recipe, BeforeValidator(with_fixed_defaults)]


class Scene(Checked):
    """One run, up to the step where the lesson pauses and says what there is to see."""

    name: str = Field(pattern=f"^{NAME}$", max_length=40)
    kind: Literal["symptom", "try", "fix"] = "symptom"
    button: Line = "Run it"
    follows: str | None = None  # the scene that this one alters, which by default is the first
    at: int | None = Field(None, ge=0, le=limits.STEPS)  # the step to go on from; None starts a new run
    set: dict[str, Any] = Field(default_factory=dict)
    action: Action | None = None
    steps: int = Field(ge=0, le=100_000)
    show: Chart = "loss"
    threshold: float = Field(0.5, gt=0, lt=1)  # the decision threshold in the Metrics tab
    figure: Line = "loss"
    text: Prose
    claims: tuple[Line, ...] = Field((), max_length=20)

    @property
    def parsed_claims(self) -> list[Claim]:
        return [Claim.parse(text, self.name) for text in self.claims]

    @property
    def quotes(self) -> list[Quote]:
        """Every reading that this scene needs, its own or an earlier scene's."""
        claimed = [quote for claim in self.parsed_claims for quote in claim.quotes]
        return [Quote.parse(self.figure, self.name), *quotes_in(self.text, self.name), *claimed]

    def recipe_from(self, earlier: Recipe) -> Recipe:
        """This scene's recipe, given that of the scene which it follows."""
        step = self.at or 0
        made = [
            Change.check({"step": step, key: value}) for key in ("set", "action") if (value := getattr(self, key))
        ]
        if self.at is not None:
            kept = [change for change in earlier.changes if change.step < step]
            return earlier.updated({"changes": kept + made, "steps": self.steps})
        if self.action:
            raise InputError("an action needs the step that it is taken at: give at")
        return earlier.updated({**(made[0].set if made else {}), "steps": self.steps})

    def twin_from(self, earlier: Recipe) -> Recipe | None:
        """The twin is the earlier scene, trained for as long as this one. A symptom has no twin."""
        return None if self.kind == "symptom" else earlier.updated({"steps": self.steps})


class Lesson(Checked):
    title: Line
    topic: Line = "Your lessons"
    about: Prose = ""  # a few words for the gallery
    question: Prose
    choices: tuple[Line, ...] = Field(min_length=2, max_length=5)
    correct: int = Field(ge=1)  # counted from 1
    answer: Prose
    caveat: Prose = ""
    further: tuple[Prose, ...] = Field((), max_length=10)  # things to try afterwards
    recipe: FixedRecipe
    scenes: tuple[Scene, ...] = Field(min_length=1, max_length=8)

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.correct > len(self.choices):
            raise ValueError(f"correct: there are only {len(self.choices)} choices; got {self.correct}")
        for position, scene in enumerate(self.scenes):
            try:
                self._check_scene(scene, self.scenes[:position])
            except InputError as error:
                raise ValueError(f"scene {scene.name}: {error}") from None
        check_quotes(self.closing_quotes, self.scenes)
        return self

    def _check_scene(self, scene: Scene, earlier: tuple[Scene, ...]) -> None:
        names = [other.name for other in earlier]
        if scene.name in (*names, "twin", "start"):
            raise InputError("that name is taken")
        if scene.follows not in (None, *names):
            raise InputError(f"follows: no earlier scene is named {scene.follows!r:.60}")
        if not earlier and scene.kind != "symptom":
            raise InputError("the first scene should be a symptom")
        if (scene.at or 0) > scene.steps:
            raise InputError(f"at: should be at most steps, which is {scene.steps}; got {scene.at}")
        check_quotes(scene.quotes, (*earlier, scene))
        if any(recipe.data.file is not None for recipe in (self.recipe, self.recipe_of(scene))):
            raise InputError("data.file: a lesson cannot name a file")

    @property
    def closing_quotes(self) -> list[Quote]:
        return quotes_in(f"{self.answer} {self.caveat}", self.scenes[-1].name)

    @property
    def broken(self) -> Recipe:
        """The recipe of the first symptom, which ends where that shows."""
        return self.recipe_of(self.scenes[0])

    def before(self, scene: Scene) -> Recipe:
        """The recipe that a scene alters."""
        if scene is self.scenes[0]:
            return self.recipe
        return self.recipe_of(next((s for s in self.scenes if s.name == scene.follows), self.scenes[0]))

    def recipe_of(self, scene: Scene) -> Recipe:
        return scene.recipe_from(self.before(scene))

    def portable(self) -> dict[str, Any]:
        """Return the lesson as plain JSON values, which `check` accepts."""
        # A setting that is left out may get a value that follows the data, so every given one is kept.
        recipe = self.recipe.model_dump(mode="json", exclude_unset=True)
        return self.model_dump(mode="json", exclude={"recipe"}) | {"recipe": recipe}

    def seeded(self, seed: int) -> Self:
        return self.model_copy(update={"recipe": self.recipe.updated({"seed": seed})})

    def quotes_of(self, scene: Scene) -> set[Quote]:
        """The readings of one scene that any part of the lesson uses."""
        everywhere = [*self.closing_quotes, *(quote for other in self.scenes for quote in other.quotes)]
        return {quote for quote in everywhere if quote.scene == scene.name}

    def first_runs(self, scene: Scene, new_run: Callable[[Recipe], Run]) -> tuple[Run, Run | None]:
        """Start a scene's run and its twin. Every reading is tried now, so that a bad one is refused at once."""
        twin_recipe = scene.twin_from(self.before(scene))
        try:
            run, twin = new_run(self.recipe_of(scene)), new_run(twin_recipe) if twin_recipe else None
            self.read(scene, run, twin)
        except InputError as error:
            raise type(error)(f"scene {scene.name}: {error}") from None
        return run, twin

    def read(self, scene: Scene, run: Run, twin: Run | None) -> dict[str, float]:
        """Every reading that the lesson takes of one scene, from its run and its twin as they stand."""
        wanted, runs = self.quotes_of(scene), {"end": run, "twin": twin or run}
        if any(quote.of == "start" for quote in wanted):
            runs["start"] = run.fork().seek(min(scene.at or 0, run.step))
        return {quote.key: quote.take(runs[quote.of]) for quote in wanted}


def check_quotes(quotes: list[Quote], played: tuple[Scene, ...]) -> None:
    kinds = {scene.name: scene.kind for scene in played}
    for quote in quotes:
        if quote.scene not in kinds:
            raise InputError(f"no scene up to here is named {quote.scene!r:.60}")
        if quote.of == "twin" and kinds[quote.scene] == "symptom":
            raise InputError(f"{quote.scene} is a symptom, so it has no twin")
