"""These checks find bugs in a training loop: in its updates, its modes and its first NaN."""

from collections.abc import Iterator, Sequence

from torch import Tensor, nn

from nablab.watch.messages import Clue
from nablab.watch.recorder.data_checks import check_finite
from nablab.watch.recorder.pytorch.graph import HAS_NO_SLOPE, Graph, operation, saved
from nablab.watch.recorder.pytorch.losses import LossCall
from nablab.watch.recorder.pytorch.models import Layer, Models
from nablab.watch.recorder.pytorch.tensors import copied, is_finite

DROPOUTS = (nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d, nn.AlphaDropout)
BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.SyncBatchNorm)


def listed(layers: Sequence[Layer]) -> str:
    names = [layer.name for layer in layers]
    return " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} other layers"


def dropout_of(module: nn.Module) -> float:
    return module.p if isinstance(module, DROPOUTS) else module.dropout if isinstance(module, nn.RNNBase) else 0.0


def mode_matters(model: nn.Module, is_training: bool) -> str | None:
    """Name a module that is in this mode, and that would act differently in the other."""
    for name, module in model.named_modules():
        if module.training == is_training and (dropout_of(module) or isinstance(module, BATCH_NORMS)):
            return f"{type(module).__name__} {name!r}" if name else type(module).__name__
    return None


def check_training_mode(model: nn.Module, where: str) -> Clue | None:
    """A part that is in eval mode by itself is taken to be frozen on purpose."""
    if model.training or mode_matters(model, True) or not (module := mode_matters(model, False)):
        return None
    message = f"The model trains in eval mode, so its {module} acts as it does in a test."
    return Clue("wrong_mode", message, "Call model.train() before training, and after each evaluation.", where)


def check_evaluation_mode(model: nn.Module, where: str) -> Clue | None:
    if not (module := mode_matters(model, True)):
        return None
    message = f"The model is evaluated in training mode, so its {module} changes the predictions."
    return Clue("wrong_mode", message, "Call model.eval() before evaluating, and model.train() after.", where)


def check_graph(graph: Graph, losses: Sequence[LossCall], layers: Sequence[Layer], where: str) -> Iterator[Clue]:
    """Check what the first step computes."""
    if not losses and (shapes := graph.broadcast()):
        message = "The loss broadcasts an output of shape {} against its target, to shape {}.".format(*shapes)
        yield Clue("shape_mismatch", message, "Give both the same shape, as with view_as().", where)
    if not losses and graph.repeats_softmax():
        message = "The output goes through a softmax twice."
        yield Clue("output_mismatch", message, "Remove the softmax after the last layer.", where)
    if graph.has_penalty():
        message = "Regularisation may hold the model back: the loss has a penalty on the weights."
        yield Clue("over_regularized", message, "Weaken it until the training loss falls.", where, False)
    if flat := graph.has(HAS_NO_SLOPE):
        message = f"The loss goes through {flat.lower()}(), whose slope is 0, so no gradient passes it."
        yield Clue("not_updating", message, "Give the loss the values before that.", where, False)
    if len(losses) == 1 and layers and losses[0].is_linear:
        message = "The model is linear: it has no activation function between its input and its output."
        yield Clue("underfitting", message, "Put a ReLU after each hidden layer.", layers[0].name, False)
    elif narrow := [layer for layer in layers[:-1] if layer.module and layer.shape[0] <= 2]:
        message = f"Everything passes through layer {narrow[0].name}, of width {narrow[0].shape[0]}."
        yield Clue("underfitting", message, "Widen it.", narrow[0].name, False)


def check_updates(models: Models, called: dict[int, bool], has_optimiser: bool, where: str) -> Clue | None:
    """Find the layers that do not learn. `called` holds the modules in order, and whether gradients were on."""

    def clue(layers: Sequence[Layer], what: str, advice: str, is_certain: bool) -> Clue:
        return Clue("not_updating", f"{what}: {listed(layers)}.", advice, layers[0].name, is_certain)

    order = {module: position for position, module in enumerate(called)}
    layers = [layer for layer in models.layers.values() if layer.weights]
    layers.sort(key=lambda layer: order.get(id(layer.module and layer.module()), len(order)))
    trainable = [layer for layer in layers if layer.is_trainable]
    still = [layer for layer in trainable if not layer.has_moved]
    if models.has_orphans and has_optimiser:
        message = "The loss uses a layer that is made anew in each forward pass, so that layer never learns."
        return Clue("not_updating", message, "Create the layer in __init__.", where)
    if trainable and still == trainable and not any(layer.was_in_graph for layer in layers):
        advice = "Call backward() on the loss itself, with no detach(), item(), argmax() or new tensor on the way."
        return Clue("not_updating", "No weight gets a gradient from the loss.", advice, where)
    if left_out := [layer for layer in still if layer.was_in_graph and not layer.optimisers]:
        if not any(layer.optimisers for layer in layers):
            advice = "Call optimizer.step() after backward(), or update the weights in place."
            return clue(left_out, "Nothing updates these layers", advice, has_optimiser and still == trainable)
        # To train only the last layers, or only one of two models, may be meant.
        trained = [layer for layer in layers if layer.optimisers and layer.was_in_graph]
        later = [layer for layer in left_out if trained and layers.index(layer) > layers.index(trained[0])]
        is_certain = not trained or any(layer.is_loose for layer in left_out)
        is_certain |= any(layer.model == trained[0].model for layer in later)
        advice = "Build the optimiser from the final model's parameters, and keep lists of layers in nn.ModuleList."
        return clue(left_out, "These layers get gradients, but are in no optimiser", advice, is_certain)
    if cut := [layer for layer in trainable if layer.optimisers and not layer.was_in_graph]:
        is_certain = cut[0] is layers[0] and called.get(id(cut[0].module and cut[0].module()), False)
        advice = "Look for a detach(), .data, no_grad() or NumPy call between them and the loss."
        return clue(cut, "These layers are in the optimiser, but get no gradient", advice, is_certain)
    if frozen := [layer for layer in layers if not layer.is_trainable]:
        advice = "Set requires_grad=True on the layers that must learn, and give them to the optimiser."
        return clue(frozen, "These layers are frozen", advice, False)
    return None


def first_nan(graph: Graph, models: Models, data: dict[str, Tensor | None], step: int, where: str) -> list[Clue]:
    """Say where the first NaN or infinity came from, in the step whose loss is the first that is not finite."""

    def diverged(at: int, what: str, place: str, advice: str = "") -> Clue:
        return Clue("diverged", f"Diverged at step {at:,}: {what}.", advice, place, step=at)

    layer_of, found = models.layer_of, []
    flows, first = graph.flows(layer_of)
    for name, tensor in {"inputs": first, **{k: v for k, v in data.items() if v is not None}}.items():
        if tensor is not None and (clue := check_finite(name, copied(tensor), where)):
            found.append(clue)
    in_order = [models.layers[name] for name in flows] or list(models.layers.values())
    if broken := [layer for layer in in_order if not all(map(is_finite, layer.weights))]:
        # The gradient flows backwards, so the last layer that it broke is the first that it reached.
        what = f"the update made the weights of layer {broken[-1].name} NaN or infinite"
        return [diverged(max(step - 1, 1), what, broken[-1].name, "Look for a square root or a division at 0.")]
    last = None
    for node, layer, source in graph.walk(layer_of):
        given = saved(node, "mat1", "input", "self", "result")
        if given is not None and not is_finite(given) and (place := source or layer):
            return [
                *found,
                diverged(step, f"the output of layer {place} was the first to be NaN or infinite", place),
            ]
        if operation(node) == "Log" and given is not None and (lowest := float(given.detach().min())) <= 0:
            message = f"The loss takes the logarithm of {lowest:.3g}, after layer {source}."
            advice = "Give the raw logits to cross_entropy or binary_cross_entropy_with_logits."
            found.append(Clue("output_mismatch", message, advice, where, is_certain=lowest < 0))
        last = layer or last
    what = "the loss was the first to be NaN or infinite" + (f", after layer {last}" if last else "")
    return [*found, diverged(step, what, last or where)]
