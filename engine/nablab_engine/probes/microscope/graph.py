"""An example's computation graph shows all of a small network, or else the path from one weight to the loss."""

from dataclasses import dataclass, field
from itertools import count

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.features import indexed
from nablab_engine.nn.activations import Activation
from nablab_engine.nn.dense import Dense
from nablab_engine.nn.heads import LEAST_CHANCE, Head, SoftmaxHead, SoftmaxTwiceHead, clipped, softmax
from nablab_engine.nn.layer import Tensor
from nablab_engine.nn.losses import ClippedCrossEntropy, Distance
from nablab_engine.nn.network import Stage
from nablab_engine.nn.norms import Norm
from nablab_engine.probes.microscope.example import Example, Weight

WHOLE_LAYERS, WHOLE_WEIGHTS = 4, 20  # a network is drawn whole up to this many layers, of this many weights each
OUTPUTS_SHOWN = 6


@dataclass(frozen=True)
class Path:
    """A wire affects the loss through the wire `via`. The gradient from there is multiplied by `slope`."""

    via: str
    slope: float
    rule: str


@dataclass
class Wire:
    """A wire carries one number. Its value and gradient are read from the layers, and not computed here."""

    name: str
    value: float
    gradient: float | None = None
    node: str = ""  # the operation that makes it
    rule: str = ""  # its formula, which uses the names of other wires
    sources: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    elsewhere: str = ""  # this names the paths that are not drawn, if there are any
    weight: Weight | None = None
    given: dict[str, float] = field(default_factory=dict)  # the symbols that only its own rule uses

    def feeds(self, later: "Wire", slope: float, rule: str) -> None:
        self.paths.append(Path(later.name, slope, rule))


class Graph:
    """The wires stand in columns, in the order of the forward pass. `given` has their rules' other symbols."""

    def __init__(self, example: Example, weight: Weight) -> None:
        weight.position(example.setup)  # this raises an error if the network has no such weight
        self._example, self._stages = example, example.network.stages
        self.columns: list[list[Wire]] = []
        self.given = {"c": example.importance}
        blocks, layers = example.setup.architecture.layers, example.network.layers.values()
        small = len(blocks) <= WHOLE_LAYERS and all(block.slot.size <= WHOLE_WEIGHTS for block in blocks)
        self.whole = small and all(isinstance(layer, Dense | Activation) for layer in layers)
        self._add_loss(self._add_everything() if self.whole else self._follow(weight))
        self.wires = {wire.name: wire for column in self.columns for wire in column}

    def _add_everything(self) -> dict[int, Wire]:
        """Add every unit. The numbers of weights, biases and hidden units run on from one layer to the next."""
        values = self._stages[0].x.value[:, 0].tolist()
        inputs = [Wire(indexed("x", number), value) for number, value in enumerate(values, 1)]
        self.columns.append(inputs)
        weights, biases, units = count(1), count(1), count(1)
        for layer, stage in enumerate(self._stages, 1):
            parameters, sums, outputs = [], [], []
            for unit in range(stage.block.units):
                own = [
                    self._weight(indexed("w", next(weights)), Weight(layer, unit + 1, n + 1))
                    for n in range(len(inputs))
                ]
                bias = self._weight(indexed("b", next(biases)), Weight(layer, unit + 1, 0))
                number = next(units)
                total = read(indexed("z", number) if stage.activation else self._output(unit), stage.sums, unit)
                add_up(total, list(zip(own, inputs, strict=True)), bias)
                parameters += [*own, bias]
                sums.append(total)
                if stage.activation:
                    outputs.append(activated(indexed("h", number), stage, unit, total))
            self.columns += [parameters, sums, outputs] if outputs else [parameters, sums]
            inputs = outputs
        return dict(enumerate(sums))

    def _follow(self, weight: Weight) -> dict[int, Wire]:
        stage, example = self._stages[weight.layer - 1], self._example
        at, x = main_use(stage, weight)
        total = read("z" if stage.activation else self._output(at), stage.sums, at)
        own = self._weight("w" if weight.input else "b", weight)
        own.elsewhere = "the other pixels" if stage.block.spec.makes_maps else ""
        rest = Wire("rest", total.value - own.value * x, rule="the unit's other terms")
        if weight.input:
            self.columns.append([factor := Wire("x", x)])
            add_up(total, [(own, factor)], rest)
        else:
            add_up(total, [], own, rest)
        self.columns.append([own, rest])

        network, shown = example.network, self._outputs_shown(None if stage.activation else at)
        outputs = {k: read(self._output(k), network.output, k, "Σ") for k in shown}
        if stage.activation:
            hidden = self._add_unit(stage, at, total)
            hidden.elsewhere = "the other outputs" if len(shown) < len(network.output.value) else ""
            slopes = example.slopes(network.output, shown, stage.activation.y, at, network.backward)
            for output, slope in zip(outputs.values(), slopes, strict=True):
                output.node, output.sources = "later layers", ["h"]
                hidden.feeds(output, slope, f"∂{output.name}/∂h")
        else:
            outputs[at] = total
        self.columns.append(list(outputs.values()))
        return outputs

    def _add_unit(self, stage: Stage, at: int, total: Wire) -> Wire:
        """Add a hidden unit's sum, its norm if it has one, and its activation. Return the last of these."""
        self.columns.append([total])
        if norm := stage.norm:
            normed = read("n", norm.y, at, "norm", "γ × (z − mean) / spread + β", "z")
            normed.given = norm_numbers(norm, at)
            (slope,) = self._example.slopes(norm.y, [at], norm.x, at, norm.backward)
            total.feeds(normed, slope, "∂n/∂z")
            total.elsewhere = "the layer's mean and spread" if norm.measured else ""
            self.columns.append([normed])
        self.columns.append([activated("h", stage, at, self.columns[-1][0])])
        return self.columns[-1][0]

    def _add_loss(self, outputs: dict[int, Wire]) -> None:
        """Add the head and the loss. Cross-entropy's gradient goes straight to the logits, as in training."""
        example, loss = self._example, self._example.setup.objective.loss
        classes, weighted = len(example.targets), "" if example.importance == 1 else "c × "
        z = example.network.output.value
        self._p = loss.head.forward(z, np.empty_like(z))
        predictions = outputs if loss.head.label == "linear" else self._add_head(outputs)
        y = {k: indexed("y", k) if classes > 1 else "y" for k in outputs}
        self.given |= {name: example.targets.item(k) for k, name in y.items()}
        end = Wire("L", example.loss, 1, loss.label, sources=[wire.name for wire in predictions.values()])
        self.columns.append([end])

        if isinstance(loss, ClippedCrossEntropy):
            end.rule, end.given = clipped_rule(predictions, self._p, int(example.label))
            end.rule = weighted + end.rule
            slopes = example.importance * loss.gradient_at(self._p, example.targets)
            for k, p in predictions.items():
                self._link_prediction(outputs, k, p, end, slopes.item(k), f"∂L/∂{p.name}")
            return
        if not isinstance(loss, Distance):
            right = predictions[int(example.label)].name if classes > 1 else "p" if example.label else "1 − p"
            end.rule = f"{weighted}−ln({right})"
            for k, output in outputs.items():
                error = predictions[k].value - self.given[y[k]]
                output.feeds(end, example.importance * error, f"{weighted}({predictions[k].name} − {y[k]})")
            return
        penalty, slope = loss.rules
        penalties = " + ".join(
            [penalty.format(p=predictions[k].name, y=y[k]) for k in outputs] + ["others"] * (len(y) < classes)
        )
        if len(y) < classes:
            end.given = {"others": np.delete(loss.penalty(self._p, example.targets), list(y)).sum().item()}
        end.rule = weighted + (f"({penalties}) / {classes}" if classes > 1 else penalties)
        for k, p in predictions.items():
            local = example.importance * loss.slope(self._p, example.targets).item(k) / classes
            rule = weighted + slope.format(p=p.name, y=y[k]) + f" / {classes}" * (classes > 1)
            self._link_prediction(outputs, k, p, end, local, rule)

    def _add_head(self, outputs: dict[int, Wire]) -> dict[int, Wire]:
        head, z = self._example.setup.objective.head, self._example.network.output.value
        names, predictions = [wire.name for wire in outputs.values()], {}
        for k, output in outputs.items():
            rule, given = head_rule(head, output.name, outputs, z)
            predictions[k] = Wire(
                "p" + output.name[1:], self._p.item(k), None, head.label, rule, names, given=given
            )
        self.columns.append(list(predictions.values()))
        return predictions

    def _link_prediction(
        self, outputs: dict[int, Wire], k: int, p: Wire, end: Wire, slope: float, rule: str
    ) -> None:
        """Connect a prediction to the loss, and to every logit, since under softmax it depends on them all."""
        p.feeds(end, slope, rule)
        if p is outputs[k]:
            return
        p.gradient, head = slope, self._example.setup.objective.head
        slopes = head.backward(self._example.network.output.value, self._p, np.eye(len(self._p))[:, [k]])
        for j, output in outputs.items():
            output.feeds(p, slopes.item(j), f"∂{p.name}/∂{output.name}")
            output.elsewhere = "the other classes" if len(outputs) < len(self._p) else ""

    def _outputs_shown(self, followed: int | None) -> list[int]:
        """If there are many classes, show the followed one, the right one and the likeliest others."""
        z = self._example.network.output.value[:, 0]
        wanted = (followed, int(self._example.label))
        return sorted(sorted(range(len(z)), key=lambda k: (k not in wanted, -z[k]))[:OUTPUTS_SHOWN])

    def _output(self, unit: int) -> str:
        dataset, head = self._example.setup.dataset, self._example.setup.objective.head
        if dataset.outputs > 1:
            return indexed("o", unit)
        return "ŷ" if head.label == "linear" and not dataset.classes else "o"

    def _weight(self, name: str, weight: Weight) -> Wire:
        example, slot = self._example, self._stages[weight.layer - 1].block.slot
        at = weight.input - 1, weight.unit - 1
        return Wire(name, slot.of(example.weights).item(at), slot.of(example.gradient).item(at), weight=weight)


def head_rule(head: Head, name: str, outputs: dict[int, Wire], z: Floats) -> tuple[str, dict[str, float]]:
    """Return the formula for the prediction of one output, and the numbers in it that have no wire."""
    if isinstance(head, SoftmaxTwiceHead):
        sums = {"sum₁": np.exp(z).sum().item(), "sum₂": np.exp(softmax(z, np.empty_like(z))).sum().item()}
        return f"exp(exp({name}) / sum₁) / sum₂", sums
    if not isinstance(head, SoftmaxHead):
        return f"{head.label}({name})", {}
    total = " + ".join([f"exp({wire.name})" for wire in outputs.values()] + ["others"] * (len(outputs) < len(z)))
    return f"exp({name}) / ({total})", {"others": np.exp(np.delete(z, list(outputs))).sum().item()}


def clipped_rule(predictions: dict[int, Wire], p: Floats, label: int) -> tuple[str, dict[str, float]]:
    """Return the formula of cross-entropy on clipped predictions, and the numbers in it that have no wire."""
    terms = {k: f"clip({wire.name}, ε, 1 − ε)" for k, wire in predictions.items()}
    given = {"ε": LEAST_CHANCE, "others": np.delete(clipped(p), list(terms)).sum().item()}
    if len(p) == 1:
        return f"−ln({terms[0]})" if label else f"−ln(1 − {terms[0]})", given
    total = " + ".join([*terms.values(), *["others"] * (len(terms) < len(p))])
    return f"−ln({terms[label]} / ({total}))", given


def read(name: str, tensor: Tensor, at: int, node: str = "", rule: str = "", *sources: str) -> Wire:
    return Wire(name, tensor.value.item(at), tensor.grad.item(at), node, rule, list(sources))


def add_up(total: Wire, products: list[tuple[Wire, Wire]], *addends: Wire) -> None:
    """A product gives each factor the other as its slope. A sum hands the gradient on unchanged."""
    total.node = "Σ"
    total.rule = " + ".join([f"{w.name} × {x.name}" for w, x in products] + [wire.name for wire in addends])
    total.sources = [w.name for w, _ in products] + [wire.name for wire in addends]
    for w, x in products:
        w.sources = [x.name]
        w.feeds(total, x.value, x.name)
        if x.gradient is not None:
            x.feeds(total, w.value, w.name)
    for wire in addends:
        if wire.gradient is not None:
            wire.feeds(total, 1, "1")


def activated(name: str, stage: Stage, at: int, z: Wire) -> Wire:
    activation = stage.activation
    assert activation
    output = read(name, activation.y, at, activation.label, f"{activation.label}({z.name})", z.name)
    z.feeds(output, activation.slope(np.empty_like(activation.z)).item(at), f"{activation.label}′({z.name})")
    return output


def norm_numbers(norm: Norm, at: int) -> dict[str, float]:
    """Return the numbers that a norm applies to one value. An array has an entry per unit, or only one entry."""
    arrays = {"γ": norm.gamma, "β": norm.beta, "mean": norm.mean, "spread": norm.spread}
    return {symbol: array.item(at * array.size // norm.x.value.size) for symbol, array in arrays.items()}


def main_use(stage: Stage, weight: Weight) -> tuple[int, float]:
    """Choose the sum that a weight is followed into. Return its position, and what multiplies the weight there.

    A filter's weight is used at every pixel, so this is the pixel that adds most to its gradient.
    """
    x = stage.weighted.multiplied_by(weight.input - 1)
    pixel = int(np.abs(x * stage.sums.grad.reshape(stage.block.units, -1)[weight.unit - 1]).argmax())
    return (weight.unit - 1) * x.size + pixel, x.item(pixel)
