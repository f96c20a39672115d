"""Python source text, in which a layer says what it is in Keras or PyTorch."""

from collections.abc import Mapping, Sequence
from typing import Self, TypeVar

from nablab_engine.arrays import Floats
from nablab_engine.errors import InputError

T = TypeVar("T")


class Call:
    """The source of a call. Its arguments are source too, and it leaves out any option that is None."""

    width = 72  # a longer call gets a line for each argument
    definition = ""  # a class that a PyTorch script must define before it can make this call

    def __init__(self, function: str, *arguments: object, **options: object) -> None:
        self.function, self.arguments, self.options = function, arguments, options
        self.arrays: dict[str, Floats] = {}

    def holding(self, **arrays: Floats) -> Self:
        """Attach the layer's trained arrays: under PyTorch's names, or in Keras's order."""
        self.arrays = arrays
        return self

    def defined_by(self, definition: str) -> Self:
        self.definition = definition
        return self

    def __str__(self) -> str:
        options = (f"{name}={value}" for name, value in self.options.items() if value is not None)
        parts = [*map(str, self.arguments), *options]
        line = f"{self.function}({', '.join(parts)})"
        if len(line) <= self.width and "\n" not in line:
            return line
        return self.function + "(\n" + "".join(f"{indented(part)},\n" for part in parts) + ")"


Line = Call | str  # a call that makes a layer, or a statement of Keras's functional API that acts on x


def sequential(function: str, modules: Sequence[Line], definition: str = "", **options: object) -> Call:
    """Make a PyTorch container, which names its modules' arrays by their positions."""
    call = Call(function, *modules, **options)
    call.width, call.definition = 0, definition
    held = [(at, module.arrays) for at, module in enumerate(modules) if isinstance(module, Call)]
    return call.holding(**{f"{at}.{name}": array for at, arrays in held for name, array in arrays.items()})


def indented(source: str) -> str:
    return "    " + source.replace("\n", "\n    ")


def counterpart(table: Mapping[str, T], name: str, framework: str) -> T:
    if name not in table:
        problem = f"{name} has no counterpart in {framework}, so it cannot be exported"
        raise InputError(f"{problem}: nablab does not translate your own code")
    return table[name]
