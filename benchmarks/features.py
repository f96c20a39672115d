"""Every feature through Python, the command line and the page, on a small and a large run, in milliseconds.

Neither run is one that the engine was tuned on. The command line's times include starting Python.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.headless import net, start
from benchmarks.loading import write as write_table
from benchmarks.peers import pytorch_eager
from benchmarks.tables import print_header, print_row
from nablab.protocol.registry import kinds_of
from nablab.protocol.wire import pack
from nablab.workspace.views import View
from nablab_engine import InputError, Run, load, save
from nablab_engine.doctor import try_fixes
from nablab_engine.export import export_model
from nablab_engine.links import portable
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.tuner import plan_sweep, range_test, train_one
from tests.browsers import Tab, launched
from tests.servers import Server

Work = Callable[[], object] | None


@dataclass(frozen=True)
class Size:
    settings: dict[str, Any]
    steps: int
    table_rows: int


SIZES = {
    "small": Size(net([12, 12, 12], 16, "adam", {"data.name": "moons"}), 10_000, 10_000),
    "large": Size(net([96, 48], 48, "adam", {"data.name": "fashion"}), 1_500, 500_000),
}
TRAINING: dict[str, dict[str, Any]] = {
    **{kind.label: {"train.optimizer": name} for name, kind in OPTIMISERS.items()},
    **{kind.label: {"model.activation": name} for name, kind in ACTIVATIONS.items()},
    "batch norm": {"model.norm": "batch"},
    "layer norm": {"model.norm": "layer"},
    "dropout": {"model.dropout": 0.2},
    "clipping": {"train.clip_norm": 0.1},
    "convolution": {"model.conv": [6], "model.hidden": []},
}
# PyTorch has no one switch for these, so nothing stands beside them.
OURS_ALONE: dict[str, dict[str, Any]] = {
    "residuals": {"model.residual": 0.5},
    "L1": {"train.l1": 1e-4},
    "L2": {"train.l2": 1e-4},
    "weight decay": {"train.weight_decay": 0.01},
    "early stopping": {"train.patience": 10**6},
    "augmentation": {"data.augment_shift": 2, "data.augment_flip": True},
}
VIEW_FIELDS = {"neuron": {"layer": 1, "unit": 1}, "by_hand": {"seed": 1}}
RATES = [0.0001, 0.001, 0.01, 0.1]

POST = """async ([path, file]) => {
    const body = file && (await new Response(document.getElementById("benchmark-file").files[0]).blob());
    const response = await fetch(`${path}?workspace=${lab.workspace}`, { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
    return path === "uploads/file" ? response.json() : (await response.blob()).size;
}"""
READ = """async (digest) => {
    const { fileOperation } = await import(new URL("static/js/core/connection.js", document.baseURI));
    await fileOperation("read", { data: { digest } });
}"""
LOOK = """async ([name, fields]) => {
    const { Watch } = await import(new URL("static/js/core/watch.js", document.baseURI));
    await new Promise((drawn) => {
        const watch = new Watch(document.body, name, () => ({ ...fields, run: lab.state.outline.active }), () => {
            watch.stop();
            drawn();
        }, drawn);
    });
}"""


class Workspace:
    def __init__(self, tab: Tab, folder: Path, name: str) -> None:
        self.tab, self.folder, self.name, self.size = tab, folder, name, SIZES[name]

    def row(self, feature: str, *works: Work) -> None:
        print_row(feature, self.name, *map(milliseconds, [*works, None, None, None][:4]))

    def command(self, *words: object) -> Work:
        program = [sys.executable, "-m", "nablab", *map(str, words)]
        return lambda: subprocess.run(program, check=True, capture_output=True)

    def job(self, name: str, **fields: object) -> Work:
        return lambda: self.tab.send("job", name=name, fields=fields)

    def post(self, path: str, file: Path | None = None) -> Any:
        if file:
            self.tab.page.set_input_files("#benchmark-file", file)
        return self.tab.page.evaluate(POST, [path, bool(file)])

    def prepare(self, settings: dict[str, Any], steps: int) -> tuple[Run, Path]:
        """The same run here, in a recipe file and on the page."""
        run, path = start(self.size.settings | settings | {"steps": steps}), self.folder / "recipe.json"
        path.write_text(json.dumps(portable(run.recipe)))
        self.tab.open(portable(run.recipe))
        return run, path

    def training(self) -> None:
        for label, settings in (TRAINING | OURS_ALONE).items():
            with suppress(InputError):  # convolution and augmentation need images
                self.train(label, settings, self.size.steps // (5 if "model.conv" in settings else 1))

    def train(self, label: str, settings: dict[str, Any], steps: int) -> None:
        run, path = self.prepare(settings, steps)
        peer = None
        with suppress(ModuleNotFoundError):
            peer = pytorch_eager(run.setup) if label in TRAINING else None
        self.row(
            f"{steps:,} steps with {label}",
            run.finish,
            self.command("train", path),
            lambda: self.tab.go_to(steps),
            peer and (lambda: peer(steps)),
        )

    def views(self) -> None:
        run, _ = self.prepare({}, self.size.steps)
        self.tab.go_to(run.finish().step)
        for name, kind in sorted(kinds_of(View).items()):
            if kind.needs == "script":
                continue
            fields = VIEW_FIELDS.get(name, {})
            with suppress(InputError), steady_arithmetic():  # some are only for images, and some never
                view = kind.check(fields)
                view.look(run.seek(run.step - 1))
                run.advance()
                self.row(
                    f"View: {name.replace('_', ' ')}",
                    lambda view=view: pack("view", data=view.look(run)),
                    None,
                    lambda name=name, fields=fields: self.tab.page.evaluate(LOOK, [name, fields]),
                )

    def files(self) -> None:
        run, _ = self.prepare({}, self.size.steps)
        self.tab.go_to(run.finish().step)
        saved, model, table = (self.folder / name for name in ("run.nablab", "model.zip", "table.csv"))
        earlier = run.step // 512 * 256 - 1  # the furthest from a checkpoint
        self.row("Save", lambda: save(run, saved), None, lambda: self.post("downloads/run"))
        self.row("Load", lambda: load(saved), self.command("train", saved), lambda: self.post("uploads/run", saved))
        self.row(
            "Export",
            lambda: export_model(run, io.BytesIO()),
            self.command("export", saved, model),
            lambda: self.post("downloads/model"),
        )
        self.row("Rewind", lambda: run.seek(earlier), None, lambda: self.tab.go_to(earlier))
        write_table(table, "9 mixed columns", self.size.table_rows)
        self.row(
            f"Read a table of {self.size.table_rows:,} rows",
            lambda: Run({"data": {"file": str(table)}}),
            self.command("data", table),
            lambda: self.tab.page.evaluate(READ, self.post("uploads/file", table)["digest"]),
        )

    def doctor(self) -> None:
        run, path = self.prepare({"model.bias": -3}, 300)
        self.tab.go_to(run.finish().step)
        self.row("Try fixes", lambda: try_fixes(run), self.command("doctor", path), self.job("try_fixes"))
        self.row("Range test", lambda: range_test(run), None, self.job("range_test"))
        rates = ",".join(map(str, RATES))
        self.row(
            "Sweep of 16 runs",
            lambda: list(map(train_one, plan_sweep(run.recipe, {"train.lr": RATES}, seeds=4).recipes)),
            self.command("sweep", path, "--vary", f"train.lr={rates}", "--seeds", 4),
            self.job("sweep", vary=[["train.lr", rates]], steps=300, seeds=4),
        )


def milliseconds(work: Work) -> str:
    if not work:
        return ""
    started = time.perf_counter()
    work()
    elapsed = 1000 * (time.perf_counter() - started)
    return f"{elapsed:,.0f}" if elapsed >= 10 else f"{elapsed:.1f}"


def main() -> None:
    parts = ["training", "views", "files", "doctor"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="only these rows")
    chosen = parser.parse_args().part
    print_header("Feature", "Run", "Python", "Command line", "Page", "PyTorch eager")
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "store")) as server, launched() as browser:
        tab = Tab(browser, server.url)
        tab.page.evaluate("""() => document.body.append(Object.assign(
            document.createElement("input"), { type: "file", id: "benchmark-file", hidden: true }))""")
        for name in SIZES:
            for part in [chosen] if chosen else parts:
                getattr(Workspace(tab, Path(folder), name), part)()


if __name__ == "__main__":
    main()
