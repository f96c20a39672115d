"""One PyTorch training, as the looks see it. It may have several models and optimisers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import hypot, prod
from typing import Any
from weakref import WeakValueDictionary, ref

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from nablab.watch.messages import Clue, LayerLook, Look
from nablab.watch.recorder.copies import Restore
from nablab.watch.recorder.data_checks import check_penalties, check_rate, check_start
from nablab.watch.recorder.examiner import Examiner
from nablab.watch.recorder.predictions import Prediction
from nablab.watch.recorder.pytorch import copying
from nablab.watch.recorder.pytorch.checks import check_graph, check_training_mode, check_updates, dropout_of
from nablab.watch.recorder.pytorch.copying import Batch, ModelCopy
from nablab.watch.recorder.pytorch.forward import Pass
from nablab.watch.recorder.pytorch.graph import Flow, Graph
from nablab.watch.recorder.pytorch.models import Layer, Models, unwrapped
from nablab.watch.recorder.pytorch.tensors import (
    MOST_VALUES,
    copied,
    fetched,
    norm,
    on_processor,
    readable,
    sample,
    some_rows,
)
from nablab.watch.recorder.recorder import Recorder
from nablab.watch.recorder.samples import SENT_VALUES, STUCK, Array, is_stuck, summary, update_ratio
from nablab.watch.recorder.trials import LARGEST_COPY_BYTES, NO_COPY, unnoticed


class Training:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.models, self.examiner = recorder, Models(), Examiner(recorder)
        self.optimisers: WeakValueDictionary[int, Optimizer] = WeakValueDictionary()
        self.called: dict[int, bool] = {}  # the ids of the modules that ran in the first steps
        self.has_rivals = False
        self.copy: ModelCopy | None = None
        self.rates: list[float] = [0.0, 0.0, 0.0]  # their sum, their highest and the latest
        self.steps, self.where = 0, ""
        self._looks: dict[str, LayerLook] = {}
        self._before: dict[str, Array] = {}
        self._uncleared: dict[str, int] = {}  # the layers that still hold the gradient of an update, by optimiser
        self._had_gradient: set[str] = set()
        self._stale_updates = self._cut_at = 0
        self._usual_rate = np.nan
        self._loop_clue: Clue | None = None  # why no layer learns
        self._x: Array | None = None
        self._seen: Prediction | None = None
        self._first: tuple[nn.Module, Batch, Tensor] | None = None
        self._copied: Any = None

    @property
    def can_try(self) -> bool:
        return bool(self.copy) and len(self.optimisers) < 2

    def copy_for_trials(self) -> ModelCopy:
        assert self.copy
        self.copy.rate = self.rates[0] / max(self.steps, 1)
        return self.copy

    def state_bytes(self) -> int:
        return copying.state_bytes(self.models.tensors, list(self.optimisers.values()))

    def copy_state(self) -> Restore:
        return copying.copy_state(self.models.tensors, list(self.optimisers.values()))

    def numbers(self, tensors: list[Any]) -> list[float]:
        """All the tensors are fetched together, so the device is waited for only once."""
        waiting = [each.reshape(()).float() for each in tensors if isinstance(each, Tensor)]
        read = iter(torch.stack([each.to(waiting[0].device) for each in waiting]).tolist() if waiting else ())
        return [next(read) if isinstance(each, Tensor) else float(each) for each in tensors]

    def on_rate_change(self) -> None:
        """The listener applies the factor during each step."""

    def on_nan(self) -> None:
        """The listener has examined the graph already, unless the loss was on an accelerator."""

    def look_at_pass(self, graph: Graph, done: Pass) -> None:
        """Read what the forward pass left in the graph."""
        recorder, layer_of = self.recorder, self.models.layer_of
        flows, first = graph.flows(layer_of)
        if len(done.losses) > 1:  # some may be left from an evaluation
            positions = {None, *(node._sequence_nr() for node in graph.nodes)}
            done.losses = [call for call in done.losses if call.position in positions]
        for leaf in graph.leaves.values():
            if id(leaf) in layer_of:
                self.models.layers[layer_of[id(leaf)]].was_in_graph = True
        for name, flow in flows.items():
            self._read_flow(self.models.layers[name], flow)
        x = first if done.inputs is None else done.inputs
        is_wanted = x is not None and not x.is_sparse and (self.examiner.is_checking or x.shape[1:] == (2,))
        self._x = copied(some_rows(x)) if is_wanted else None
        predictions = [call.prediction() for call in done.losses[:4]]
        self._seen = predictions[0] if len(predictions) == 1 else None
        if self._uncleared:
            self._uncleared = {name: key for name, key in self._uncleared.items() if self._holds_gradient(name)}
        for model in self.models.roots:
            if not model.training and self._is_trained(model):
                recorder.report(check_training_mode(model, self.where))
        if self.examiner.is_checking:
            for call, seen in zip(done.losses, predictions, strict=False):
                recorder.report(call.check_shapes())
                if seen:
                    self.examiner.check_loss(seen)
        if not self.steps:
            for clue in check_graph(graph, done.losses, list(self.models.layers.values()), self.where):
                if clue.kind == "not_updating":
                    self._loop_clue = clue
                recorder.report(clue)
            if graph.has(["CompiledFunction"]):
                recorder.note("torch.compile hides the activations, so dead and saturated units are not measured.")
            if not done.losses:
                recorder.note(
                    "The loss is not a standard one, so it is not compared with chance or with the output."
                )
            self._first = self._first or self._first_batch(done)

    def look_after_pass(self) -> None:
        if self.recorder.schedule.is_opening:
            self._had_gradient |= set(filter(self._holds_gradient, self.models.layers))

    def look_before_update(self, key: int, optimiser: Optimizer | None) -> None:
        """Read the gradients as the optimiser gets them. Without an optimiser, every layer may be updated."""
        groups = optimiser.param_groups if optimiser else []
        own = {id(tensor) for group in groups for tensor in group["params"]}
        layers = [
            layer
            for layer in self.models.layers.values()
            if layer.weights and (not optimiser or any(id(tensor) in own for tensor in layer.weights))
        ]
        scale = float(getattr(optimiser, "grad_scale", None) or 1)  # a fused optimiser unscales by itself
        for layer in layers:
            layer.optimisers |= {key} if optimiser else set()
            self._read_gradient(layer, scale)
            self._before[layer.name] = sample(layer.weights[0])
        if self.recorder.schedule.is_opening:
            self._check_clearing(key, layers)
        if optimiser and not self.steps:
            self._begin_with(optimiser)

    def look_after_update(self, key: int) -> None:
        if any(not layer.module for layer in self.models.layers.values()):
            self.models.follow_variables()
        for name, before in self._before.items():
            if (layer := self.models.layers.get(name)) and layer.weights:
                look, after = self._look_of(layer), sample(layer.weights[0])
                look.update_ratio, look.weights = update_ratio(before, after), summary(after)
                if self.recorder.schedule.is_opening and look.update_ratio and self._holds_gradient(name):
                    self._uncleared[name] = key
        self._before = {}

    def finish_look(self, has_optimiser: bool) -> Look:
        recorder, layers = self.recorder, [layer for layer in self.models.layers.values() if layer.weights]
        for layer in [layer for layer in layers if not layer.has_moved]:
            layer.has_moved = not np.array_equal(sample(layer.weights[0]), layer.first_sample)
        trainable = [layer for layer in layers if layer.is_trainable]
        rate = self.rates[2] if self.optimisers else np.nan
        look = Look(recorder.step + 1, list(map(self._finished, trainable)), rate)
        if len(trainable) < len(layers):
            recorder.note("The charts leave out the layers that are frozen.")
        if self.models.has_special_tensors:
            recorder.note("Sharded, quantised and other special parameters are not measured.")
        if self.steps == 1:
            starts = [
                (layer, own)
                for layer, own in zip(trainable, look.layers, strict=True)
                if layer.weights[0].dim() > 1
            ]
            recorder.report(check_start([(own, layer.first_sample, layer.shape[1]) for layer, own in starts]))
        if self.steps >= 4 and self.examiner.is_checking:
            self.check_updates(has_optimiser)
        self.examiner.examine(look, self._x, self._seen)
        self._draw(look)
        if not recorder.schedule.is_opening:
            self._uncleared = {}
        self._looks, self._x, self._seen = {}, None, None
        return look

    def count_step(self, rate: float) -> None:
        total, highest, _ = self.rates
        self.rates, self.steps = [total + rate, max(highest, rate), rate], self.steps + 1
        self._cut_at = (self._cut_at or self.steps) if rate < highest / 100 else 0

    def check_updates(self, has_optimiser: bool) -> None:
        """A layer may begin to learn later, so its clue is revised for as long as the model is alive."""
        _, highest, rate = self.rates
        if self.optimisers and not highest:
            self._loop_clue = Clue("not_updating", "The learning rate is 0.", "Raise it.", self.where, False)
        if any(layer.weights for layer in self.models.layers.values()):
            found = [self._loop_clue, check_updates(self.models, self.called, has_optimiser, self.where)]
            self.recorder.revise("not_updating", max(found, key=lambda clue: clue.is_certain if clue else -1))
        if 0 < self._cut_at < self.steps / 2:
            message = f"The rate fell from {highest:.2g} to under a hundredth of that by step {self._cut_at:,}."
            advice = "Decay it more slowly. A scheduler that counts epochs must not step after each batch."
            self.recorder.note_rate(
                Clue("lr_too_low", f"{message} It is {rate:.2g} now.", advice, self.where, False)
            )
        else:
            self.recorder.note_rate(check_rate(highest, self._usual_rate, self.where))

    def _finished(self, layer: Layer) -> LayerLook:
        if (look := self._look_of(layer)).weights:
            layer.last_update = look
        elif layer.last_update:  # its optimiser steps less often than the leading one
            return replace(layer.last_update, name=layer.name)
        else:
            self._read_gradient(layer, 1)
            look.weights, look.update_ratio = summary(sample(layer.weights[0])), 0.0
        return look

    def _is_trained(self, model: nn.Module) -> bool:
        inside = set(model.modules())
        return any(
            layer.optimisers and layer.module and layer.module() in inside for layer in self.models.layers.values()
        )

    def _look_of(self, layer: Layer) -> LayerLook:
        if layer.name not in self._looks:
            self._looks[layer.name] = LayerLook(layer.name, layer.parameters, layer.shape[0])
        return self._looks[layer.name]

    def _read_flow(self, layer: Layer, flow: Flow) -> None:
        look, module = self._look_of(layer), layer.module and layer.module()
        if isinstance(module, nn.RNNBase | nn.RNNCellBase | nn.MultiheadAttention) and flow.activation:
            return  # these are its gates
        look.activation = flow.activation
        if (outputs := flow.outputs) is None or not outputs.is_floating_point() or outputs.dim() < 2:
            return
        values = readable(outputs)
        look.outputs, axis = summary(sample(values, SENT_VALUES)), 1 if flow.is_convolution else values.ndim - 1
        if flow.activation in STUCK and (values.shape[axis] == look.units or not module):
            others = (*range(axis), *range(axis + 1, values.ndim))
            # Later looks read fewer rows, since a unit must be stuck through several of them anyway.
            rows = 256 if self.recorder.schedule.is_opening else 1 + MOST_VALUES // 2 // prod(values.shape[1:])
            values = values[:rows]
            self.examiner.stuck_units.mark(look, fetched(is_stuck(flow.activation, values, others)), len(values))

    def _read_gradient(self, layer: Layer, scale: float) -> None:
        look = self._look_of(layer)
        gradients = [readable(gradient) for each in layer.weights if (gradient := each.grad) is not None]
        look.grad_norm = hypot(*map(norm, gradients)) / scale
        look.gradients = summary(sample(gradients[0], SENT_VALUES) / scale) if gradients else ""

    def _holds_gradient(self, name: str) -> bool:
        weights = self.models.layers[name].weights if name in self.models.layers else []
        return bool(weights and weights[0].grad is not None and sample(weights[0].grad).any())

    def _check_clearing(self, key: int, layers: Sequence[Layer]) -> None:
        names = {layer.name for layer in layers}
        stale = [name for name, owner in self._uncleared.items() if owner == key and name in self._had_gradient]
        self._stale_updates += bool(stale)
        if stale and self._stale_updates > 1:
            message = f"The gradient of layer {stale[0]} is never cleared, so it grows from step to step."
            advice = "Call optimizer.zero_grad() once for each step, before backward()."
            self.recorder.report(Clue("stale_gradients", message, advice, self.where))
        if names & self._had_gradient and not any(self._look_of(layer).grad_norm for layer in layers):
            message = "The gradients are cleared after backward() and before step(), so no weight changes."
            advice = "Call zero_grad(), backward() and step() in this order."
            self._loop_clue = Clue("not_updating", message, advice, self.where)
        self._had_gradient -= names

    def _first_batch(self, done: Pass) -> tuple[nn.Module, Batch, Tensor] | None:
        if not (batch := done.batch()) or self.state_bytes() > LARGEST_COPY_BYTES:
            return None
        wanted = {id(layer.weights[0]) for layer in self.models.layers.values() if layer.was_in_graph}
        for model in (unwrapped(done.modules[0]), *self.models.roots):
            if wanted <= set(map(id, model.parameters())):
                return model, batch, on_processor(done.losses[0].output)
        return None

    def _begin_with(self, optimiser: Optimizer) -> None:
        dropout = max((dropout_of(module) for root in self.models.roots for module in root.modules()), default=0)
        decay = max(group.get("weight_decay", 0) for group in optimiser.param_groups)
        # A decoupled decay is multiplied by the rate alone, and so it is far gentler.
        decay *= not optimiser.defaults.get("decoupled_weight_decay") or decay > 1
        self.recorder.report(check_penalties(dropout, decay, self.where))
        self.recorder.keep_copy()
        self._usual_rate = copying.usual_rate(optimiser)
        if self._first and not self.recorder.controls.refusal:
            with suppress(Exception), unnoticed():  # not every model can be copied
                self.copy, self._copied = (
                    ModelCopy(self._first[0], optimiser, *self._first[1:]),
                    ref(self._first[0]),
                )
        self._first = None
        if not self.copy:
            self.recorder.note(NO_COPY)

    def _draw(self, look: Look) -> None:
        live = self._copied and self._copied()
        if not (self.copy and self._seen and live is not None and self.examiner.wants_plane):
            return
        try:
            if any(module._forward_hooks or module._forward_pre_hooks for module in live.modules()):
                raise ValueError("the model's hooks would run too")
            with unnoticed():
                self.examiner.draw(look, self._seen, self.copy.predictor(live))
        except Exception as error:  # this runs the user's code, outside the user's loop
            self._copied = None
            self.recorder.note(f"The decision boundary cannot be drawn ({error!r:.120}).")
