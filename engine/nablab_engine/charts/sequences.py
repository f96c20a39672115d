"""Charts of a network that reads sequences. Those of one example take a text, or else use a validation row."""

import numpy as np

from nablab_engine.charts import drawing as draw
from nablab_engine.charts.drawing import Chart, Figure, Need, numbered
from nablab_engine.data.source import PADDING
from nablab_engine.errors import InputError
from nablab_engine.probes import sequences
from nablab_engine.training.run import Run

READS_SEQUENCES = Need("sequences", lambda run: run.dataset.source.is_sequences)


def example(run: Run, text: str) -> tuple[str, list[str]]:
    """Return a text, and the symbols that the network reads for it."""
    encoder = run.dataset.sequence_encoder
    text = text or encoder.text_of(run.dataset.validation.x[:1][0])
    return text, [encoder.symbols[int(at)] for at in encoder.encode_texts([text])[0] if at != PADDING]


def gradient_by_position(run: Run) -> Figure:
    now, first = sequences.gradient_by_position(run), sequences.starting_gradient_by_position(run)
    back = np.arange(len(now))[::-1]
    traces = [
        draw.line("at the start", back, first, draw.MUTED, True, dash="dot"),
        draw.line("now", back, now, draw.TRAIN, True),
    ]
    x = draw.axis("symbols before the last", autorange="reversed")
    return draw.laid_out("Gradient by position", traces, x, draw.log_axis("gradient norm"))


def embeddings(run: Run) -> Figure:
    points, explained = sequences.embedding_map(run)
    texts = {"mode": "text", "text": [draw.plain(symbol) for symbol in run.dataset.sequence_encoder.symbols]}
    title = f"Embeddings, in the plane that keeps {explained:.0%} of their variance"
    return draw.laid_out(
        title, [draw.dots("symbols", *points.T) | texts], draw.axis(""), draw.axis("", scaleanchor="x")
    )


def attention(run: Run, text: str = "", block: int = 1, head: int = 1) -> Figure:
    text, symbols = example(run, text)
    weights = numbered(list(numbered(sequences.attention_maps(run, text), block, "block")), head, "head")
    axes = draw.named_axis("key", symbols), draw.named_axis("query", symbols, autorange="reversed")
    return draw.laid_out(f"Attention in block {block}, head {head}", [draw.heatmap(weights, zmin=0, zmax=1)], *axes)


def gates(run: Run, text: str = "", layer: int = 1, gate: str = "state") -> Figure:
    text, symbols = example(run, text)
    found = numbered(sequences.recurrent_values(run, text), layer, "layer")
    if gate != "state" and gate not in found.gates:
        raise InputError(f"gate: choose one of {', '.join(['state', *found.gates])}; got {gate!r:.60}")
    is_gate = gate in found.gates
    trace = (
        draw.heatmap(found.gates[gate], zmin=0, zmax=1)
        if is_gate
        else draw.heatmap(found.states, draw.SIGNED, zmid=0)
    )
    title = f"The {gate}{' gate' * is_gate} of recurrent layer {layer}"
    return draw.laid_out(title, [trace | {"y0": 1, "dy": 1}], draw.named_axis("symbol", symbols), draw.axis("unit"))


CHARTS = {
    "gradient_by_position": Chart(gradient_by_position, READS_SEQUENCES),
    "embeddings": Chart(embeddings, READS_SEQUENCES),
    "attention": Chart(attention, Need("a transformer block", lambda run: run.settings.model.blocks)),
    "gates": Chart(gates, Need("a recurrent layer", lambda run: run.settings.model.recurrent != "none")),
}
