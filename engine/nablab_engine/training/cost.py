"""What a run will cost in memory and in arithmetic, counted from its settings before anything is built."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import pairwise
from math import isqrt, prod
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from nablab_engine import limits
from nablab_engine.data.dataset import AFTER_ENCODING
from nablab_engine.data.encoded import KEPT_ROWS, KEPT_VALUES
from nablab_engine.data.images.encoding import PREPARATION, prepared_shape
from nablab_engine.data.images.preparation import Preparation
from nablab_engine.data.source import Source
from nablab_engine.nn import buffers
from nablab_engine.nn.architecture import Architecture
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.recipe import Data, Settings
from nablab_engine.recipe.layer_specs import architecture_of, largest_model
from nablab_engine.training import checkpoints, curves
from nablab_engine.training.evaluation import SAMPLE_ROWS
from nablab_engine.training.setup import check_size, largest_batch

SCRATCH_BYTES = 30_000_000  # for the chunks of an array, and for the doctor's baseline
ROW_BYTES = 40  # a row's target, its place in its split and its place in an epoch
SYMBOL_BYTES = 32  # a position in a sequence: its symbol, and its target in the source and twice in its split
SPLITTING_BYTES = 160  # for each row, while the rows are being generated, split or scored
# These count vectors as long as the weights.
TOOL_VECTORS = 12  # the two trainers' gradients, steps and masks, and the evaluator's
SPARE_VECTORS = 22  # the doctor's copies, or a change's new state and tools
SAVING_COPIES = 1.5  # of the kept states, while they are written to a file
UNEVEN = 1.05  # a split may be this much larger than its share
FINEST, COARSEST = 64, 16  # points along each side of a decision boundary's picture
PICTURE_MULTIPLICATIONS = 60_000_000  # about two milliseconds
SMALL_PICTURES = 2 * 32**2  # the points of a thumbnail and of the diagram


@dataclass(frozen=True)
class Cost:
    """Upper bounds over a whole run, with every change in its log and any view open. Refits reserve their own."""

    inputs_key: object  # equal for runs that share their encoded inputs
    input_bytes: int
    kept_bytes: int  # states, checkpoints, curves and small networks
    working_bytes: int  # taken only while this run is being worked on
    rows: int
    inputs: int
    step_multiplications: int  # of the forward pass
    evaluation_multiplications: int

    def keeping(self, nbytes: int) -> Self:
        return replace(self, kept_bytes=self.kept_bytes + nbytes)


def peak_bytes(costs: Collection[Cost]) -> int:
    """Return the most memory that runs take when one process works on them in turn."""
    inputs = {cost.inputs_key: cost.input_bytes for cost in costs}
    working = max((cost.working_bytes for cost in costs), default=0)
    return sum(inputs.values()) + sum(cost.kept_bytes for cost in costs) + working + SCRATCH_BYTES


# A run calls this with itself and its new cost before it builds anything. It raises an error to refuse.
Admission = Callable[[Any, Cost], None]
ADMISSION: ContextVar[Admission] = ContextVar("admission", default=lambda run, cost: None)


@contextmanager
def admitting(admission: Admission) -> Iterator[None]:
    token = ADMISSION.set(admission)
    try:
        yield
    finally:
        ADMISSION.reset(token)


def cost_of(settings_log: Sequence[Settings], source: Source, dtype: DTypeLike) -> Cost:
    """`settings_log` is the settings at the start and after each change."""
    first, itemsize = settings_log[0], np.dtype(dtype).itemsize
    shape, outputs = input_shape(source, first.data), len(source.classes) if source.task == "multiclass" else 1
    model = largest_model([settings.model for settings in settings_log])
    architecture, inputs = architecture_of(model, shape, outputs, source.sequences), prod(shape)
    if not source.categories:
        check_size(architecture, batch=1)
    rows = max(rows_of(settings.data, source) for settings in settings_log)
    sizes = train, validation, test = split_sizes(rows, source, first.data)
    batch = min(max(settings.train.batch_size for settings in settings_log), train, largest_batch(architecture))

    kept_rows = min(sum(size for size in sizes if may_be_kept(size, inputs, source)), rows)
    sample = min(train, SAMPLE_ROWS)
    shifted = validation if any(settings.data.validation_shift for settings in settings_log) else 0
    picture = 0 if source.is_images or source.is_sequences else affordable_side(architecture) ** 2 + SMALL_PICTURES
    encoding = kept_rows * inputs * itemsize
    dataset = (sample * (train > SAMPLE_ROWS) + shifted + picture) * inputs * itemsize + rows * ROW_BYTES
    if source.is_sequences:
        dataset += rows * inputs * SYMBOL_BYTES
    # A run holds the data that it started with and the present data, and a further change builds a third.
    copies = [dataset + encoding * encodes_anew for encodes_anew in data_changes(settings_log, source)]
    second, third = [*sorted(copies, reverse=True), 0, 0][:2]

    small, large = buffer_bytes(architecture, itemsize, batch, evaluated=sample + 2 * validation + picture)
    vector = (architecture.parameters + architecture.statistics) * itemsize
    states = state_bytes(settings_log, vector)
    history = curves.CAPACITY * (200 + sum(20 + layer.units // 8 for layer in architecture.layers))
    predictions = architecture.positions * max(validation, test, sample)
    scoring = (
        rows * (SPLITTING_BYTES + SYMBOL_BYTES * (architecture.positions - 1))
        + predictions * outputs * 4 * itemsize
    )
    return Cost(
        inputs_key=(source.digest, first.data.model_dump_json(exclude=AFTER_ENCODING), first.seed, itemsize),
        input_bytes=encoding,
        kept_bytes=dataset + second + states + TOOL_VECTORS * vector + history + small,
        working_bytes=third
        + large
        + max(SPARE_VECTORS * vector, int(SAVING_COPIES * states) - SCRATCH_BYTES, scoring),
        rows=rows,
        inputs=inputs,
        step_multiplications=batch * architecture.multiplications,
        evaluation_multiplications=(sample + validation) * architecture.multiplications,
    )


def affordable_side(architecture: Architecture) -> int:
    """A larger network gets a coarser picture of its decision boundary."""
    return min(max(isqrt(PICTURE_MULTIPLICATIONS // architecture.multiplications), COARSEST), FINEST)


def rows_of(data: Data, source: Source) -> int:
    return data.samples + len(data.points) if source.generated else len(source.inputs)


def input_shape(source: Source, data: Data) -> tuple[int, ...]:
    """For a table this is an upper bound, since a category that no training row has gets no input."""
    if source.is_images:
        return prepared_shape(source, Preparation(**{name: getattr(data, name) for name in PREPARATION}))
    if source.is_sequences:
        return source.inputs.shape[1:]
    if source.generated and len(source.columns) == 2:
        return (len(data.features),)
    return (sum(min(len(source.categories.get(name, [name])), limits.CATEGORIES) for name in source.columns),)


def split_sizes(rows: int, source: Source, data: Data) -> list[int]:
    """Each size is a little more than its share, since classes and groups do not divide evenly."""
    given = max(len(source.inputs), 1)  # every row may have been erased, which is refused later
    shares = data.split if source.splits is None else np.bincount(source.splits, minlength=3) / given
    return [min(int(rows * share * UNEVEN) + 20, rows) for share in shares]


def may_be_kept(size: int, inputs: int, source: Source) -> bool:
    """Whether a split of about this size is encoded once and kept, as in `data.encoded`."""
    rows = (size - 20) / UNEVEN**2
    return not (source.is_images and rows > KEPT_ROWS and rows * inputs > KEPT_VALUES)


def data_changes(settings_log: Sequence[Settings], source: Source) -> Iterator[bool]:
    """For each change to the data, say whether the inputs must be encoded again."""
    for old, new in pairwise(settings.data for settings in settings_log):
        if old is not new and (names := {name for name, value in vars(new).items() if vars(old)[name] != value}):
            yield source.generated or not names <= AFTER_ENCODING


def state_bytes(settings_log: Sequence[Settings], vector: int) -> int:
    """Count the present state, the furthest one and the checkpoints. Each has weights, best weights and moments."""
    state = vector * (2 + max(len(OPTIMISERS[settings.train.optimizer].moment_names) for settings in settings_log))
    return 2 * state + min(checkpoints.MOST * state, max(checkpoints.BUDGET_BYTES, 2 * state))


def buffer_bytes(architecture: Architecture, itemsize: int, batch: int, evaluated: int) -> tuple[int, int]:
    """Count the bytes of the small networks that a run keeps, and of its large ones at their peak."""
    example = architecture.floats_per_example * itemsize
    # The trainer and the look-ahead each have a network for a whole batch, and one for an epoch's last.
    trainer = sum(size * example for size in (batch, batch - 1) if size * example <= buffers.SMALL_BYTES)
    small_rows = buffers.SMALL_BYTES // example
    trainer = min(trainer or small_rows * example, buffers.OWNER_BYTES)
    evaluator = min(min(evaluated, small_rows * buffers.OWNER_NETWORKS) * example, buffers.OWNER_BYTES)
    chunk, shared = min(buffers.evaluation_rows(architecture), evaluated), 0
    if (largest := max(batch, chunk) * example) > buffers.SMALL_BYTES:
        # An evaluation holds one chunk's network while it builds a smaller one for the last rows.
        shared = max(largest, (2 * chunk - 1) * example, buffers.SHARED_BYTES)
    # The microscope runs one example in float64.
    once = max(node.spec.cost.temporary_for_batch for node in architecture.nodes)
    return 2 * trainer + evaluator, shared + 2 * example + 8 * once
