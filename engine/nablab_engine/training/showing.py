"""How a run appears in a notebook: as a summary, as charts, or as the live page.

Charts and the page are built on runs, so this module cannot import them. They are found as entry points of the
package, in the way that pandas finds its plotting backend.
"""

from typing import Any

GROUP = "nablab_engine.displays"


def display_called(name: str) -> Any:
    from importlib.metadata import entry_points  # it is slow to import, and only a notebook needs it

    found = entry_points(group=GROUP)
    if name not in found.names:
        raise ImportError(f"Run.{name} needs nablab to be installed; in its folder, run: pip install --editable .")
    return found[name].load()
