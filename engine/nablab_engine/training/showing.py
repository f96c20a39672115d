"""How a run appears in a notebook: as a summary, as charts, or as the live page.

Charts and the page are built on runs, so this module cannot import them. They are found as entry points of the
package, in the way that pandas finds its plotting backend.
"""

import html
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from nablab_engine.figures import figure
from nablab_engine.recipe.changes import Change
from nablab_engine.recipe.wording import describe, describe_value, describe_values, numbers
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.evaluation import Score
from nablab_engine.training.inspection import Inspectable

GROUP = "nablab_engine.displays"
# A run that is shown in a notebook calls this between steps, where it can be read. A fork does not inherit it.
ON_PROGRESS: WeakKeyDictionary[object, Callable[[], None]] = WeakKeyDictionary()
MOST_CHANGES = 5
STATUSES = {"running": "", "stopped_early": ", stopped early", "diverged": ", diverged"}


def display_called(name: str) -> Any:
    from importlib.metadata import entry_points  # it is slow to import, and only a notebook needs it

    found = entry_points(group=GROUP)
    if name not in found.names:
        raise ImportError(f"{name} needs nablab to be installed; in its folder, run: pip install --editable .")
    return found[name].load()


@steady_arithmetic()
def summary(run: Inspectable, changes: tuple[Change, ...]) -> dict[str, str]:
    """Describe a run in a few lines. The first is the heading."""
    settings, dataset, now = run.settings, run.dataset, run.evaluation()
    name = "your own" if settings.data.digest else describe_value("data.name", settings.data.name)
    target = (
        f", predicting {dataset.source.target}" if dataset.source.columns and not dataset.source.generated else ""
    )
    kinds = ", ".join(dict.fromkeys(layer.activation for layer in run.layers[:-1]))
    roles = ", ".join(dict.fromkeys(block.spec.role for block in run.setup.architecture.layers if block.spec.role))
    units = f"units {numbers([layer.units for layer in run.layers[:-1]])}" if kinds else "no hidden layer"
    training = {key: settings.get(key) for key in ("train.optimizer", "train.lr", "train.batch_size")}
    made = [f"{describe(change)} at step {change.step:,}" for change in changes[-MOST_CHANGES:]]
    return {
        "Run": f"step {run.step:,}{STATUSES[run.status]}",
        "Data": f"{name}{target}; {len(dataset.train):,} training rows",
        "Network": "; ".join(
            filter(None, [roles, units, kinds, f"{run.setup.architecture.parameters:,} parameters"])
        ),
        "Training": f"{describe_values(training)}, {run.setup.objective.loss.label}",
        "Changes": "; ".join(["…"] * (len(changes) > MOST_CHANGES) + made) or "none",
        "Train": in_words(now.train),
        "Validation": in_words(now.validation),
    }


def in_words(score: Score) -> str:
    return f"loss {figure(score.loss)}" + ("" if score.accuracy is None else f", accuracy {score.accuracy:.1%}")


def as_text(lines: dict[str, str]) -> str:
    return "\n".join(f"{name:<11}{text}" for name, text in lines.items())


def as_html(lines: dict[str, str]) -> str:
    """Jupyter would read a pair of $ signs in a column's name as mathematics, unless these classes are given."""
    left = 'style="text-align: left"'
    rows = "".join(
        f"<tr><th {left}>{name}</th><td {left}>{html.escape(text)}</td></tr>" for name, text in lines.items()
    )
    return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table>'
