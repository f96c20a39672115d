"""The parts of a computation graph."""

from dataclasses import dataclass, field

from nablab_engine.probes.microscope.example import Weight


@dataclass(frozen=True)
class Path:
    """One way in which a wire affects the loss: the gradient that arrives from `via`, times a local slope."""

    via: str
    slope: float
    rule: str


@dataclass
class Wire:
    """One number of the graph. Its value and gradient are read from the layers, never worked out from its paths."""

    name: str
    value: float
    gradient: float | None = None
    node: str = ""  # the operation that makes it
    rule: str = ""  # in the names of other wires
    sources: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    elsewhere: str = ""  # the paths that are not drawn, if there are any
    weight: Weight | None = None
    given: dict[str, float] = field(default_factory=dict)  # the symbols that only its own rule uses

    def feeds(self, later: "Wire", slope: float, rule: str) -> None:
        self.paths.append(Path(later.name, slope, rule))
