"""Finding the models that own some parameters, and naming their layers."""

import gc
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from math import prod
from weakref import ReferenceType, ref

from torch import Tensor, nn

from nablab.watch.messages import LayerLook
from nablab.watch.recorder.intercepting import script_frames
from nablab.watch.recorder.pytorch.tensors import is_plain, sample
from nablab.watch.recorder.samples import Array

WRAPPERS = ("OptimizedModule", "DistributedDataParallel", "DataParallel")
MOST_SEARCHES = 4


@dataclass(eq=False)
class Layer:
    """A module that has weights of its own, or a bare tensor. It keeps neither of them alive."""

    name: str
    references: list[ReferenceType[Tensor]]
    parameters: int
    module: ReferenceType[nn.Module] | None = None
    model: str = ""
    is_loose: bool = False  # it is a single layer, and part of no model
    first_sample: Array = field(init=False)  # it shows later whether the weights have moved
    last_update: LayerLook | None = None
    was_in_graph: bool = False
    has_moved: bool = False
    optimisers: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.first_sample = sample(self.weights[0])

    @property
    def weights(self) -> list[Tensor]:
        return [tensor for reference in self.references if (tensor := reference()) is not None]

    @property
    def is_trainable(self) -> bool:
        return any(tensor.requires_grad for tensor in self.weights)

    @property
    def shape(self) -> tuple[int, int]:
        """Return its units, and the number of inputs to each."""
        module, weights = self.module and self.module(), self.weights[0]
        if weights.dim() < 2 or isinstance(module, nn.Embedding | nn.EmbeddingBag):
            return (weights.shape[-1] if weights.dim() else 1), 1
        if module is None:  # such a matrix is usually applied as x @ w
            return weights.shape[-1], weights.shape[0]
        return getattr(module, "hidden_size", len(weights)), prod(weights.shape[1:])


def variable_names() -> dict[int, str]:
    """Return the script's names for its modules and tensors, by their ids."""
    names: dict[int, str] = {}
    for frame in reversed(list(script_frames())):
        for name, value in [*frame.f_globals.items(), *frame.f_locals.items()]:
            inside = value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
            if name[:2] != "__":
                few = zip(range(50), inside, strict=False)
                for label, item in [(name, value), *((f"{name}[{key!r}]", item) for _, (key, item) in few)]:
                    if issubclass(type(item), nn.Module | Tensor):
                        names.setdefault(id(unwrapped(item)), label)
    return names


def unwrapped(module: nn.Module) -> nn.Module:
    while type(module).__name__ in WRAPPERS:
        module = next(module.children())
    return module


def all_modules() -> list[nn.Module]:
    found = [thing for thing in gc.get_objects() if issubclass(type(thing), nn.Module)]
    return [module for module in found if "_modules" in vars(module)]


def largest_owners(modules: Iterable[nn.Module], wanted: Collection[int]) -> list[nn.Module]:
    owned = {module: {id(tensor) for tensor in module.parameters()} for module in map(unwrapped, modules)}
    owners, left = [], set(wanted)
    for module in sorted(owned, key=lambda module: (-len(owned[module]), -len(list(module.modules())))):
        if left & owned[module]:
            owners.append(module)
            left -= owned[module]
    return owners


class Models:
    def __init__(self) -> None:
        self.layers: dict[str, Layer] = {}
        self.has_orphans = False  # some parameters belong to no module that is still alive
        self.has_special_tensors = False
        self._roots: list[tuple[str, ReferenceType[nn.Module]]] = []
        self._known: dict[int, ReferenceType[Tensor]] = {}
        self._searches = 0

    @property
    def roots(self) -> list[nn.Module]:
        return [root for _, reference in self._roots if (root := reference()) is not None]

    @property
    def layer_of(self) -> dict[int, str]:
        return {id(tensor): name for name, layer in self.layers.items() for tensor in layer.weights}

    @property
    def tensors(self) -> list[Tensor]:
        """Every parameter and buffer."""
        found = [tensor for root in self.roots for tensor in (*root.parameters(), *root.buffers())]
        return list({id(t): t for t in found + [t for each in self.layers.values() for t in each.weights]}.values())

    def knows(self, tensor: Tensor) -> bool:
        return id(tensor) in self._known and self._known[id(tensor)]() is tensor

    def add(self, tensors: Iterable[Tensor], called: Collection[nn.Module], optimised: Collection[int]) -> None:
        """Find the owners of any new tensors. The modules that the script has called are the first to be asked."""
        new = {id(tensor): tensor for tensor in tensors if not self.knows(tensor)}
        self.has_special_tensors |= not all(map(is_plain, new.values()))
        new = {key: tensor for key, tensor in new.items() if is_plain(tensor)}
        if wanted := {key for key, tensor in new.items() if isinstance(tensor, nn.Parameter)}:
            owners = largest_owners([*self.roots, *called], wanted)
            is_whole = len(owners) == 1 and wanted <= {id(tensor) for tensor in owners[0].parameters()}
            if not is_whole and self._searches < MOST_SEARCHES:
                self._searches += 1  # a search of the whole heap takes about a twentieth of a second
                owners = largest_owners(all_modules(), wanted)
            self._add_roots([owner for owner in owners if owner not in self.roots])
        if bare := [tensor for tensor in new.values() if not self.knows(tensor)]:
            self._add_bare(bare, optimised)

    def follow_variables(self) -> None:
        """An update by hand may put a new tensor in each variable, so bare tensors are found again by name."""
        for frame in script_frames():
            for name, layer in self.layers.items():
                if not layer.module and isinstance(tensor := frame.f_locals.get(name), Tensor):
                    layer.references, self._known[id(tensor)] = [ref(tensor)], ref(tensor)

    def _add_roots(self, roots: list[nn.Module]) -> None:
        names = variable_names() if len(roots) + len(self._roots) > 1 else {}
        self._roots = [(names.get(id(root()), name), root) for name, root in self._roots]
        for root in reversed(roots) if len(roots) > 1 and not names else roots:
            name = names.get(id(root), type(root).__name__)
            is_taken = any(name == other for other, _ in self._roots)
            self._roots.append((f"{name} {len(self._roots) + 1}" if is_taken else name, ref(root)))
        old = {id(layer.weights[0]): layer for layer in self.layers.values() if layer.weights}
        self.layers = {name: layer for name, layer in self.layers.items() if not layer.module}
        seen: set[int] = set()
        for model, reference in self._roots:
            for path, module in root.named_modules() if (root := reference()) is not None else ():
                own = {name: p for name, p in module.named_parameters(recurse=False) if id(p) not in seen}
                seen.update(map(id, own.values()))
                self._known |= {id(tensor): ref(tensor) for tensor in own.values()}
                weights = [p for name, p in own.items() if "bias" not in name and is_plain(p)]
                if weights and ("Norm" not in type(module).__name__ or weights[0].dim() > 1):
                    parts = [model] * (len(self._roots) > 1 or not path) + path.split(".")
                    name = ".".join(part for part in parts if part not in ("", "_orig_mod"))
                    size = sum(tensor.numel() for tensor in own.values())
                    layer = old.get(id(weights[0])) or Layer(name, list(map(ref, weights)), size, ref(module))
                    layer.name, layer.model, layer.is_loose = name, model, not (path or module._modules)
                    self.layers[name] = layer

    def _add_bare(self, tensors: list[Tensor], optimised: Collection[int]) -> None:
        names = variable_names()
        for tensor in tensors:
            self._known[id(tensor)] = ref(tensor)
            if isinstance(tensor, nn.Parameter) and id(tensor) not in optimised and id(tensor) not in names:
                self.has_orphans = True
            elif (name := names.get(id(tensor), f"tensor {len(self.layers) + 1}")) in self.layers:
                self.layers[name].references = [ref(tensor)]
            elif len(self.layers) < 200:
                self.layers[name] = Layer(name, [ref(tensor)], tensor.numel())
