"""Writes samples of the present formats, which later releases must open: `python -m scripts.make_samples`."""

import json
import tempfile
from pathlib import Path

from nablab_engine import Run, open_run, save
from nablab_engine.links import fragment_of
from nablab_engine.saves.archive import VERSION

FOLDER = Path(__file__).parents[1] / "tests" / "samples" / str(VERSION)
RECIPE = """\
seed = 7
steps = 300
data = { name = "moons", samples = 80 }
model = { hidden = [4, 4], activation = "tanh", norm = "layer", residual = 0.5, dropout = 0.1 }
train = { optimizer = "momentum", lr = 0.02, batch_size = 16, l2 = 0.001 }
changes = [
    { step = 20, action = "draw", points = [[0.5, 0.5, 1]] },
    { step = 40, action = "weight", layer = 1, unit = 2, value = 0.25 },
    { step = 280, set = { "train.optimizer" = "adam", "train.lr" = 0.001 } },
    { step = 320, action = "redraw" },
]
"""
POINTS = [[0.0, 0.0], [1.0, 0.5], [-1.0, 0.5]]
ROWS = [[1.5, "red"], [None, "blue"]]


def table_run() -> Run:
    rows = [f"{n / 7:.2f},{('red', 'blue', '')[n % 3]},{100 + n * 3.5 + n % 3}" for n in range(40)]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "table.csv").write_text("\n".join(["size,colour,price", *rows]))
        return Run({"data": {"file": str(path)}, "model": {"hidden": [3], "norm": "batch"}})


def predictions(run: Run, rows: list, steps: list[int]) -> dict[str, object]:
    return {"rows": rows, "predictions": {step: run.fork().seek(step).predict(rows).tolist() for step in steps}}


if __name__ == "__main__":
    FOLDER.mkdir(parents=True)  # fails if this version has its samples
    (FOLDER / "recipe.toml").write_text(RECIPE)
    moons, table = open_run(FOLDER / "recipe.toml").finish(), table_run().seek(20)
    (FOLDER / "link.txt").write_text(f"http://127.0.0.1:8000/#{fragment_of(moons.recipe, 300)}\n")
    save(moons.seek(270), FOLDER / "rewound.nablab")
    save(table, FOLDER / "table.nablab")
    expected = {
        "moons": predictions(moons, POINTS, [50, 270, 300, 330]),
        "table": predictions(table, ROWS, [20, 40]),
    }
    (FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")
