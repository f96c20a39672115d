"""The model's flat settings become a list of layer specs. No other module decides which layers a network has."""

from collections.abc import Sequence

from nablab_engine.data.source import Targets
from nablab_engine.errors import InputError
from nablab_engine.nn.activations import ACTIVATIONS, ActivationSpec
from nablab_engine.nn.architecture import Architecture
from nablab_engine.nn.attention import self_attention
from nablab_engine.nn.convolution import ConvolutionSpec
from nablab_engine.nn.dense import DenseSpec
from nablab_engine.nn.dropout import DropoutSpec
from nablab_engine.nn.embedding import EmbeddingSpec, LastSpec, PositionsSpec
from nablab_engine.nn.layer import Shape
from nablab_engine.nn.norms import BatchNormSpec, LayerNormSpec
from nablab_engine.nn.pooling import PoolSpec
from nablab_engine.nn.recurrent import RecurrentSpec
from nablab_engine.nn.residual import ResidualSpec
from nablab_engine.nn.spec import Spec
from nablab_engine.recipe.settings import Model

EXPANSION = 4  # a transformer's feed-forward layer is this many times as wide as its embedding


def specs_of(model: Model, shape: Shape, outputs: int) -> list[Spec]:
    """List the layers from an input of this shape to the output layer's sums."""
    if model.conv and len(shape) != 3:
        raise InputError("model.conv: convolutions need images")
    if model.blocks or model.recurrent != "none":
        key = "blocks" if model.blocks else "recurrent"
        raise InputError(f"model.{key}: needs sequences, such as recall, reverse or names")
    specs: list[Spec] = [batch_norm(shape, model)] if model.input_norm else []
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
    specs += hidden_layers(model, shape, len(model.conv) + 1)
    return [*specs, DenseSpec(specs[-1].output_shape if specs else shape, outputs, model.output_bias)]


def sequence_specs_of(model: Model, length: int, symbols: int, targets: Targets) -> list[Spec]:
    """List the layers from a sequence of symbols to the sums for one symbol, at each position or at the last."""
    if model.conv:
        raise InputError("model.conv: convolutions need images")
    if model.norm == "batch" or model.input_norm:
        key = "input_norm" if model.input_norm else "norm"
        raise InputError(f"model.{key}: batch norm would mix a sequence's positions; use layer norm")
    shape, number = (model.embedding,), 2  # the number of the next layer
    specs: list[Spec] = [EmbeddingSpec((length,), symbols, model.embedding)]
    if model.blocks and model.positions:
        specs, number = [*specs, PositionsSpec(shape, length)], number + 1
    for _ in range(model.blocks):
        specs, number = [*specs, *transformer_block(model, length, number)], number + 4
    if model.blocks and model.norm_first:
        specs.append(LayerNormSpec(shape))
    if model.recurrent != "none" and not model.hidden:
        raise InputError("model.hidden: a recurrent network needs a hidden layer, such as [32]")
    specs += hidden_layers(model, shape, number)
    if targets == "one":
        specs.append(LastSpec(specs[-1].output_shape, model.padding_mask))
    return [*specs, DenseSpec(specs[-1].output_shape, symbols, model.output_bias)]


def transformer_block(model: Model, length: int, number: int) -> list[Spec]:
    """Each of the two parts F gives x + F(norm(x)) if the norm is first, or else norm(x + F(x))."""
    if model.embedding % model.heads:
        raise InputError(f"model.heads: {model.heads} heads cannot share out an embedding of {model.embedding}")
    shape, wide = (model.embedding,), (EXPANSION * model.embedding,)
    attention = self_attention(shape, length, model.heads, bool(model.causal), model.padding_mask)
    feed_forward = [
        DenseSpec(shape, wide[0], model.bias, role="expand"),
        ActivationSpec(wide, model.activations.get(number + 2, model.activation)),
        DenseSpec(wide, model.embedding, role="contract"),
    ]
    specs: list[Spec] = []
    for part in (attention, feed_forward):
        norm, branch = LayerNormSpec(shape), [*part, *dropout(shape, model)]
        specs += [ResidualSpec([norm, *branch], 1)] if model.norm_first else [ResidualSpec(branch, 1), norm]
    return specs


def hidden_layers(model: Model, shape: Shape, first_number: int) -> list[Spec]:
    specs: list[Spec] = []
    for number, units in enumerate(model.hidden, first_number):
        if model.recurrent == "none":
            block = activated(DenseSpec(shape, units, model.bias), model, number)
        else:
            block = normalised(RecurrentSpec(shape, model.recurrent, units, model.bias, model.forget_bias), model)
        block += dropout((units,), model)
        is_residual = model.residual and number > 1 and shape == (units,)
        specs += [ResidualSpec(block, model.residual)] if is_residual else block
        shape = (units,)
    return specs


def normalised(weighted: Spec, model: Model) -> list[Spec]:
    if model.norm == "none":
        return [weighted]
    shape = weighted.output_shape
    return [weighted, batch_norm(shape, model) if model.norm == "batch" else LayerNormSpec(shape)]


def batch_norm(shape: Shape, model: Model) -> Spec:
    return BatchNormSpec(shape, model.norm_momentum, model.predict_with_batch_statistics)


def activated(weighted: Spec, model: Model, number: int) -> list[Spec]:
    """Follow a hidden layer's weights with its norm, if it has one, and its activation."""
    activation = ActivationSpec(weighted.output_shape, model.activations.get(number, model.activation))
    return [*normalised(weighted, model), activation]


def dropout(shape: Shape, model: Model) -> list[Spec]:
    return [DropoutSpec(shape, model.dropout, model.predict_with_dropout)] if model.dropout else []


def largest_model(models: Sequence[Model]) -> Model:
    """Given one network's settings before and after live changes, return settings that need the memory of any."""
    names = sorted({name for model in models for name in (model.activation, *model.activations.values())})
    largest = {name: max(getattr(model, name) for model in models) for name in ("dropout", "residual")}
    activation = max(names, key=lambda name: ACTIVATIONS[name].extra_arrays)
    return models[0].model_copy(update={**largest, "activation": activation, "activations": {}})


def architecture_of(model: Model, shape: Shape, outputs: int, sequences: Targets | None = None) -> Architecture:
    specs = sequence_specs_of(model, shape[0], outputs, sequences) if sequences else specs_of(model, shape, outputs)
    return Architecture(specs)
