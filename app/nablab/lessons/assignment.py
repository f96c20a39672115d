"""What an assignment's file holds: a recipe, a goal, locked settings, a step budget and questions."""

from collections.abc import Callable, Iterator
from typing import Any, Self, TypedDict

from pydantic import Field, field_validator, model_validator
from pydantic_core import to_jsonable_python

from nablab.lessons.claims import Claim, Quote, Values
from nablab.lessons.lesson import FixedRecipe, Line, Prose
from nablab.lessons.readings import in_words
from nablab.lessons.rules import Rules, seed_of
from nablab_engine import InputError, Recipe, Run
from nablab_engine.recipe import SETTINGS, Settings
from nablab_engine.schema import Checked, unknown

MOST_QUESTIONS = 10
# A student may prepare the inputs in another way. Any other change to the data makes another problem.
PREPARATION = (
    *("standardize", "scaling", "features", "grey", "crop", "resize", "pad", "pixels", "filter", "kernel"),
    *("augment_shift", "augment_flip", "augment_noise"),
)
ALWAYS_LOCKED = {"seed", "model.weights", "model.pretrained", "model.causal"} | {
    key for key in SETTINGS if key.startswith("data.") and key.removeprefix("data.") not in PREPARATION
}
OF_THE_LOSS = {"train.loss", "train.class_weights", "train.balance_classes"}
# The marker takes these from the weights. Other readings come from curves, which it could only take on trust.
GOAL_READINGS = (
    *("loss", "accuracy", "train_loss", "train_accuracy", "linear_loss", "pairs_loss", "median_error"),
    *("baseline", "recall", "precision", "auc", "parameters", "step", "dead", "zero_weights"),
)


class Assignment(Checked):
    """All of it goes to the student's browser, so model answers have a file of their own."""

    title: Line
    topic: Line = "Assignments"
    about: Prose = ""  # a few words for the gallery
    brief: Prose = ""
    recipe: FixedRecipe
    goal: tuple[Line, ...] = Field(min_length=1, max_length=5)
    steps: int = Field(ge=1, le=100_000)  # the budget
    locked: tuple[Line, ...] = Field((), max_length=200)  # keys, or whole sections
    free: tuple[Line, ...] = Field((), max_length=200)  # the exceptions to a locked section
    doctor: bool = True  # it can give the answer away
    questions: tuple[Prose, ...] = Field((), max_length=MOST_QUESTIONS)

    @model_validator(mode="before")
    @classmethod
    def _without_answers(cls, values: Any) -> Any:
        if isinstance(values, dict) and (secrets := values.keys() & {"answer", "answers", "solution"}):
            raise ValueError(f"{min(secrets)}: students get this whole file, so put it in NAME.answers.toml")
        return values

    @field_validator("goal")
    @classmethod
    def _follows_from_the_weights(cls, goal: tuple[str, ...]) -> tuple[str, ...]:
        goal_claims(goal)
        return goal

    @field_validator("locked", "free")
    @classmethod
    def _known(cls, keys: tuple[str, ...]) -> tuple[str, ...]:
        if strange := [key for key in keys if not any(settings_in(key))]:
            raise ValueError(unknown(strange[0], SETTINGS))
        return keys

    @model_validator(mode="after")
    def _can_be_started(self) -> Self:
        if self.recipe.data.file is not None:
            raise ValueError("recipe.data.file: an assignment cannot name a file; give its SHA-256 as data.digest")
        if self.recipe.changes:
            raise ValueError("recipe.changes: an assignment starts with no changes")
        if fixed := [key for key in self.free if key in self._fixed_keys]:
            raise ValueError(f"free: {fixed[0]} stays locked, or the goal would mean something else")
        return self

    @property
    def claims(self) -> list[Claim]:
        return goal_claims(self.goal)

    @property
    def _fixed_keys(self) -> set[str]:
        asks_for_loss = any("loss" in quote.name for claim in self.claims for quote in claim.quotes)
        return ALWAYS_LOCKED | OF_THE_LOSS if asks_for_loss else ALWAYS_LOCKED

    @property
    def locked_keys(self) -> list[str]:
        locked, free = ({key for name in names for key in settings_in(name)} for names in (self.locked, self.free))
        return [key for key in SETTINGS if key in (locked - free) | self._fixed_keys]

    def recipe_for(self, student: str) -> Recipe:
        return self.recipe.updated({"seed": seed_of(student), "steps": self.steps})

    def first_run(self, new_run: Callable[[Recipe], Run], student: str = "A student") -> Run:
        """Start a student's run. The goal is read now, to refuse one that does not fit the data."""
        run = new_run(self.recipe_for(student))
        readings_of(self.claims, run)
        return run

    def rules_for(self, student: str, start: Settings) -> Rules:
        """`start` is the settings of this student's first run, which has its defaults filled in."""
        locked = {key: to_jsonable_python(start.get(key)) for key in self.locked_keys}
        return Rules.check({"student": student, "steps": self.steps, "doctor": self.doctor, "locked": locked})

    def portable(self) -> dict[str, Any]:
        """Return the assignment as plain JSON values, which `check` accepts."""
        recipe = self.recipe.model_dump(mode="json", exclude_unset=True)
        return self.model_dump(mode="json", exclude={"recipe"}) | {"recipe": recipe}


class AnswerKey(Checked):
    """What only the teacher sees. It is read from NAME.answers.toml, beside the assignment's file."""

    answers: tuple[Prose, ...] = Field(default=(), max_length=MOST_QUESTIONS)  # one for each question
    solution: dict[str, Any] = Field(default_factory=dict)  # settings that reach the goal, by dotted key


def settings_in(name: str) -> Iterator[str]:
    """List the keys in a section, or the one key. A layer's own activation would get round a locked activation."""
    own = (name, "model.activations") if name == "model.activation" else (name,)
    return (key for key in SETTINGS if key in own or key.startswith(f"{name}."))


def goal_claims(goal: tuple[str, ...]) -> list[Claim]:
    claims = [Claim.parse(text, "") for text in goal]
    for quote in (quote for claim in claims for quote in claim.quotes):
        if quote.scene or quote.of != "end" or quote.name not in GOAL_READINGS:
            raise InputError(f"a goal can use only these readings, of the run itself: {', '.join(GOAL_READINGS)}")
    return claims


def readings_of(claims: list[Claim], run: Run) -> Values:
    return {quote.key: quote.take(run) for claim in claims for quote in claim.quotes}


class GoalPart(TypedDict):
    """How far a run is from one claim of the goal."""

    label: str
    value: str
    needed: str
    met: bool


def progress_on(claim: Claim, values: Values) -> GoalPart:
    def exactly(value: float, quote: Quote) -> str:
        """A lesson's two digits would often show a near miss as equal to the goal."""
        unit = quote.reading.unit
        if unit == "count" or not abs(value) < 1000:
            return in_words(value, unit)
        return f"{100 * value:.4g}%" if unit == "share" else f"{value:.4g}"

    bound = exactly(claim.number * (values[claim.right.key] if claim.right else 1), claim.left)
    needed = f"{ {'<': 'below', '>': 'above', '=': 'exactly'}[claim.comparison] } {bound}"
    if claim.right:
        label = claim.right.label
        needed += f" ({f'{claim.number:g} × ' * (claim.number != 1)}{label[0].lower()}{label[1:]})"
    value = exactly(values[claim.left.key], claim.left)
    return {"label": claim.left.label, "value": value, "needed": needed, "met": claim.holds(values)}
