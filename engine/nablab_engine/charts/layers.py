"""Charts of the layers at the present step, and in the steps before an overflow."""

from functools import partial

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.charts import drawing as draw
from nablab_engine.charts.curves import by_layer
from nablab_engine.charts.drawing import Chart, Figure, Need, Part, numbered
from nablab_engine.doctor.postmortem import post_mortem
from nablab_engine.errors import InputError
from nablab_engine.figures import figure
from nablab_engine.nn.activations import applied
from nablab_engine.nn.norms import BatchNormSpec
from nablab_engine.probes.histograms import Histograms, flat_share, histograms
from nablab_engine.probes.modes import batch_norms
from nablab_engine.probes.signals import predicted_spreads, spreads
from nablab_engine.probes.start import activation_gradients, start_of
from nablab_engine.training.run import Run

HAS_ACTIVATION = Need(
    "an activation function", lambda run: any(block.has_activation for block in run.setup.architecture.layers[:-1])
)
HAS_BATCH_NORM = Need(
    "batch norm", lambda run: any(isinstance(node.spec, BatchNormSpec) for node in run.setup.architecture.nodes)
)
HAS_DIVERGED = Need("a run that has diverged", lambda run: run.divergence)


def layer_axis(run: Run, hidden_only: bool = False) -> Part:
    return draw.named_axis("layer", [layer.name for layer in run.layers[: -1 if hidden_only else None]])


def colours(run: Run) -> list[str]:
    count = len(run.layers)
    return [draw.layer_colour(index, count) for index in range(count)]


def log_bars(run: Run, title: str, what: str, values: Floats) -> Figure:
    """A log axis has no place for 0 or an overflow, so each layer's label gives its number."""
    names = [f"{layer.name}: {figure(value)}" for layer, value in zip(run.layers, values.tolist(), strict=True)]
    x = draw.named_axis("layer", names, range=[-0.5, len(names) - 0.5])
    traces = [draw.bars(what, values, colours(run), logarithmic=True)]
    low, high = draw.log_range(traces, 1e-3, 1)
    return draw.laid_out(title, traces, x, draw.log_axis(what, range=[low - 1, high]))


def gradients(run: Run) -> Figure:
    return log_bars(run, "Gradient norm by layer", "gradient norm", run.next_step().grad_norms)


def updates(run: Run) -> Figure:
    return log_bars(run, "Update ratio", "‖change‖ / ‖weights‖", run.next_step().update_ratios)


def first_loss(run: Run) -> Figure:
    start = start_of(run)
    losses = {f"at step {start.step:,}": start.loss, "the best constant guess": start.chance}
    losses |= {} if start.even is None else {f"ln({start.classes})": start.even}
    trace = draw.bars("loss", list(losses.values()), [draw.TRAIN, draw.MUTED, draw.MUTED], texttemplate="%{y:.3g}")
    return draw.laid_out("First loss", [trace], draw.named_axis("", losses), draw.axis("training loss"))


def dead(run: Run) -> Figure:
    found = run.evaluation()
    kinds = ("dead", found.dead, draw.BAD), ("saturated", found.saturated, draw.CLASSES[0])
    traces = [draw.bars(name, [flags.mean() for flags in layers], colour) for name, layers, colour in kinds]
    axes = layer_axis(run, hidden_only=True), draw.share_axis("share of units")
    return draw.laid_out("Dead or saturated units by layer", traces, *axes, barmode="stack")


def spread(run: Run) -> Figure:
    signals = run.signals()
    at = np.arange(len(signals))
    traces = [draw.line("measured", at, spreads(signals), draw.TRAIN, True) | {"mode": "lines+markers"}]
    if (predicted := predicted_spreads(run, signals)) is not None:
        traces.append(draw.line("predicted for a fresh draw", at, predicted, draw.MUTED, True, dash="dot"))
    y = draw.log_axis("standard deviation of the outputs", range=draw.log_range(traces, 0.1, 10))
    return draw.laid_out("Spread by depth", traces, layer_axis(run, hidden_only=True), y)


def distributions(run: Run, title: str, found: Histograms, what: str) -> Figure:
    """Each layer is a column. Exact zeros are not in it, so its label gives their share."""
    trace = draw.heatmap(found.shares.T, y=found.centres.tolist(), colorbar={"title": {"text": "share"}}, xgap=3)
    layers = zip(run.layers, found.zeros.tolist(), strict=False)
    names = [f"{layer.name} ({zeros:.0%} zero)" if zeros else layer.name for layer, zeros in layers]
    return draw.laid_out(title, [trace], draw.named_axis("layer", names), draw.axis(what))


def activations(run: Run) -> Figure:
    found = histograms([layer.activations for layer in run.signals()])
    return distributions(run, "Activations by layer", found, "activation")


def gradient_sizes(run: Run) -> Figure:
    return distributions(
        run, "Gradients by layer", histograms(run.gradients(), True), "log₁₀ of the gradient's size"
    )


def activation_sizes(run: Run) -> Figure:
    found = histograms(activation_gradients(run), logarithmic=True)
    return distributions(run, "Gradients of the activations", found, "log₁₀ of the gradient's size")


def weight_values(run: Run) -> Figure:
    weights = [block.weights(run.state.weights) for block in run.setup.architecture.layers]
    return distributions(run, "Weights by layer", histograms(weights), "weight")


def saturation(run: Run) -> Figure:
    stages = run.evaluator.training_pass().stages[:-1]
    shares = [flat_share(stage.activation) if stage.activation else np.nan for stage in stages]
    axes = layer_axis(run, hidden_only=True), draw.share_axis("share of sums on a flat part")
    return draw.laid_out("Saturation by layer", [draw.bars("nearly flat", shares, colours(run))], *axes)


def slope(run: Run, layer: int | None = None) -> Figure:
    stages = run.evaluator.training_pass().stages[:-1]
    layers = {number: stage.activation for number, stage in enumerate(stages, 1) if stage.activation}
    if (layer := min(layers) if layer is None else layer) not in layers:
        raise InputError(f"layer: choose one that has an activation function, of {list(layers)}; got {layer!r}")
    chosen = layers[layer]
    sums = histograms([chosen.x.without_padding(chosen.z)])
    curve = applied(type(chosen), np.union1d(np.linspace(-4, 4, 161), [sums.low, sums.high])[None])
    traces = [
        draw.bars("share of sums", sums.shares[0], "rgba(86, 96, 112, 0.25)", x=sums.centres.tolist(), yaxis="y2"),
        draw.line("activation", curve.z[0], curve.a[0], draw.TRAIN),
        draw.line("slope", curve.z[0], curve.slope(np.empty_like(curve.z))[0], draw.VALIDATION),
    ]
    title, hidden_axis = f"{chosen.label} and its slope, in layer {layer}", {"overlaying": "y", "visible": False}
    return draw.laid_out(title, traces, draw.axis("weighted sum"), draw.axis("value"), yaxis2=hidden_axis)


def batch_norm(run: Run, norm: int = 1) -> Figure:
    found = numbered(batch_norms(run), norm, "norm")
    kinds = [("running", found.running_mean, found.running_variance, draw.VALIDATION)]
    kinds += [("next batch", found.batch_mean, found.batch_variance, draw.TRAIN)] * found.is_measured
    traces = [
        draw.dots(name, np.arange(1, len(mean) + 1) + 0.2 * at, mean, color=colour)
        | {"error_y": {"array": draw.numbers(np.sqrt(variance)), "color": colour, "width": 0}}
        for at, (name, mean, variance, colour) in enumerate(kinds)
    ]
    return draw.laid_out(f"Batch norm {norm}", traces, draw.axis("unit"), draw.axis("mean ± standard deviation"))


def gamma_beta(run: Run, norm: int = 1) -> Figure:
    found = numbered(batch_norms(run), norm, "norm")
    units = np.arange(1, len(found.gamma) + 1)
    traces = [
        draw.dots("γ", units, found.gamma, color=draw.TRAIN),
        draw.dots("β", units, found.beta, color=draw.VALIDATION),
    ]
    return draw.laid_out(f"γ and β of batch norm {norm}", traces, draw.axis("unit"), draw.axis("value"))


def last_steps(title: str, quantity: str, what: str, run: Run) -> Figure:
    found = post_mortem(run)
    assert found
    steps = np.array([moment.step for moment in found.moments])
    traces = by_layer(run, steps, np.array([getattr(moment, quantity) for moment in found.moments]), True)
    return draw.laid_out(f"{title} before the overflow", traces, draw.axis("step", dtick=1), draw.log_axis(what))


CHARTS = {
    "gradients": Chart(gradients),
    "updates": Chart(updates),
    "first_loss": Chart(first_loss),
    "activation_gradients": Chart(activation_sizes, draw.HAS_HIDDEN),
    "batch_norm": Chart(batch_norm, HAS_BATCH_NORM),
    "gamma_beta": Chart(gamma_beta, HAS_BATCH_NORM),
    "gradient_sizes": Chart(gradient_sizes),
    "weight_values": Chart(weight_values),
    "dead": Chart(dead, draw.HAS_HIDDEN),
    "spread": Chart(spread, draw.HAS_HIDDEN),
    "activations": Chart(activations, draw.HAS_HIDDEN),
    "saturation": Chart(saturation, HAS_ACTIVATION),
    "slope": Chart(slope, HAS_ACTIVATION),
    "last_sums": Chart(partial(last_steps, "Each layer's sums", "sums", "root mean square"), HAS_DIVERGED),
    "last_gradients": Chart(partial(last_steps, "Gradient norms", "grad_norms", "norm"), HAS_DIVERGED),
    "last_weights": Chart(partial(last_steps, "Weight norms", "weight_norms", "norm"), HAS_DIVERGED),
}
