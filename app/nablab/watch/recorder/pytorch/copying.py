"""Copies of a PyTorch training: states to go back to, and a model to try cures on."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any
from weakref import ref

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from nablab.watch.recorder.copies import Restore
from nablab.watch.recorder.predictions import Targets
from nablab.watch.recorder.pytorch.checks import DROPOUTS, dropout_of
from nablab.watch.recorder.pytorch.losses import LossCall
from nablab.watch.recorder.pytorch.tensors import array, is_finite, mapped, on_processor, tensors_in
from nablab.watch.recorder.samples import Array
from nablab.watch.recorder.trials import Cure

MOST_BATCHES, BATCHES_BYTES = 200, 64_000_000
# A script may apply one of these between its model and its loss.
ENDINGS: list[Callable[[Tensor], Tensor]] = [lambda z: z, torch.sigmoid, lambda z: z.log_softmax(-1)]


def usual_rate(optimiser: Optimizer) -> float:
    settings = optimiser.defaults.keys()
    return 1e-3 if settings & {"betas", "alpha"} else 1.0 if settings & {"rho", "history_size"} else 0.03


def state_bytes(tensors: Sequence[Tensor], optimisers: Sequence[Optimizer]) -> int:
    return sum(tensor.nbytes for tensor in tensors_in([tensors, [each.state for each in optimisers]]))


def copy_state(tensors: Sequence[Tensor], optimisers: Sequence[Optimizer]) -> Restore:
    """The rates are left as they are, since they belong to the script's schedule."""
    values = [(ref(tensor), on_processor(tensor)) for tensor in tensors]
    states = [(ref(each), mapped(on_processor, each.state_dict()["state"])) for each in optimisers]

    def restore() -> None:
        for reference, value in values:
            if (tensor := reference()) is not None:
                tensor.data.copy_(value)
                if tensor.is_leaf and tensor.grad is not None:
                    tensor.grad.zero_()
        for owner, state in states:
            if optimiser := owner():
                groups = optimiser.param_groups
                optimiser.load_state_dict({**optimiser.state_dict(), "state": mapped(torch.clone, state)})
                optimiser.param_groups = groups  # the script may hold on to these very dictionaries

    return restore


@dataclass
class Batch:
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    loss: LossCall  # without its output

    @property
    def size(self) -> int:
        return sum(tensor.nbytes for tensor in tensors_in([self.arguments, self.options, self.loss.target]))


class ModelCopy:
    """The model and its optimiser as they were before the first step, and recent batches."""

    def __init__(self, model: nn.Module, optimiser: Optimizer, first: Batch, output: Tensor) -> None:
        memo: dict[int, Any] = {id(tensor): on_processor(tensor) for tensor in model.buffers()}
        for tensor in model.parameters():
            memo[id(tensor)] = nn.Parameter(on_processor(tensor), tensor.requires_grad)
        memo[id(optimiser.state)] = defaultdict(dict)
        self._start = deepcopy((model, optimiser), memo)
        self._first, self._first_output = first, output
        self._batches, self._bytes = deque[Batch](), 0
        self._ending: Callable[[Tensor], Tensor] | None = None
        self._drawn: nn.Module | None = None
        self.rate, self.usual_rate = 0.0, usual_rate(optimiser)
        self.keep(first)

    def keep(self, batch: Batch) -> None:
        self._batches.append(batch)
        self._bytes += batch.size
        while len(self._batches) > MOST_BATCHES or (self._bytes > BATCHES_BYTES and len(self._batches) > 1):
            self._bytes -= self._batches.popleft().size

    def predictor(self, live: nn.Module) -> Callable[[Array], Array]:
        """Return a function that predicts with the live model's weights, and never calls the live model."""
        ending = self._find_ending()
        model = self._drawn = self._drawn or deepcopy(self._start[0]).eval()
        for own, theirs in zip(*([*each.parameters(), *each.buffers()] for each in (model, live)), strict=True):
            own.data.copy_(theirs.data)
        like = self._first.arguments[0]
        return torch.no_grad()(lambda x: array(ending(next(tensors_in(model(torch.from_numpy(x).to(like)))))))

    def train(self, cure: Cure) -> Iterator[None]:
        self._find_ending()
        torch.default_generator.manual_seed(0)
        model, optimiser = deepcopy(self._start)
        batches = self._scaled(list(self._batches), cure)
        # Scoring a copy on batches that it has trained on would make any higher rate look like a cure.
        self._model, self._scored = model, batches[3::4] if len(batches) >= 8 else batches
        apply_cure(cure, model, optimiser, self.rate)
        for batch in cycle([batch for at, batch in enumerate(batches) if at % 4 != 3 or len(batches) < 8]):

            def closure(batch: Batch = batch) -> Tensor:
                optimiser.zero_grad()
                call = self._called(model, batch)
                loss = call.function(call.output, call.target, *call.others, **call.options).mean()
                loss.backward()
                return loss

            with torch.enable_grad():
                optimiser.step(closure)
            yield

    def loss_of_chance(self) -> float:
        if not all(map(is_finite, self._model.parameters())):
            return np.inf
        with torch.no_grad():
            found = [self._called(self._model.eval(), batch).prediction() for batch in self._scored[-16:]]
        targets, predictions = Targets(), [seen for seen in found if seen]
        for seen in predictions:
            targets.add(seen)
        return float(np.mean([targets.loss_of_chance(seen) for seen in predictions] or np.nan))

    def _called(self, model: nn.Module, batch: Batch) -> LossCall:
        assert self._ending
        call, size = batch.loss, self._first_output.numel() // self._first.loss.target.numel()
        found = tensors_in(model(*mapped(torch.clone, batch.arguments), **batch.options))
        output = next(tensor for tensor in found if tensor.numel() == size * call.target.numel())
        shape = call.target.shape if size == 1 else (-1, *self._first_output.shape[1:])
        # Some losses raise an error on a NaN.
        return replace(call, output=self._ending(output.nan_to_num()).reshape(shape))

    def _find_ending(self) -> Callable[[Tensor], Tensor]:
        """The copy must give what the script gave its loss on the first batch, apart from dropout's noise."""
        if not self._ending:
            errors, wanted = [], self._first_output.float()
            for self._ending in ENDINGS:
                with torch.no_grad():
                    output = self._called(deepcopy(self._start[0]), self._first).output
                errors.append(float((output - wanted).norm() / (wanted.norm() + 1e-20)))
            self._ending = None
            if not min(errors) < (3 if any(map(dropout_of, self._start[0].modules())) else 0.05):
                raise ValueError("the script changes the model's output before the loss")
            self._ending = ENDINGS[errors.index(min(errors))]
        return self._ending

    def _scaled(self, batches: list[Batch], cure: Cure) -> list[Batch]:
        if cure.scales_inputs:
            scaled = standardised([batch.arguments[0] for batch in batches])
            batches = [replace(b, arguments=(x, *b.arguments[1:])) for b, x in zip(batches, scaled, strict=True)]
        if cure.scales_targets:
            scaled = standardised([batch.loss.target for batch in batches])
            batches = [replace(b, loss=replace(b.loss, target=y)) for b, y in zip(batches, scaled, strict=True)]
        return batches


def standardised(parts: list[Tensor]) -> list[Tensor]:
    """Each column of a table is scaled by itself, and anything else as a whole."""
    whole = torch.cat(parts if parts[0].dim() == 2 else [part.flatten() for part in parts])
    mean, spread = whole.mean(0), whole.std(0)
    return [(part - mean) / torch.where(spread > 0, spread, 1) for part in parts]


def apply_cure(cure: Cure, model: nn.Module, optimiser: Optimizer, rate: float) -> None:
    highest = max(float(group["lr"]) for group in optimiser.param_groups)
    if cure.trains_all:
        optimiser.param_groups[1:] = []
        optimiser.param_groups[0]["params"] = list(model.requires_grad_().parameters())
    for group in optimiser.param_groups:
        group["lr"] = rate * cure.rate * (float(group["lr"]) / highest if highest else 1)
        group.update({key: False for key in ("capturable", "fused") if key in group})
        if cure.frees and "weight_decay" in group:
            group["weight_decay"] = 0
    for module in list(model.modules()):
        if cure.frees and isinstance(module, DROPOUTS):
            module.p = 0.0
        if cure.redraws and isinstance(module, nn.Linear | nn.Conv1d | nn.Conv2d | nn.Conv3d):
            nn.init.kaiming_normal_(module.weight)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
    if cure.uses_relu:
        for owner in list(model.modules()):
            for name, child in list(owner._modules.items()):
                if isinstance(child, nn.Sigmoid | nn.Tanh) and child is not list(model.modules())[-1]:
                    setattr(owner, name, nn.ReLU())
