"""A network as both frameworks see it: a block for each weight layer, with what goes around it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

import numpy as np

from nablab_engine.errors import InputError
from nablab_engine.nn.blueprint import LayerPlan
from nablab_engine.nn.layers import Residual
from nablab_engine.nn.network import Network, Vectors
from nablab_engine.training.run import Run

T = TypeVar("T")
LINE_WIDTH = 72


@dataclass(frozen=True)
class Block:
    """Weights, norm, activation, pooling and dropout, in that order. The output layer has only weights."""

    plan: LayerPlan
    given: tuple[int, ...]  # the shape that arrives, before any flattening
    frozen: bool
    norm: str = "none"
    activation: str | None = None
    pool: str = "none"
    global_pool: str = "none"
    dropout: float = 0
    residual: float = 0

    @property
    def flattens(self) -> bool:
        return len(self.given) > 1 and not self.plan.is_conv


def blocks_of(run: Run) -> list[Block]:
    model, state = run.settings.model, run.state
    vectors = Vectors(state.weights, np.empty_like(state.weights), state.statistics)
    network = Network(run.setup.blueprint, model, vectors, batch=1)
    skipping = [layer.y for layer in network.layers if isinstance(layer, Residual)]
    blocks = []
    for number, stage in enumerate(network.stages, 1):
        frozen = number in run.settings.train.frozen
        if not stage.activation:
            blocks.append(Block(stage.plan, stage.x.shape, frozen))
            continue
        blocks.append(
            Block(
                stage.plan,
                stage.x.shape,
                frozen,
                model.norm,
                activation=model.activations.get(number, model.activation),
                pool=model.pool if stage.plan.is_conv else "none",
                global_pool=model.global_pool if number == len(model.conv) else "none",
                dropout=model.dropout,
                residual=model.residual if stage.y in skipping else 0,
            )
        )
    return blocks


def call(function: str, *arguments: object, **options: object) -> str:
    """The source of a call. Arguments are source too, and options that are None are left out."""
    parts = [*map(str, arguments), *(f"{name}={value}" for name, value in options.items() if value is not None)]
    line = f"{function}({', '.join(parts)})"
    if len(line) <= LINE_WIDTH and "\n" not in line:
        return line
    return function + "(\n" + "".join(f"{indented(part)},\n" for part in parts) + ")"


def indented(source: str) -> str:
    return "    " + source.replace("\n", "\n    ")


def looped(blocks: Sequence[Sequence[str]]) -> Iterator[str]:
    """Each block's statements, with a loop for a run of equal blocks."""
    for statements, equal in groupby(blocks):
        if (count := len(list(equal))) > 2:
            yield f"for _ in range({count}):"
            yield from map(indented, statements)
        else:
            yield from [*statements] * count


def counterpart(table: Mapping[str, T], name: str, framework: str) -> T:
    if name not in table:
        raise InputError(f"{name} has no counterpart in {framework}, so it cannot be exported")
    return table[name]
