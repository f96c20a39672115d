"""The page in a notebook's cell. Its files and messages go over the notebook's own channel, so it needs no port."""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `nablab.watch` imports this in a user's script, which may not have imported NumPy yet
    from nablab_engine import Run

HEIGHT = 760
NO_KERNEL = (
    "show() works in a Jupyter notebook. Elsewhere, save the run with nablab_engine.save(run, 'run.nablab'), "
    "and open it with: nablab serve run.nablab"
)
FAULTY_KERNEL = "the page cannot work in ipykernel 7.0: pip install --upgrade ipykernel, and restart the kernel"
NO_WIDGETS = "the page in a notebook needs anywidget: pip install 'nablab[notebook]', and then reload the notebook"


def is_in_notebook() -> bool:
    """Whether this process is a Jupyter kernel. If it is, it has imported IPython already."""
    ipython = sys.modules.get("IPython")
    return bool(ipython and hasattr(ipython.get_ipython(), "kernel"))


def present_cell() -> int | None:
    """Return the number of the cell that is running, or None outside a notebook."""
    return sys.modules["IPython"].get_ipython().execution_count if is_in_notebook() else None


def lacking() -> str | None:
    """Say what must be installed before this kernel can show a page."""
    if getattr(sys.modules.get("ipykernel"), "__version__", "").startswith("7.0."):  # its threads cannot send
        return FAULTY_KERNEL
    return None if find_spec("anywidget") else NO_WIDGETS


def show(run: "Run", height: int = HEIGHT) -> None:
    """This is `Run.show`."""
    if not is_in_notebook():
        raise RuntimeError(NO_KERNEL)
    if words := lacking():
        raise ImportError(words)
    from nablab.notebook.session import ShownRun
    from nablab.notebook.widget import display

    display(ShownRun(run), height)


def show_watched(url: str, height: int = HEIGHT) -> None:
    """Show the page of a watched training, whose monitor is at this address on the kernel's own machine."""
    from nablab.notebook.relay import ShownMonitor
    from nablab.notebook.widget import display

    display(ShownMonitor(url), height)
