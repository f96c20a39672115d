"""Multi-head attention (Vaswani and others, 2017). `recipe/layer_specs.py` puts it in a transformer block."""

from math import sqrt

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.dense import DenseSpec
from nablab_engine.nn.initialisers import INITIALISERS, Initialiser
from nablab_engine.nn.layer import Layer, Shape, Tensor
from nablab_engine.nn.source import Call, Line
from nablab_engine.nn.spec import Context, Export, LayerCost, Spec


class Attention(Layer):
    """Each position takes an average of the values V, weighted by how well their keys K match its query Q.

    x holds Q, K and V, one under another. Each head has d rows of each. A column is a position,
    so these matrices are the transposes of the paper's, and there is one for each head and example.
    """

    def __init__(self, x: Tensor, heads: int, causal: bool, masked: bool) -> None:
        super().__init__(x, (x.shape[0] // 3,))
        assert x.real is not None
        (batch, length), d = x.real.shape, self.y.shape[0] // heads

        def by_head(array: Floats) -> Floats:
            return array.reshape(-1, heads, d, batch, length).swapaxes(2, 3)

        self.qkv, self.qkv_grad = tuple(by_head(self.x.value)), tuple(by_head(self.x.grad))
        (self.mixed,), (self.mixed_grad,) = by_head(self.y.value), by_head(self.y.grad)
        # The keys come first in memory, because NumPy sums quickly along the first axis.
        self.by_key = np.empty((2, length, heads, batch, length), x.value.dtype)
        self.A, self.A_grad = self.by_key.transpose(0, 2, 3, 1, 4)  # by (head, example, key, query)
        self.maps = self.A.mT  # by (head, example, query, key)
        self.scale, self.never = self.constant(1 / sqrt(d)), self.constant(-np.inf)
        is_later = np.tri(length, k=-1, dtype=bool)[:, None, None, :]
        self.causal_mask = np.where(is_later, self.never, 0).repeat(batch, axis=2) if causal else None
        self.real_keys = x.real.T[:, None, :, None] if masked else None

    def forward(self) -> None:
        (Q, K, V), scores = self.qkv, self.by_key[0]
        np.matmul(K.mT, Q, out=self.A)
        scores *= self.scale  # S = KᵀQ / √d
        if self.causal_mask is not None:
            scores += self.causal_mask  # S = −∞ where the key comes after the query
        if self.real_keys is not None and not self.real_keys.all():
            scores += np.where(self.real_keys, 0, self.never)  # S = −∞ where the key is padding
        scores -= np.maximum.reduce(scores)
        np.exp(scores, out=scores)
        scores /= np.add.reduce(scores)  # A = softmax(S), over the keys
        np.matmul(V, self.A, out=self.mixed)  # y = V A

    def backward(self) -> None:
        (Q, K, V), (Q_grad, K_grad, V_grad), (A, grad) = self.qkv, self.qkv_grad, self.by_key
        np.matmul(self.mixed_grad, self.A.mT, out=V_grad)  # ∂L/∂V = ∂L/∂y Aᵀ
        np.matmul(V.mT, self.mixed_grad, out=self.A_grad)  # ∂L/∂A = Vᵀ ∂L/∂y
        grad -= np.add.reduce(A * grad)
        grad *= A  # ∂L/∂S = A (∂L/∂A − Σ A ∂L/∂A)
        grad *= self.scale
        np.matmul(K, self.A_grad, out=Q_grad)  # ∂L/∂Q = K ∂L/∂S / √d
        np.matmul(Q, self.A_grad.mT, out=K_grad)  # ∂L/∂K = Q (∂L/∂S)ᵀ / √d


class AttentionSpec(Spec):
    """It learns nothing itself. One projection before it makes Q, K and V, and one after it mixes the heads."""

    nonlinearity = "Softmax"

    def __init__(self, input_shape: Shape, length: int, heads: int, causal: bool, masked: bool) -> None:
        width, scores = input_shape[0] // 3, heads * length
        super().__init__(input_shape, (width,))
        self.heads, self.causal, self.masked = heads, causal, masked
        self.cost = LayerCost(2 * length * width, kept=2 * scores + length, temporary=scores, inner_values=scores)

    def build(self, x: Tensor, context: Context) -> Layer:
        return Attention(x, self.heads, self.causal, self.masked)

    def keras(self, export: Export) -> list[Line]:
        (width,), mask = self.output_shape, "keras.ops.expand_dims(real, (1, 2))" if self.masked else None
        attend = Call("keras.ops.dot_product_attention", "q", "k", "v", mask=mask, is_causal=self.causal)
        return [
            Call("layers.Reshape", (-1, 3 * self.heads, width // self.heads)),
            "q, k, v = keras.ops.split(x, 3, axis=2)",
            f"x = {attend}",
            Call("layers.Reshape", (-1, width)),
        ]

    def torch(self, export: Export) -> list[Call]:
        attention = Call("Attention", heads=self.heads, causal=self.causal, masked=self.masked)
        return [attention.defined_by(TORCH_ATTENTION)]


class ProjectionSpec(DenseSpec):
    """A dense layer on either side of attention."""

    def draw(self, initialiser: Initialiser, random: np.random.Generator) -> dict[str, Floats]:
        """PyTorch starts both with biases of 0, and the one that makes Q, K and V with Xavier's weights."""
        if initialiser.is_pytorch and self.units > self.inputs:
            initialiser = INITIALISERS["xavier_uniform"]
        return {"weights": super().draw(initialiser, random)["weights"]}

    def torch(self, export: Export) -> list[Call]:
        (linear,) = super().torch(export)
        return [Call("Projection", *linear.arguments).defined_by(TORCH_PROJECTION).holding(**linear.arrays)]


def self_attention(shape: Shape, length: int, heads: int, causal: bool, masked: bool) -> list[Spec]:
    (width,) = shape
    return [
        ProjectionSpec(shape, 3 * width, role="QKV"),
        AttentionSpec((3 * width,), length, heads, causal, masked),
        ProjectionSpec(shape, width, role="attention"),
    ]


TORCH_ATTENTION = """\
class Attention(nn.Module):
    def __init__(self, heads, causal, masked):
        super().__init__()
        self.heads, self.causal, self.masked = heads, causal, masked

    def forward(self, x):
        q, k, v = x.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        seen = self.real if self.masked else torch.ones_like(self.real)
        seen = seen[:, None, None].expand(-1, 1, x.shape[1], -1)  # by (example, head, query, key)
        mixed = F.scaled_dot_product_attention(q, k, v, attn_mask=seen.tril() if self.causal else seen)
        return mixed.transpose(1, 2).flatten(2)"""
TORCH_PROJECTION = """\
class Projection(nn.Linear):
    def reset_parameters(self):  # as in nn.MultiheadAttention
        super().reset_parameters()
        nn.init.zeros_(self.bias)
        if self.out_features > self.in_features:
            nn.init.xavier_uniform_(self.weight)"""
