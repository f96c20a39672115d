"""Listening to PyTorch's backward passes and optimisers, and telling from them what a step is.

A step is one step of the leading optimiser, which is the first to step. If the weights are updated by hand, a step
is one backward pass. Nothing here is put on the user's own objects, so they are saved and copied as before.
"""

from functools import partial
from math import isfinite
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor, nn
from torch.compiler import is_compiling
from torch.optim import Optimizer
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from nablab.watch.recorder.intercepting import listen, script_line
from nablab.watch.recorder.pytorch.checks import first_nan
from nablab.watch.recorder.pytorch.forward import ForwardListener, Pass
from nablab.watch.recorder.pytorch.graph import Graph
from nablab.watch.recorder.pytorch.tensors import is_at_hand, is_plain, tensors_in
from nablab.watch.recorder.pytorch.training import Training
from nablab.watch.recorder.recorder import Recorder
from nablab.watch.recorder.schedule import OPENING_STEPS

MOST_ACCUMULATED = 128  # after this many backward passes with no step, no optimiser is at work
KEPT_STEPS, KEPT_BYTES = 200, 500_000  # this many first batches are kept for trials, if they are this small
BY_HAND = 0  # the key that stands for an update without an optimiser


class Listener:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._training: Training | None = None
        self._forward = ForwardListener(recorder, self._is_deaf, self._lone_models, self._on_nan)
        self._given: WeakSet[nn.Module] = WeakSet()  # the models that `nablab.watch` was given
        self._met: WeakSet[nn.Module] = WeakSet()  # the outermost modules that a look has seen
        self.optimisers: WeakSet[Optimizer] = WeakSet()
        self._has_optimiser = self._has_seen_nan = self._awaits_closure = self._is_by_hand = False
        self._losses: list[Any] = []  # since the last step of any optimiser
        self._scaled: tuple[Tensor, Tensor] | None = None
        self._lead: int | None = None
        self._followers: dict[int, int] = {}  # the other optimisers' steps since the leader's last
        self._stepping: Optimizer | None = None
        self._rates: list[tuple[dict[str, Any], Any]] = []

        guarded, hear = recorder.guarded, partial(listen, is_deaf=self._is_deaf)
        before_step, after_step = guarded(self._before_step), guarded(self._after_step)

        def pre_hook(*given: Any) -> None:
            if not self._is_deaf():
                before_step(*given)

        def post_hook(*given: Any) -> None:
            if not self._is_deaf():
                after_step(*given)
                if self._rates:  # the recorder has stopped since the step began
                    self._restore_rates()

        recorder.undos += [
            hear(torch.autograd, "backward", guarded(self._before_backward), guarded(self._after_backward)),
            hear(Optimizer, "__init__", after=guarded(lambda _, made, *__, **___: self.add_optimiser(made))),
            hear(torch.amp.GradScaler, "scale", after=guarded(self._on_scale)),
            hear(torch.amp.GradScaler, "update", after=guarded(lambda *_, **__: self._losses.clear())),
            register_optimizer_step_pre_hook(pre_hook).remove,
            register_optimizer_step_post_hook(post_hook).remove,
        ]

    def introduce(self, models: list[Any], optimisers: list[Any]) -> None:
        self._given.update(model for model in models if isinstance(model, nn.Module))
        for optimiser in optimisers:
            if isinstance(optimiser, Optimizer):
                self.add_optimiser(optimiser)
        parts = [part for model in self._given for part in model.modules()]
        if any(hasattr(part, "_orig_mod") or part._compiled_call_impl for part in parts):
            self._forward.leave_modules()

    def add_optimiser(self, optimiser: Optimizer) -> None:
        self.optimisers.add(optimiser)
        self._has_optimiser = True

    def _is_deaf(self) -> bool:
        if is_compiling() or self._recorder.is_deaf or self._recorder.is_in_keras:
            return True
        return bool(torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())

    def _lone_models(self) -> list[nn.Module]:
        """A generator is often sampled in training mode on purpose, so rivals' evaluations are not checked."""
        if not (training := self._training) or not training.steps:
            return []
        is_alone = len(self.optimisers) < 2 or (training.steps > OPENING_STEPS and not training.has_rivals)
        return training.models.roots if is_alone else []

    def _on_scale(self, scaled: Tensor, scaler: object, outputs: Tensor) -> None:
        self._scaled = scaled, outputs

    def _before_backward(self, tensors: Any, *others: Any, **options: Any) -> None:
        recorder, forward = self._recorder, self._forward
        forward.backward_depth += 1
        if forward.backward_depth > 1 or not (self._training or self._is_reporter()):
            return
        if self._is_by_hand:
            self._end_update_by_hand()
        forward.log_validation()
        roots, done = [tensors] if type(tensors) is Tensor else list(tensors_in(tensors)), forward.done
        if scaled := self._scaled:
            roots, self._scaled = [scaled[1]] if roots[0] is scaled[0] else roots, None
        is_counted = self._awaits_closure or not self._stepping  # only a closure's first call counts
        if is_counted and is_plain(roots[0]) and roots[0].numel() == 1:
            loss = roots[0].item() if is_at_hand(roots[0]) else roots[0].detach().clone()
            self._losses.append(loss)
            if type(loss) is float:
                if isfinite(loss):
                    self._has_seen_nan = False
                else:
                    self._on_nan(roots)
        if done.modules and done.modules[0] not in self._met and recorder.schedule.has_time:
            recorder.is_looking = True
        if recorder.is_looking and is_counted:
            with recorder.measuring():
                graph = Graph(roots)
                self._survey(graph).look_at_pass(graph, done)
        if (training := self._training) and (recorder.is_looking or training.steps < KEPT_STEPS):
            self._keep_batch(training, done)
        forward.on_backward()

    def _after_backward(self, *_: Any, **__: Any) -> None:
        self._forward.backward_depth -= 1
        if self._forward.backward_depth or not (training := self._training):
            return
        if self._lead is None and (not self._has_optimiser or len(self._losses) > MOST_ACCUMULATED):
            self._begin_by_hand()
        if self._recorder.is_looking and (self._recorder.schedule.is_opening or self._stepping or not self._lead):
            with self._recorder.measuring():
                training.look_after_pass()
                if self._awaits_closure and self._stepping:
                    training.look_before_update(key_of(self._stepping), self._stepping)
                elif self._lead == BY_HAND:
                    training.look_before_update(BY_HAND, None)
        self._awaits_closure, self._is_by_hand = False, self._lead == BY_HAND

    def _is_reporter(self) -> bool:
        """In distributed training only rank 0 reports, and nothing is steered, since the ranks must stay alike."""
        if not self._training and torch.distributed.is_available() and torch.distributed.is_initialized():
            if torch.distributed.get_rank():
                self._recorder.stop()
            elif torch.distributed.get_world_size() > 1:
                self._recorder.controls.refusal = "A distributed training cannot be steered."
        return self._recorder.is_on

    def _survey(self, graph: Graph | None) -> Training:
        """Note the models of a pass, and where it is in the script."""
        training, done = self._training, self._forward.done
        leaves = list(graph.leaves.values()) if graph else []
        if not training or self._stepping or not all(map(training.models.knows, leaves)):
            training = self._find_models(leaves)
        if training.steps < 3:
            training.called |= self._forward.called
        self._forward.called = {}
        training.where = script_line()
        self._met.update(done.modules)
        self._forward.loss_name = done.losses[-1].name if done.losses else self._forward.loss_name
        return training

    def _find_models(self, leaves: list[Tensor]) -> Training:
        """If the models are all new, another training has begun."""
        training, done = self._training, self._forward.done
        optimised = {id(t): t for each in self.optimisers for group in each.param_groups for t in group["params"]}
        # Other leaves are inputs, unless the script has neither parameters nor an optimiser.
        weights = [leaf for leaf in leaves if isinstance(leaf, nn.Parameter) or id(leaf) in optimised]
        weights = weights or ([] if self._has_optimiser else [leaf for leaf in leaves if leaf.dim() or leaves[1:]])
        is_new = training and training.steps > 2 and done.modules and weights
        if not training or (is_new and not any(map(training.models.knows, weights))):
            training = self._training = Training(self._recorder)
            self._recorder.begin(training, self._on_end)
            self._has_seen_nan, self._lead = False, self._lead if self._lead == BY_HAND else None
        if self._stepping:
            weights += [tensor for group in self._stepping.param_groups for tensor in group["params"]]
        training.models.add(weights, [*self._given, *done.modules], optimised)
        return training

    def _keep_batch(self, training: Training, done: Pass) -> None:
        if len(done.losses) != 1 or not (training.steps < KEPT_STEPS or training.examiner.is_checking):
            return
        call, x, is_looking = done.losses[0], done.inputs, self._recorder.is_looking
        if is_looking or is_at_hand(call.target):
            with self._recorder.measuring():
                is_by_example = x is None or len(x) == call.target.shape[:1].numel()
                if is_by_example and call.target.numel() <= 4096 and (labels := call.labels()):
                    training.examiner.order.add(labels)
                is_wanted = is_looking or (x is not None and x.nbytes < KEPT_BYTES)
                if training.copy and is_wanted and (batch := done.batch()):
                    training.copy.keep(batch)

    def _on_nan(self, roots: list[Tensor]) -> None:
        is_first, self._has_seen_nan, done = not self._has_seen_nan, True, self._forward.done
        if is_first and self._is_reporter():
            with self._recorder.measuring():
                graph = Graph(roots)
                training = self._survey(graph)
                data = {"inputs": done.inputs, "targets": done.losses[-1].target if done.losses else None}
                for clue in first_nan(graph, training.models, data, self._recorder.step + 1, training.where):
                    self._recorder.report(clue)
                self._recorder.on_nan(self._recorder.step + 1)

    def _before_step(self, optimiser: Optimizer, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        if not (self._training or self._is_reporter()):
            return
        if self._rates:
            self._restore_rates()
        recorder = self._recorder
        self._stepping, self._awaits_closure = optimiser, any(arguments[1:]) or bool(options.get("closure"))
        if recorder.is_looking or not self._training:
            with recorder.measuring():
                self.add_optimiser(optimiser)
                key = key_of(optimiser)
                training = (
                    self._training if self._training and key in self._training.optimisers else self._survey(None)
                )
                training.optimisers[key] = optimiser
                if not self._awaits_closure:
                    training.look_before_update(key, optimiser)
        if (factor := recorder.controls.rate_factor) != 1:
            # The script and its scheduler see their own rate, since it is put back after the step.
            self._rates = [(group, group["lr"]) for group in optimiser.param_groups]
            for group, rate in self._rates:
                group["lr"] = rate * factor

    def _restore_rates(self) -> None:
        while self._rates:
            group, group["lr"] = self._rates.pop()

    def _after_step(self, optimiser: Optimizer, *_: Any) -> None:
        if id(optimiser) != id(self._stepping) or not (training := self._training):
            return  # an optimiser that wraps another counts once
        rate, key = optimiser.param_groups[0].get("lr", 0.0), key_of(optimiser)
        if type(rate) is not float:
            rate = float(rate) if not isinstance(rate, Tensor) or self._recorder.is_looking else training.rates[2]
        if self._rates:
            self._restore_rates()
        self._stepping, self._awaits_closure = None, False
        losses, self._losses = self._losses, []
        loss, steps = sum(losses[1:], losses[0]) if losses else None, 1
        if self._recorder.is_looking:
            with self._recorder.measuring():
                training.optimisers[key] = optimiser
                training.look_after_update(key)
        if self._lead not in (None, BY_HAND, key):
            steps = self._followers[key] = self._followers.get(key, 0) + 1
            if steps < 3:  # the leader may have finished, and then this optimiser takes its place
                self._on_follower(training, key, loss)
                return
        if self._lead == BY_HAND:
            self._recorder.controls.refusal, self._is_by_hand = "", False
        self._lead = key
        self._followers.clear()
        self._end_step(training, loss, rate, steps)

    def _on_follower(self, training: Training, key: int, loss: Any) -> None:
        if loss is not None and self._recorder.is_looking:
            training.has_rivals = True
            model = next((layer.model for layer in training.models.layers.values() if key in layer.optimisers), "")
            self._recorder.log(f"loss of {model or 'another optimiser'}", loss)

    def _end_step(self, training: Training, loss: Any, rate: float, steps: int = 1) -> None:
        look = None
        training.count_step(rate)
        if self._recorder.is_looking:
            with self._recorder.measuring():
                look = training.finish_look(self._has_optimiser)
        self._recorder.end_step(loss, look, steps)

    def _begin_by_hand(self) -> None:
        """Count the backward passes so far as steps."""
        assert self._training
        self._lead, (*earlier, last) = BY_HAND, self._losses or [None]
        self._recorder.controls.refusal = "No optimiser updates these weights, so they cannot be steered."
        self._losses = [] if last is None else [last]
        for loss in earlier:
            self._training.count_step(0.0)
            self._recorder.count_step(loss)

    def _end_update_by_hand(self) -> None:
        if self._is_by_hand and (training := self._training):
            self._is_by_hand, loss = False, self._losses.pop() if self._losses else None
            if self._recorder.is_looking:
                with self._recorder.measuring():
                    training.look_after_update(BY_HAND)
            self._end_step(training, loss, 0.0)

    def _on_end(self) -> None:
        assert self._training
        if self._lead is None and self._losses:
            self._begin_by_hand()
            self._is_by_hand = True
        self._end_update_by_hand()
        self._forward.on_end()
        if self._training.steps > 1:
            self._training.check_updates(self._has_optimiser)
        self._training.examiner.check_targets()


def key_of(optimiser: Optimizer) -> int:
    """An optimiser that is made again for the same parameters counts as the same one."""
    for group in optimiser.param_groups:
        for tensor in group["params"]:
            return id(tensor)
    return id(optimiser)
