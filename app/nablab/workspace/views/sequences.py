"""These views take the boundary's place when the data are sequences."""

from typing import TypedDict, TypeVar

import numpy as np
from pydantic import Field

from nablab.workspace.views import View
from nablab_engine import InputError, Run
from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.sequences.tasks import TASKS
from nablab_engine.data.sequences.text import NEW_LINE, VISIBLE
from nablab_engine.data.source import PADDING
from nablab_engine.probes import sequences

T = TypeVar("T")

LONGEST_TEXT = 1000
MOST_UNITS = 64
LINES, PASSAGES, PASSAGE_LENGTH, OPENING = 15, 2, 100, 8


class ShownExample(TypedDict):
    text: str  # as the user would type it
    symbols: Integers  # those that the network reads, without the padding


class ExamplePrediction(ShownExample):
    chances: Floats  # by (prediction, symbol); there is a prediction at every position, or only at the last
    targets: Integers  # −1 where the right answer is not known


class BlockAttention(ShownExample):
    blocks: int
    causal: bool
    weights: Floats  # by (head, query, key)


class GateValues(ShownExample):
    layers: int
    units: int
    gates: dict[str, Floats]  # by (unit, position), for the first few units
    means: dict[str, float]  # over all the units
    states: Floats


class EmbeddingMap(TypedDict):
    points: Floats
    explained: float
    width: int


class DrawnSamples(TypedDict):
    given: str  # every sample starts with this
    texts: list[str]
    known: list[bool] | None  # whether each line is in the training data; None for a running text


class SequenceView(View):
    def rest(self, seconds: float) -> float:
        """Several of these are on screen at once, and together they should leave most of the time to training."""
        return max(15 * seconds, 0.025)


class GradientByPosition(SequenceView):
    def look(self, run: Run) -> Floats:
        return sequences.gradient_by_position(run)


class StartingGradientByPosition(View):
    def stamp(self, run: Run) -> int:  # type: ignore[override]
        return run.state.draws

    def look(self, run: Run) -> Floats:
        return sequences.starting_gradient_by_position(run)


class ExampleView(SequenceView):
    """It shows the typed text. With no text, it shows a validation row."""

    text: str = Field(default="", max_length=LONGEST_TEXT)
    number: int = Field(default=1, ge=1)

    def example(self, run: Run) -> tuple[str, ShownExample]:
        """Return the text for the engine, and what the page shows of it."""
        encoder = run.dataset.sequence_encoder
        text = as_typed(run, self.text) or encoder.text_of(run.dataset.validation.x[[self.row(run)]][0])
        row = encoder.encode_texts([text])[0].astype(int)
        shown = encoder.text_of(row[encoder.by_lines :]).replace(NEW_LINE, VISIBLE[NEW_LINE])
        return text, {"text": shown, "symbols": row[row != PADDING]}

    def row(self, run: Run) -> int:
        """A large stride reaches all parts of a sorted file."""
        return self.number * 7919 % len(run.dataset.validation)


class SequencePrediction(ExampleView):
    def look(self, run: Run) -> ExamplePrediction:
        text, shown = self.example(run)
        symbols = shown["symbols"]
        chances = run.evaluator.by_position(run.dataset.sequence_encoder.encode_texts([text]))[0, : len(symbols)]
        if not self.text:
            targets = run.dataset.validation.targets[self.row(run)]
        elif run.dataset.source.generated and (rule := TASKS[run.settings.data.name].targets):
            targets = rule(symbols[None])
        else:
            targets = np.append(symbols[1:], PADDING)
        return {**shown, "chances": chances, "targets": np.ravel(targets)[: len(chances)].astype(int)}


class AttentionMaps(ExampleView):
    block: int = Field(default=1, ge=1)

    def look(self, run: Run) -> BlockAttention:
        text, shown = self.example(run)
        blocks = sequences.attention_maps(run, text)
        weights = chosen(blocks, self.block, "transformer block")
        return {**shown, "blocks": len(blocks), "causal": bool(run.settings.model.causal), "weights": weights}


class Gates(ExampleView):
    layer: int = Field(default=1, ge=1)

    def look(self, run: Run) -> GateValues:
        text, shown = self.example(run)
        layers = sequences.recurrent_values(run, text)
        values = chosen(layers, self.layer, "recurrent layer")
        return {
            **shown,
            "layers": len(layers),
            "units": len(values.states),
            "gates": {name: gate[:MOST_UNITS] for name, gate in values.gates.items()},
            "means": {name: float(gate.mean()) for name, gate in values.gates.items()},
            "states": values.states[:MOST_UNITS],
        }


class Embeddings(SequenceView):
    def look(self, run: Run) -> EmbeddingMap:
        points, explained = sequences.embedding_map(run)
        return {"points": points, "explained": explained, "width": run.settings.model.embedding}


class Samples(View):
    start: str = Field(default="", max_length=LONGEST_TEXT)
    temperature: float = Field(default=1, ge=0, le=10)
    draw: int = Field(default=0, ge=0, le=10**6)

    def look(self, run: Run) -> DrawnSamples:
        encoder, start = run.dataset.sequence_encoder, as_typed(run, self.start)
        if not encoder.by_lines:
            # A running text has no symbol that starts it, so a few real ones do.
            start = start or encoder.text_of(run.dataset.validation.x[:1][0, :OPENING])
            texts = sequences.samples(run, PASSAGES, self.temperature, start, PASSAGE_LENGTH, self.draw)
            return {"given": start, "texts": texts, "known": None}
        lines = sequences.samples(run, LINES, self.temperature, start, encoder.shape[0], self.draw)
        return {
            "given": start,
            "texts": [line[:-1] if line.endswith(NEW_LINE) else f"{line}…" for line in lines],
            "known": sequences.are_trained_on(run, [start + line for line in lines]),
        }

    def rest(self, seconds: float) -> float:
        return max(15 * seconds, 0.5)  # words must hold still to be read


def as_typed(run: Run, text: str) -> str:
    """A text box has only one line, so a mark stands for a new line."""
    encoder, mark = run.dataset.sequence_encoder, VISIBLE[NEW_LINE]
    return text if encoder.by_lines or mark in encoder.symbols else text.replace(mark, NEW_LINE)


def chosen(layers: list[T], number: int, kind: str) -> T:
    """A number that is past the last layer gives the last."""
    if not layers:
        raise InputError(f"this network has no {kind}")
    return layers[min(number, len(layers)) - 1]
