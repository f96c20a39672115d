"""The site carries the licence of everything that it ships."""

from importlib.metadata import distribution
from pathlib import Path

from nablab.site.bundles import Files, read_files

IN_A_WHEEL = ".dist-info/licenses/"


def licences(packages: Path) -> Files:
    """Each wheel holds its own licences. Pyodide's npm package holds none, so those are kept in `notices`."""
    found = read_files(Path(__file__).with_name("notices"))
    for folder in sorted(packages.glob(f"libraries/*{IN_A_WHEEL}")):
        found |= {f"{folder.parent.stem}/{path}": content for path, content in read_files(folder).items()}
    for name in ("nablab", "plotly"):
        paths = [path for path in distribution(name).files or () if IN_A_WHEEL in path.as_posix()]
        found |= {f"{name}/{path.name}": path.read_binary() for path in paths}
    return {f"licences/{path}": content for path, content in found.items()}
