"""The settings that say where the examples come from, and how they are read, split and scaled."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from nablab_engine import limits
from nablab_engine.data.features import FEATURES
from nablab_engine.data.kinds import Kind
from nablab_engine.data.source import Task
from nablab_engine.schema import Checked, Effect, OneOf, setting

RESTARTS = Effect.RESTARTS
Share = Annotated[float, Field(ge=0, le=1)]
Point = Annotated[tuple[Annotated[float, Field(ge=-1e9, le=1e9)], ...], Field(min_length=2, max_length=17)]
Pixels = Annotated[int, Field(ge=0, le=100_000)]
Side = Annotated[int, Field(ge=1, le=limits.IMAGE_SIDE)]
Filter = Literal["none", "sobel_x", "sobel_y", "sobel", "gaussian", "gaussian_gradient", "laplace", "kernel"]
Triple = tuple[float, float, float]

# fmt: off


class DataSettings(Checked):
    """A recipe's `Data` adds the list of names, since the data sets themselves read these settings."""

    name: str = "spiral"
    file: str | None = setting(
        None, "File", "A table or image set, instead of a name. Command line and Python only.", RESTARTS)
    digest: str | None = setting(
        None, "File hash", "Names your own data by its content. Filled in for you.", RESTARTS,
        pattern="^[0-9a-f]{64}$")
    target: int | str | None = setting(
        None, "Target", "The column to predict: its name, or its position from 0.", RESTARTS)
    task: Task | None = setting(
        None, "Task", "Guessed from the target unless given. With text, a file is read as characters.", RESTARTS)
    split: tuple[Share, Share, Share] = setting(
        (0.8, 0.1, 0.1), "Split", "Shares of rows for training, validation and test.", RESTARTS)
    group: int | str | None = setting(
        None, "Split by group", "Rows that share a value in this column stay in one split.", RESTARTS)
    time: int | str | None = setting(
        None, "Split by time", "Train on the earliest rows by this column, and test on the latest.", RESTARTS)
    rules: int = setting(
        3, "Rules", "The rules for reading and splitting data. Older links and saves keep theirs.", RESTARTS,
        ge=1, le=3)
    standardize: bool | None = setting(
        None, "Scale the inputs", "With statistics of the training rows only. On by default, except for images.")
    scaling: Literal["standard", "minmax"] = setting(
        "standard", "Scaling", "To mean 0 and spread 1, or to the range 0 to 1.")
    label_noise: float = setting(
        0.0, "Label noise", "The share of training rows that get a wrong class.", ge=0, le=1)
    outliers: float = setting(
        0.0, "Outliers", "The share of training targets that are raised by 10 (regression).", ge=0, le=1)

    # Generated data
    samples: int = setting(
        1000, "Samples", "How many examples to generate. For fraud and sequences the default is 10,000.",
        ge=4, le=limits.SAMPLES)
    noise: float = setting(
        0.1, "Noise", "How far the points scatter from their shape.", ge=0, le=10)
    classes: int = setting(
        2, "Classes", "Arms of the spiral, or number of blobs.", RESTARTS, ge=2, le=6)
    imbalance: float = setting(
        0.0, "Imbalance", "The share of the last class that is left out.", ge=0, le=0.99)
    input_scale: float = setting(
        1.0, "Scale of x₂", "Multiplies x₂, as a change of units would. Scaling the inputs undoes it.",
        ge=1e-6, le=1e6)
    features: tuple[Annotated[str, OneOf(FEATURES)], ...] = setting(
        ("x1", "x2"), "Input features", "What the network is given of each point.", RESTARTS,
        min_length=1, max_length=len(FEATURES))
    points: tuple[Point, ...] = setting(
        (), "Drawn points", "Extra training points: the inputs, then the target.", max_length=limits.POINTS)
    erased: tuple[Triple, ...] = setting(
        (), "Erased discs", "Generated points within each (across, up, radius) of the picture are left out.",
        max_length=limits.POINTS)

    # Sequences
    length: int | None = setting(
        None, "Length", "The most symbols in a sequence. Each data set has a default of its own.", RESTARTS,
        ge=2, le=limits.SEQUENCE_LENGTH)
    lines: bool | None = setting(
        None, "By lines", "Whether each line of a text is a sequence, or the text runs on. Guessed unless given.",
        RESTARTS)

    # Tables
    header: bool | None = setting(
        None, "Header", "Whether the first row names the columns. Guessed unless given.", RESTARTS)
    separator: str | None = setting(
        None, "Separator", "The character between cells. Guessed unless given.", RESTARTS,
        min_length=1, max_length=1)
    decimal: Literal[".", ","] | None = setting(
        None, "Decimal mark", "Guessed unless given.", RESTARTS)
    day_first: bool | None = setting(
        None, "Day first", "Whether 01/02/2024 is in February. Guessed unless given.", RESTARTS)
    encoding: str | None = setting(
        None, "Encoding", "UTF-8, UTF-16 and Windows-1252 are recognised; name any other.", RESTARTS,
        max_length=40)
    sheet: str | None = setting(
        None, "Sheet", "Which sheet of a workbook to read, or which table in a zip.", RESTARTS)
    kinds: dict[str, Kind] = setting(
        {}, "Column kinds", "Corrects the guessed kind of the named columns.", RESTARTS,
        max_length=limits.TABLE_COLUMNS)
    na_is_label: dict[str, bool] = setting(
        {}, "NA is a label", "Whether NA is a label in the named columns, or a gap. Guessed unless given.",
        RESTARTS, max_length=limits.TABLE_COLUMNS)

    # Images
    grey: bool = setting(
        False, "Grey-scale", "Merge the colour channels.", RESTARTS)
    crop: tuple[Pixels, Pixels, Pixels, Pixels] | None = setting(
        None, "Crop", "The pixels to keep: top, bottom, left, right.", RESTARTS)
    resize: tuple[Side, Side] | None = setting(
        None, "Resize", "Height and width, after the crop.", RESTARTS)
    pad: int = setting(
        0, "Pad", "Black pixels added on every side.", RESTARTS, ge=0, le=32)
    pixels: Literal["unit", "centred", "raw"] = setting(
        "unit", "Pixel range", "From 0 to 1, from −1 to 1, or from 0 to 255.")
    filter: Filter = setting(
        "none", "Filter", "A fixed filter, applied to every image first.")
    kernel: tuple[Triple, Triple, Triple] = setting(
        ((0, 0, 0), (0, 1, 0), (0, 0, 0)), "Kernel", "The 3×3 weights of the filter named kernel.")
    augment_shift: int = setting(
        0, "Random shift", "Moves each training image by up to this many pixels.", ge=0, le=16)
    augment_flip: bool = setting(
        False, "Random flip", "Mirrors half of the training images, left to right.")
    augment_noise: float = setting(
        0.0, "Random noise", "The spread of noise added to each training input, after scaling.", ge=0, le=10)
    validation_shift: int = setting(
        0, "Shift validation", "Moves every validation image this many pixels to the right.", ge=0, le=16)

    @field_validator("split")
    @classmethod
    def _shares_make_a_whole(cls, split: Triple) -> Triple:
        if abs(sum(split) - 1) > 1e-6:
            raise ValueError(f"the three shares should add up to 1; got {sum(split):g}")
        if not (split[0] and split[1]):
            raise ValueError("the training and validation shares should be above 0")
        return split
