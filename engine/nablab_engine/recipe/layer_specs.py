"""The model's flat settings become a list of layer specs. No other module decides which layers a network has."""

from collections.abc import Sequence

from nablab_engine.errors import InputError
from nablab_engine.nn.activations import ACTIVATIONS, ActivationSpec
from nablab_engine.nn.architecture import Architecture
from nablab_engine.nn.convolution import ConvolutionSpec
from nablab_engine.nn.dense import DenseSpec
from nablab_engine.nn.dropout import DropoutSpec
from nablab_engine.nn.layer import Shape
from nablab_engine.nn.norms import BatchNormSpec, LayerNormSpec
from nablab_engine.nn.pooling import PoolSpec
from nablab_engine.nn.residual import ResidualSpec
from nablab_engine.nn.spec import Spec
from nablab_engine.recipe.settings import Model

NORMS = {"batch": BatchNormSpec, "layer": LayerNormSpec}


def specs_of(model: Model, shape: Shape, outputs: int) -> list[Spec]:
    """List the layers from an input of this shape to the output layer's sums."""
    if model.conv and len(shape) != 3:
        raise InputError("model.conv: convolutions need images")
    specs: list[Spec] = [BatchNormSpec(shape)] if model.input_norm else []
    for number, filters in enumerate(model.conv, 1):
        block = activated(ConvolutionSpec(shape, filters, model.bias), model, number)
        if model.pool != "none":
            if min(shape[1:]) < 2:
                raise InputError(f"model.conv: block {number} gets {shape[1]}×{shape[2]} pixels, too few to pool")
            block.append(PoolSpec(block[-1].output_shape, model.pool))
        if number == len(model.conv) and model.global_pool != "none":
            block.append(PoolSpec(block[-1].output_shape, model.global_pool, is_global=True))
        shape = block[-1].output_shape
        specs += [*block, *dropout(shape, model)]
    for number, units in enumerate(model.hidden, len(model.conv) + 1):
        block = [*activated(DenseSpec(shape, units, model.bias), model, number), *dropout((units,), model)]
        is_residual = model.residual and number > 1 and shape == (units,)
        specs += [ResidualSpec(block, model.residual)] if is_residual else block
        shape = (units,)
    return [*specs, DenseSpec(shape, outputs, model.output_bias)]


def activated(weighted: Spec, model: Model, number: int) -> list[Spec]:
    """Follow a hidden layer's weights with its norm, if it has one, and its activation."""
    shape = weighted.output_shape
    norm = [NORMS[model.norm](shape)] if model.norm in NORMS else []
    return [weighted, *norm, ActivationSpec(shape, model.activations.get(number, model.activation))]


def dropout(shape: Shape, model: Model) -> list[Spec]:
    return [DropoutSpec(shape, model.dropout)] if model.dropout else []


def largest_model(models: Sequence[Model]) -> Model:
    """Given one network's settings before and after live changes, return settings that need the memory of any."""
    names = sorted({name for model in models for name in (model.activation, *model.activations.values())})
    largest = {name: max(getattr(model, name) for model in models) for name in ("dropout", "residual")}
    activation = max(names, key=lambda name: ACTIVATIONS[name].extra_arrays)
    return models[0].model_copy(update={**largest, "activation": activation, "activations": {}})


def architecture_of(model: Model, shape: Shape, outputs: int) -> Architecture:
    return Architecture(specs_of(model, shape, outputs))
