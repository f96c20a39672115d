"""Faults that nobody designed: one setting of an ordinary recipe gets a random legal value.

The values come from the settings' own schema, so a new setting joins the benchmark by itself.
"""

from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from math import exp, log
from random import Random
from typing import Any

from pydantic import TypeAdapter

from nablab_engine import InputError, Recipe, Run
from nablab_engine.doctor import Outcome
from nablab_engine.doctor.suspects import OF_THE_TASK
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.recipe import RESTARTS, SECTIONS, SETTINGS, effect_of

STEPS, STEPS_AFTER_A_CHANGE = 1000, 500
DATA = ["spiral", "circles", "moons", "xor", "blobs", "sine", "penguins", "digits"]
WELL_SET = {"model.hidden": [48, 48], "train.lr": 0.005, "train.schedule": "cosine", "train.decay_steps": STEPS}
ORDINARY_RECIPES = 32
SMALLEST, LARGEST, LONGEST = 1e-6, 1e4, 6  # these bound a number or a list that the schema leaves very free
MOST_MULTIPLICATIONS = 3e6  # in a step; a dearer run is drawn again


def is_held_out(key: str) -> bool:
    return sha256(key.encode()).digest()[0] % 2 == 1


def keys_of(held_out: bool) -> list[str]:
    """A setting that names another task has no outcome to compare, so it is in neither half."""
    return [key for key in SETTINGS if key not in OF_THE_TASK and is_held_out(key) == held_out]


@cache
def outcome_of(recipe_text: str) -> Outcome:
    return Outcome.of(Run(Recipe.model_validate_json(recipe_text)).finish())


def outcome(recipe: Recipe) -> Outcome:
    return outcome_of(recipe.model_dump_json())


@cache
def ordinary(seed: int, number: int) -> Recipe:
    """Draw recipes as a user might write them, until one does as well as a well-set run on its data."""
    random = Random(f"ordinary {seed} {number}")
    data = {"data.name": DATA[number % len(DATA)], "seed": random.randrange(1000), "steps": STEPS}
    data["data.split"] = random.choice([[0.8, 0.1, 0.1], [0.6, 0.3, 0.1]])
    extras = [{"train.l2": 1e-4}, {"model.dropout": 0.05}, {"model.norm": "layer"}, {"train.clip_norm": 5}]
    extras += [{"train.schedule": "cosine", "train.decay_steps": 1500}, {"train.warmup": 50}, {}, {}]
    while True:
        optimiser = random.choice(list(OPTIMISERS))
        recipe = Recipe().updated(data | random.choice(extras) | {
            "model.hidden": random.choice([[16, 16], [32, 32], [48], [48, 24], [16, 16, 16], [24] * 4]),
            "model.activation": random.choice(["relu", "relu", "tanh", "leaky_relu", "gelu", "elu"]),
            "model.init": random.choice(["he", "he", "xavier", "lecun"]),
            "train.optimizer": optimiser,
            "train.lr": OPTIMISERS[optimiser].usual_rate * random.choice([0.5, 1, 1]),
            "train.batch_size": random.choice([16, 32, 64]),
        })  # fmt: skip
        if outcome(recipe).behind(outcome(Recipe().updated(data | WELL_SET))) <= 0.5:
            return recipe


@cache
def schema_of(key: str) -> dict[str, Any]:
    section, name = key.split(".")
    return TypeAdapter(SECTIONS[section]).json_schema()["properties"][name]


def random_value(schema: dict[str, Any], random: Random) -> Any:
    if "anyOf" in schema:
        return random_value(random.choice([one for one in schema["anyOf"] if one.get("type") != "null"]), random)
    if "enum" in schema:
        return random.choice(schema["enum"])
    match schema["type"]:
        case "boolean":
            return random.random() < 0.5
        case "object":
            return {random.randint(1, 3): random_value(schema["additionalProperties"], random)}
        case "array" if "prefixItems" in schema:
            parts = [random_value(item, random) for item in schema["prefixItems"]]
            are_shares = schema["prefixItems"][0].get("maximum") == 1
            return [part / sum(parts) for part in parts] if are_shares else parts
        case "array":
            length = random.randint(schema.get("minItems", 0), min(schema.get("maxItems", LONGEST), LONGEST))
            return [random_value(schema["items"], random) for _ in range(length)]
    return random_number(schema, random)


def random_number(schema: dict[str, Any], random: Random) -> float:
    """Numbers are even in the logarithm. A share is as often near its upper limit as near 0."""
    low, high = schema.get("minimum", -LARGEST), schema.get("maximum", schema.get("exclusiveMaximum", LARGEST))
    is_whole = schema["type"] == "integer"
    if high <= 1 and low == 0:
        odds = 10 ** random.uniform(-3, 3)
        return round(high * odds / (1 + odds), 4)
    size = exp(random.uniform(log(max(low, 1 if is_whole else SMALLEST)), log(min(high, LARGEST))))
    return round(size) if is_whole else float(f"{size:.2g}") * random.choice([1, -1] if low < 0 else [1])


@dataclass(frozen=True)
class Case:
    key: str
    value: Any
    is_change: bool  # whether the value is set on the trained run, and not at the start
    ordinary: Recipe
    spoilt: Recipe


def case_for(key: str, seed: int, number: int) -> Case | None:
    """Return None if no value that was drawn is legal for any recipe that was drawn."""
    random = Random(f"{key} {seed} {number}")
    for _ in range(60):
        base, value = ordinary(seed, random.randrange(ORDINARY_RECIPES)), random_value(schema_of(key), random)
        is_change = effect_of(key) is not RESTARTS and random.random() < 0.4
        base = base.updated({"steps": STEPS + STEPS_AFTER_A_CHANGE * is_change})
        try:
            run = Run(
                base.updated({"changes": [{"step": STEPS, "set": {key: value}}]} if is_change else {key: value})
            )
        except InputError:
            continue
        is_new = run.settings_log[-1].get(key) != Run(base).settings.get(key)
        if is_new and run.cost.step_multiplications <= MOST_MULTIPLICATIONS:
            return Case(key, value, is_change, base, run.recipe)
    return None
