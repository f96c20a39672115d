"""Every data set that a recipe can name. A new one is a function and a line here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from nablab_engine.data import generators as shapes
from nablab_engine.data import playground_shapes as playground
from nablab_engine.data.generators import Generated
from nablab_engine.data.images.shipped import digits, fashion
from nablab_engine.data.sequences.tasks import TASKS
from nablab_engine.data.sequences.text import names
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import Source
from nablab_engine.data.tables.shipped import penguins, wine


@dataclass(frozen=True)
class DataSetInfo:
    label: str
    kind: Literal["plane", "table", "images", "sequences"]
    make: Callable[[DataSettings, int], Source]
    listed: bool = True  # whether the page shows it among the thumbnails
    samples: int | None = None  # its own default for data.samples


DATA_SETS: dict[str, DataSetInfo] = {
    "spiral": DataSetInfo("Spiral", "plane", Generated(shapes.spiral, classes=None)),
    "circles": DataSetInfo("Circles", "plane", Generated(shapes.circles)),
    "moons": DataSetInfo("Moons", "plane", Generated(shapes.moons)),
    "xor": DataSetInfo("XOR", "plane", Generated(shapes.xor)),
    "xor4": DataSetInfo("XOR of 4", "plane", shapes.xor4),
    "blobs": DataSetInfo("Blobs", "plane", Generated(shapes.blobs, classes=None)),
    "gauss": DataSetInfo("Gauss", "plane", Generated(shapes.gauss)),
    # With the usual 1,000 samples, validation would hold two frauds.
    "fraud": DataSetInfo("Fraud", "plane", Generated(shapes.fraud, rare_every=50), samples=10_000),
    "sine": DataSetInfo("Sine", "plane", Generated(shapes.sine, classes=0, truth=shapes.true_sine)),
    "wave": DataSetInfo("Wave", "plane", Generated(shapes.wave, classes=0, truth=shapes.true_wave)),
    "wine": DataSetInfo("Wine", "table", wine),
    "penguins": DataSetInfo("Penguins", "table", penguins),
    "digits": DataSetInfo("Digits", "images", digits),
    "fashion": DataSetInfo("Fashion", "images", fashion),
    **{name: DataSetInfo(name.title(), "sequences", task, samples=10_000) for name, task in TASKS.items()},
    "names": DataSetInfo("Names", "sequences", names),
    "points": DataSetInfo("Given points", "plane", shapes.given_points, listed=False),
    "users": DataSetInfo("Users", "plane", Generated(shapes.users, copies=5), listed=False),
    "playground_circle": DataSetInfo("Playground's circle", "plane", Generated(playground.circle), listed=False),
    "playground_xor": DataSetInfo("Playground's XOR", "plane", Generated(playground.xor), listed=False),
    "playground_gauss": DataSetInfo("Playground's Gauss", "plane", Generated(playground.gauss), listed=False),
    "playground_spiral": DataSetInfo("Playground's spiral", "plane", Generated(playground.spiral), listed=False),
    "playground_reg_plane": DataSetInfo(
        "Playground's plane", "plane", Generated(playground.plane, classes=0), False
    ),
    "playground_reg_gauss": DataSetInfo(
        "Playground's cones", "plane", Generated(playground.cones, classes=0), False
    ),
}
