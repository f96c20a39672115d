"""The standard losses of `torch.nn.functional`. The modules of the same names call them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from nablab.watch.messages import Clue
from nablab.watch.recorder.intercepting import script_line
from nablab.watch.recorder.output_checks import check_shapes
from nablab.watch.recorder.predictions import Expected, Prediction
from nablab.watch.recorder.pytorch.graph import activation_of, is_linear, last_function
from nablab.watch.recorder.pytorch.tensors import MOST_VALUES, copied

EXPECTED: dict[str, Expected] = {
    "cross_entropy": "logits",
    "nll_loss": "log-probabilities",
    "binary_cross_entropy_with_logits": "binary logits",
    "binary_cross_entropy": "binary probabilities",
    "mse_loss": "values",
    "l1_loss": "values",
    "smooth_l1_loss": "values",
    "huber_loss": "values",
}


@dataclass
class LossCall:
    name: str
    function: Callable[..., Tensor]
    output: Tensor
    target: Tensor
    others: list[Any]
    options: dict[str, Any]
    has_fixed_target: bool = True
    # These are noted only in a look. The call does not keep the graph, which may be large.
    where: str = ""
    activation: str = ""
    earlier: str = ""
    is_linear: bool = False
    position: int | None = None  # of the loss, among the graph's operations

    def note_origin(self, output: Tensor, loss: Tensor, is_opening: bool) -> None:
        node = last_function(output.grad_fn)
        self.activation = activation_of(node)
        self.earlier = activation_of(last_function(node.next_functions[0][0])) if node and self.activation else ""
        self.is_linear, self.where = is_opening and bool(node) and is_linear(node), script_line()
        self.position = loss.grad_fn and loss.grad_fn._sequence_nr()

    @property
    def has_classes(self) -> bool:
        return self.name in ("cross_entropy", "nll_loss")

    def check_shapes(self) -> Clue | None:
        output, target = tuple(self.output.shape), tuple(self.target.shape)
        if not self.has_classes:
            return check_shapes(self.name, output, target, self.where)
        if len(output) == 1 and output == target:
            message = f"{self.name} gets one output for each example, so it takes the batch for the classes."
            advice = "Use binary_cross_entropy_with_logits for two classes, or mse_loss for an amount."
            return Clue("output_mismatch", message, advice, self.where)
        return None

    def labels(self) -> list[int] | None:
        """Return each example's class, if it has just one."""
        target = self.target
        if EXPECTED[self.name] == "values" or target.dim() == 0:
            return None
        if self.has_classes and target.dim() == 2 and target.shape == self.output.shape:
            return target.argmax(1).tolist()
        return [round(label) for label in target.flatten().tolist()] if target.numel() == len(target) else None

    def prediction(self) -> Prediction | None:
        """Return some rows of the output and the target, unless their shapes do not match."""
        output, target = self.output.detach(), self.target
        if self.has_classes and output.dim() == 2:
            pass  # it has a row for each example already
        elif self.has_classes and output.dim() > 2:
            if target.shape == output.shape:
                target = target.movedim(1, -1).reshape(-1, output.shape[1])
            else:
                target = target.reshape(-1)
            output = output.movedim(1, -1).reshape(-1, output.shape[1])
        elif not self.has_classes and output.numel() == target.numel():
            shape = (-1, output.shape[1] if output.dim() == 2 else 1)
            output, target = output.reshape(shape), target.reshape(shape)
        else:
            return None
        if (step := 1 + 4 * output.numel() // MOST_VALUES) > 1:
            output, target = output[::step], target[::step]
        values, y = copied(output), copied(target)
        if y.ndim == 1:
            kept = (y != self.options.get("ignore_index", -100)) & (y >= 0) & (y < values.shape[1])
            values, y = values[kept], y[kept].astype(int)
        seen = Prediction(self.name, EXPECTED[self.name], values, y, self.activation, self.where, self.earlier)
        return seen if len(y) else None
