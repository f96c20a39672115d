"""Listening to the forward passes: the calls of modules, of dropout and of the standard losses."""

import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import isfinite
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor, is_grad_enabled, nn
from torch.compiler import is_compiling, is_dynamo_compiling

from nablab.watch.messages import Clue
from nablab.watch.recorder.intercepting import Undo, hide_frame, listen, replace, script_line
from nablab.watch.recorder.pytorch.checks import DROPOUTS, check_evaluation_mode
from nablab.watch.recorder.pytorch.copying import Batch
from nablab.watch.recorder.pytorch.losses import EXPECTED, LossCall
from nablab.watch.recorder.pytorch.tensors import is_at_hand, mapped, on_processor
from nablab.watch.recorder.recorder import Recorder


@dataclass
class Pass:
    """What the script has called since the last backward pass."""

    modules: list[nn.Module]  # only the outermost ones that have parts
    arguments: tuple[Any, ...]  # of the first of those
    options: dict[str, Any]
    losses: list[LossCall]

    @property
    def inputs(self) -> Tensor | None:
        return self.arguments[0] if self.arguments and isinstance(self.arguments[0], Tensor) else None

    def batch(self) -> Batch | None:
        if len(self.losses) != 1 or not self.modules or not (call := self.losses[0]).has_fixed_target:
            return None
        target, others, options = mapped(on_processor, (call.target, call.others, call.options))
        loss = LossCall(call.name, call.function, target, target, others, options)
        return Batch(mapped(on_processor, self.arguments), mapped(on_processor, self.options), loss)


class Nesting(threading.local):
    is_inside = False  # a module's call


class ForwardListener:
    def __init__(
        self,
        recorder: Recorder,
        is_deaf: Callable[[], bool],
        lone_models: Callable[[], list[nn.Module]],
        on_nan: Callable[[list[Tensor]], None],
    ) -> None:
        self._recorder, self._lone_models, self._on_nan = recorder, lone_models, on_nan
        self.done = Pass([], (), {}, [])
        self.called: dict[int, bool] = {}  # the ids of the modules that ran, and whether gradients were on
        self.backward_depth = 0  # checkpointing runs forward passes, and backward ones, inside a backward pass
        self.loss_name = ""  # of the training loss
        self._nesting, self._is_evaluating = Nesting(), False
        self._evaluated: WeakSet[nn.Module] = WeakSet()
        self._last_line: tuple[str, int] | None = None  # the line of the last forward pass
        self._lines: dict[tuple[str, int] | None, Clue | None] = {}
        self._validation: tuple[object, Any, int] | None = None

        guarded, hear, functional = recorder.guarded, partial(listen, is_deaf=is_deaf), nn.functional
        # The compiler would trace the wrapper round each module, so that is taken away when the compiler is used.
        self.leave_modules = self._listen_to_modules()
        recorder.undos += [
            self.leave_modules,
            hear(torch, "compile", before=lambda *_, **__: self.leave_modules()),
            hear(functional, "dropout", before=guarded(self._on_dropout)),
        ]
        for name in EXPECTED:
            on_loss = guarded(partial(self._on_loss, name, getattr(functional, name)))
            recorder.undos.append(hear(functional, name, after=on_loss))

    def on_backward(self) -> None:
        self._lines[self._last_line] = None
        self.done, self._last_line = Pass([], (), {}, []), None

    def on_end(self) -> None:
        """A last forward pass from a line that never trained was an evaluation."""
        self.log_validation()
        self._recorder.report(self._lines.get(self._last_line))

    def _listen_to_modules(self) -> Undo:
        """This wrapper runs for every module in every step, so it does nothing more for an inner one."""
        original, nesting, recorder = nn.Module.__call__, self._nesting, self._recorder
        on_call = recorder.guarded(self._on_call)

        def wrapper(*given: Any, **options: Any) -> Any:
            if is_dynamo_compiling():
                return original(*given, **options)
            is_outermost = not (nesting.is_inside or recorder.is_in_keras or is_compiling())
            try:
                if recorder.is_looking and len(self.called) < 10_000:
                    self.called.setdefault(id(given[0]), is_grad_enabled())
                if is_outermost:
                    nesting.is_inside = True
                    on_call(given[0], given[1:], options)
                return original(*given, **options)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                if is_outermost:
                    nesting.is_inside = False

        return replace(nn.Module, "__call__", wrapper)

    def _on_call(self, module: nn.Module, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        has_parts, has_gradients = bool(module._modules or module._parameters), is_grad_enabled()
        self._is_evaluating = has_parts and not has_gradients and not module.training
        if self.backward_depth or not (has_parts or isinstance(module, DROPOUTS)):
            return
        if not has_gradients:
            if module.training and module not in self._evaluated and self._lone_models():
                self._evaluated.add(module)
                self._recorder.report(self._check_evaluation(module))
        elif has_parts:
            caller = sys._getframe(3)
            self._last_line = line = caller.f_code.co_filename, caller.f_lineno
            if line not in self._lines:  # until a backward pass follows, it may be an evaluation
                self._lines[line] = self._check_evaluation(module) if module.training else None
            done = self.done
            if not done.modules or module in done.modules:
                done.modules, done.arguments, done.options = [module], arguments, options
            elif len(done.modules) < 100:
                done.modules.append(module)

    def _check_evaluation(self, module: nn.Module) -> Clue | None:
        is_model = module in self._lone_models() or (isinstance(module, DROPOUTS) and self._lone_models())
        return check_evaluation_mode(module, script_line()) if is_model else None

    def _on_dropout(self, input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> None:
        is_on = training and p and self._is_evaluating and self._nesting.is_inside
        if is_on and "wrong_mode" not in self._recorder.clues and not isinstance(self._caller(), DROPOUTS):
            message = "Dropout is still on when the model is in eval mode."
            advice = "Pass training=self.training to F.dropout, or use an nn.Dropout made in __init__."
            self._recorder.report(Clue("wrong_mode", message, advice, script_line()))

    def _caller(self) -> object:
        """A Dropout module that is in training mode inside a model in eval mode is taken to be meant."""
        module = sys._getframe(4).f_locals.get("self")
        is_registered = any(module in set(root.modules()) for root in self._lone_models())
        return module if is_registered else None

    def _on_loss(self, name: str, function: Any, loss: Any, /, *given: Any, **options: Any) -> None:
        if type(loss) is not Tensor or self.backward_depth:
            return
        if len(given) < 2:
            given = (*given, *(options.pop(key) for key in ("input", "target") if key in options))
        if loss.requires_grad:
            output, target, *others = given
            if EXPECTED[name] == "values" and not output.requires_grad:  # these losses take either order
                output, target = target, output
            is_fixed = not target.requires_grad
            call = LossCall(
                name, function, output.detach(), target if is_fixed else target.detach(), others, options, is_fixed
            )
            if self._recorder.is_looking:
                call.note_origin(output, loss, self._recorder.schedule.is_opening)
            self.done.losses = [*self.done.losses[-3:], call]
            if loss.dim() == 0 and is_at_hand(loss) and not isfinite(loss.item()):
                self._on_nan([loss])
        elif name == self.loss_name and not is_grad_enabled() and options.get("reduction", "mean") == "mean":
            place, rows = script_line(), len(given[1]) if given[1].dim() else 1
            _, total, count = self._validation if self._validation and self._validation[0] == place else ("", 0, 0)
            self._validation = place, total + loss.float() * rows, count + rows

    def log_validation(self) -> None:
        if self._validation:
            (_, total, count), self._validation = self._validation, None
            self._recorder.log("validation_loss", total / count)
