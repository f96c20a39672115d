"""TensorFlow Playground's links, as recipes that take the same steps."""

import zlib
from typing import Annotated, Literal
from urllib.parse import parse_qsl

from pydantic import ConfigDict, Field, field_validator
from pydantic.alias_generators import to_camel

from nablab_engine import limits
from nablab_engine.errors import InputError
from nablab_engine.recipe import Recipe
from nablab_engine.schema import Checked

HOST = "playground.tensorflow.org"
STEPS = 5000  # a link names no end; this is 200 epochs of the default one
FEATURES = {
    "x": "x1",
    "y": "x2",
    "x_squared": "x1_squared",
    "y_squared": "x2_squared",
    "x_times_y": "x1_x2",
    "sin_x": "sin_x1",
    "sin_y": "sin_x2",
}


class Link(Checked):
    """The keys that decide what Playground trains, with its defaults. The others only change its page."""

    model_config = ConfigDict(extra="ignore", alias_generator=to_camel)

    problem: Literal["classification", "regression"] = "classification"
    dataset: Literal["circle", "xor", "gauss", "spiral"] = "circle"
    reg_dataset: Literal["reg-plane", "reg-gauss"] = "reg-plane"
    noise: float = Field(0, ge=0, le=100)
    perc_train_data: float = Field(50, ge=1, le=99)
    network_shape: tuple[Annotated[int, Field(ge=1, le=limits.UNITS)], ...] = Field(
        (4, 2), max_length=limits.HIDDEN_LAYERS
    )
    activation: Literal["relu", "tanh", "sigmoid", "linear"] = "tanh"
    learning_rate: float = Field(0.03, ge=0, le=1e6)
    batch_size: int = Field(10, ge=1, le=limits.TABLE_ROWS)
    regularization: Literal["none", "L1", "L2"] = "none"
    regularization_rate: float = Field(0, ge=0, le=1e6)
    init_zero: bool = False
    seed: str = ""
    x: bool = True
    y: bool = True
    x_squared: bool = False
    y_squared: bool = False
    x_times_y: bool = False
    sin_x: bool = False
    sin_y: bool = False

    @field_validator("network_shape", mode="before")
    @classmethod
    def _comma_list(cls, text: str) -> list[str]:
        return text.split(",") if text else []


def is_playground_link(text: str) -> bool:
    """Whether some text is Playground's address, or a fragment with one of its keys."""
    keys, known = pairs_of(text).keys(), {to_camel(name) for name in Link.model_fields}
    address = text.strip().removeprefix("https://").removeprefix("http://")
    return "recipe" not in keys and (address.startswith(HOST) or bool(keys & known))


def read_playground_link(link: str) -> tuple[Recipe, list[str]]:
    """The equivalent recipe, and notes on what differs. A bad value is refused by the name of its key."""
    try:
        given = Link.check(pairs_of(link))
        return recipe_for(given), differences(given)
    except InputError as error:
        raise InputError(f"in the Playground link, {error}") from None


def pairs_of(link: str) -> dict[str, str]:
    """The fragment's keys and values. An empty value means the default, but for the shape it means no layers."""
    pairs = parse_qsl(link.partition("#")[2], keep_blank_values=True)
    return {key: value.strip() for key, value in pairs if value.strip() or key == "networkShape"}


def recipe_for(link: Link) -> Recipe:
    features = [feature for key, feature in FEATURES.items() if getattr(link, key)]
    if not features:
        raise InputError("x, y and every other input are false; at least one should be true")
    classes, bias = link.problem == "classification", 0 if link.init_zero else 0.1
    name = link.dataset if classes else link.reg_dataset.replace("-", "_")
    data = {
        "name": f"playground_{name}",
        "samples": 500 if classes else 1200,
        "noise": link.noise / 100,
        "split": (link.perc_train_data / 100, (100 - link.perc_train_data) / 100, 0),
        "standardize": False,
        "features": features,
    }
    model = {
        "hidden": link.network_shape,
        "activation": link.activation,
        "output": "tanh" if classes else "auto",
        "init": "zeros" if link.init_zero else "uniform",
        "init_gain": 0.5,
        "bias": bias,
        "output_bias": bias,
    }
    train = {
        "loss": "half_mse",
        "optimizer": "sgd",
        "lr": link.learning_rate,
        "batch_size": link.batch_size,
        "l1": link.regularization_rate if link.regularization == "L1" else 0,
        "l2": link.regularization_rate / 2 if link.regularization == "L2" else 0,
    }
    seed = zlib.crc32(link.seed.encode())
    return Recipe.check({"seed": seed, "steps": STEPS, "data": data, "model": model, "train": train})


def differences(link: Link) -> list[str]:
    notes = [
        "Opened from TensorFlow Playground. The points, the starting weights and the order of batches "
        "come from other random numbers, and its test loss is the validation loss here."
    ]
    if link.regularization_rate and link.regularization == "L2":
        notes.append(
            f"Its L2 rate of {link.regularization_rate:g} is {link.regularization_rate / 2:g} here, and takes "
            "the same steps: Playground's penalty is ½λΣw², and nablab's is λΣw²."
        )
    if link.regularization_rate and link.regularization == "L1":
        notes.append("Playground removes a weight for good once L1 takes it to 0. Here it may grow back.")
    return notes
