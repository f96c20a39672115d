"""Every feature through Python, the command line, the page and the browser edition, in milliseconds.

No run here is one that the engine was tuned on. The command line's times include starting Python.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.headless import net, start
from benchmarks.loading import write as write_table
from benchmarks.peers import pytorch_eager
from benchmarks.tables import print_header, print_row
from nablab.protocol.registry import kinds_of
from nablab.protocol.wire import pack
from nablab.report import write_report
from nablab.workspace.frames import PENDING
from nablab.workspace.views import View
from nablab_engine import InputError, Run, charts, load, save
from nablab_engine.doctor import try_fixes
from nablab_engine.export import export_model
from nablab_engine.links import portable
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.pretraining import packed
from nablab_engine.tuner import plan_sweep, range_test, train_one
from tests.browsers import Tab, launched
from tests.servers import Server
from tests.sites import SUB_PATH, FileHost, build_site

Work = Callable[[], object] | None
Variants = dict[str, dict[str, Any]]  # settings, by the name of their row

DENSE: Variants = {
    **{kind.label: {"train.optimizer": name} for name, kind in OPTIMISERS.items()},
    **{kind.label: {"model.activation": name} for name, kind in ACTIVATIONS.items()},
    "batch norm": {"model.norm": "batch"},
    "layer norm": {"model.norm": "layer"},
    "dropout": {"model.dropout": 0.2},
    "clipping": {"train.clip_norm": 0.1},
    "convolution": {"model.conv": [6], "model.hidden": []},
}
# PyTorch has no one switch for these, so nothing stands beside them.
OURS_ALONE: Variants = {
    "residuals": {"model.residual": 0.5},
    "L1": {"train.l1": 1e-4},
    "L2": {"train.l2": 1e-4},
    "weight decay": {"train.weight_decay": 0.01},
    "early stopping": {"train.patience": 10**6},
    "augmentation": {"data.augment_shift": 2, "data.augment_flip": True},
}
SEQUENTIAL: Variants = {
    "three blocks": {},
    **{
        name.upper(): {"model.blocks": 0, "model.recurrent": name, "model.hidden": [48]}
        for name in ("rnn", "gru", "lstm")
    },
}


@dataclass(frozen=True)
class Size:
    settings: dict[str, Any]
    variants: Variants
    steps: int
    fault: dict[str, Any]  # for the doctor
    table_rows: int = 0
    new_data: dict[str, Any] | None = None  # for fine-tuning


TEXT = {"data.name": "names", "model.blocks": 3, "model.embedding": 24, "model.heads": 3}
DEAD = {"model.bias": -3}
SIZES = {
    "small": Size(
        net([12] * 3, 16, "adam", {"data.name": "moons"}),
        DENSE | OURS_ALONE,
        10_000,
        DEAD,
        10_000,
        {"data.name": "xor"},
    ),
    "large": Size(net([96, 48], 48, "adam", {"data.name": "fashion"}), DENSE | OURS_ALONE, 1_500, DEAD, 500_000),
    "text": Size(net([], 24, "adam", TEXT), SEQUENTIAL, 500, {"train.lr": 1e-7}),
}
VIEW_FIELDS = {"neuron": {"layer": 1, "unit": 1}, "by_hand": {"seed": 1}}
RATES = [0.0001, 0.001, 0.01, 0.1]
SLOW_CHART_SECONDS = 0.1  # quicker charts get no row of their own

FILE = """async ([name, fields, hasFile]) => {
    const file = hasFile ? document.getElementById("benchmark-file").files[0] : null;
    return (await lab.fileOperation(name, fields, file))?.digest;
}"""
LOOK = """async ([name, fields, pending]) => {
    const { Watch } = await import(new URL("static/js/core/watch.js", document.baseURI));
    const { promise, resolve, reject } = Promise.withResolvers();
    const wanted = () => ({ ...fields, run: lab.state.outline.active });
    const watch = new Watch(document.body, name, wanted, resolve, (why) => why === pending || reject(why));
    await promise;
    watch.stop();
}"""
FILE_INPUT = """() => document.body.append(
    Object.assign(document.createElement("input"), { type: "file", id: "benchmark-file", hidden: true }))"""


def command(*words: object) -> Work:
    program = [sys.executable, "-m", "nablab", *map(str, words)]
    return lambda: subprocess.run(program, check=True, capture_output=True)


def job(name: str, **fields: object) -> Callable[[Tab], object]:
    return lambda tab: tab.send("job", name=name, fields=fields)


def file_operation(tab: Tab, name: str, file: Path | None = None, **fields: object) -> Any:
    if file:
        tab.page.set_input_files("#benchmark-file", file)
    return tab.page.evaluate(FILE, [name, fields, bool(file)])


def first_look(view: View, run: Run) -> bytes:
    """A slow view is timed to its first picture, as on the page."""
    data = view.look(run)
    if isinstance(data, Iterator):
        data = next((piece for piece in data if piece is not None), None)
    return pack("view", data=data)


def report_from(tab: Tab) -> None:
    tab.button("Export").click()
    tab.button("Write a report…").click()
    with tab.page.expect_download():
        tab.button("Download the report").click()
    tab.page.keyboard.press("Escape")


class Rows:
    """Times the features on one size of run. There is a tab for each edition."""

    def __init__(self, tabs: list[Tab], folder: Path, name: str) -> None:
        self.tabs, self.folder, self.name, self.size = tabs, folder, name, SIZES[name]

    def row(
        self,
        feature: str,
        python: Work,
        command_line: Work = None,
        page: Callable[[Tab], object] | None = None,
        peer: Work = None,
    ) -> None:
        editions = [page and partial(page, tab) for tab in self.tabs]
        print_row(feature, self.name, *map(milliseconds, [python, command_line, *editions, peer]))

    def prepare(self, settings: dict[str, Any], steps: int) -> tuple[Run, Path]:
        """The same run here, in a recipe file and on the pages."""
        run, path = start(self.size.settings | settings | {"steps": steps}), self.folder / "recipe.json"
        path.write_text(json.dumps(portable(run.recipe)))
        for tab in self.tabs:
            tab.open(portable(run.recipe))
        return run, path

    def trained(self, settings: dict[str, Any], steps: int) -> tuple[Run, Path]:
        run, path = self.prepare(settings, steps)
        run.finish()
        for tab in self.tabs:
            tab.go_to(run.step)
        return run, path

    def training(self) -> None:
        for label, settings in self.size.variants.items():
            with suppress(InputError):  # convolution and augmentation need images
                self.train(label, settings, self.size.steps // (5 if "model.conv" in settings else 1))

    def train(self, label: str, settings: dict[str, Any], steps: int) -> None:
        run, path = self.prepare(settings, steps)
        peer = None
        with suppress(ModuleNotFoundError):
            peer = None if label in OURS_ALONE else partial(pytorch_eager(run.setup), steps)
        feature = f"{steps:,} steps with {label}"
        self.row(feature, run.finish, command("train", path), partial(Tab.go_to, step=steps), peer)

    def views(self) -> None:
        run, _ = self.trained({}, self.size.steps)
        for name, kind in sorted(kinds_of(View).items()):
            if kind.needs == "script":
                continue
            fields = VIEW_FIELDS.get(name, {})
            with suppress(InputError), steady_arithmetic():  # some are only for images, and some never
                view = kind.check(fields)
                first_look(view, run.fork().seek(run.step - 1))
                self.row(
                    f"View: {name.replace('_', ' ')}",
                    partial(first_look, view, run.fork()),
                    page=lambda tab, name=name, fields=fields: tab.page.evaluate(LOOK, [name, fields, PENDING]),
                )

    def plots(self) -> None:
        run = start(self.size.settings).advance(self.size.steps)
        run.plot("loss")  # imports Plotly
        seconds = {}
        for name in charts.names(run):
            with suppress(InputError):  # the run is too large for it
                seconds[name] = seconds_of(partial(run.plot, name))
        quick = [took for took in seconds.values() if took < SLOW_CHART_SECONDS]
        slow = {f"`run.plot`: {name}": took for name, took in seconds.items() if took >= SLOW_CHART_SECONDS}
        for feature, took in (slow | {f"`run.plot`: the slowest of {len(quick)} others": max(quick)}).items():
            print_row(feature, self.name, in_milliseconds(took), *[""] * 4)

    def files(self) -> None:
        run, _ = self.trained({}, self.size.steps)
        saved, model, report, table = (self.folder / name for name in ("run.nablab", "a.zip", "a.html", "a.csv"))
        earlier = run.step // 512 * 256 - 1 if run.step > 512 else 255  # the furthest from a checkpoint
        self.row("Save", partial(save, run, saved), page=partial(file_operation, name="save"))
        loading = partial(file_operation, name="load", file=saved)
        self.row("Load", partial(load, saved), command("train", saved), loading)
        exporting = partial(file_operation, name="export")
        self.row("Export", partial(export_model, run, io.BytesIO()), command("export", saved, model), exporting)
        self.row("Report", partial(write_report, run, report), command("report", saved, report), report_from)
        self.row("Rewind", partial(run.seek, earlier), page=partial(Tab.go_to, step=earlier))
        if values := self.size.new_data:
            self.row(
                "Start fine-tuning",
                lambda: run.restarted(values | {"model.pretrained": packed(run.setup, run.state)}),
                page=lambda tab: (tab.send("fine_tune", values=values), tab.send("pause")),
            )
        if rows := self.size.table_rows:
            write_table(table, "9 mixed columns", rows)
            self.row(
                f"Read a table of {rows:,} rows",
                lambda: Run({"data": {"file": str(table)}}),
                command("data", table),
                lambda tab: file_operation(tab, "read", data={"digest": file_operation(tab, "upload", table)}),
            )

    def doctor(self) -> None:
        run, path = self.trained(self.size.fault, 300)
        self.row("Try fixes", partial(try_fixes, run), command("doctor", path), job("try_fixes"))
        self.row("Range test", partial(range_test, run), page=job("range_test"))
        rates = ",".join(map(str, RATES))
        self.row(
            "Sweep of 16 runs",
            lambda: list(map(train_one, plan_sweep(run.recipe, {"train.lr": RATES}, seeds=4).recipes)),
            command("sweep", path, "--vary", f"train.lr={rates}", "--seeds", 4),
            job("sweep", vary=[["train.lr", rates]], steps=300, seeds=4),
        )


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{0 if seconds >= 0.01 else 1}f}"


def milliseconds(work: Work) -> str:
    return in_milliseconds(seconds_of(work)) if work else ""


def paused(tab: Tab) -> Tab:
    tab.send("pause")
    tab.page.evaluate(FILE_INPUT)
    return tab


def main() -> None:
    parts = ["training", "views", "plots", "files", "doctor"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="only these rows")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES, help="only these runs")
    arguments = parser.parse_args()
    print_header("Feature", "Run", "Python", "Command line", "Page", "Browser edition", "PyTorch eager")
    with tempfile.TemporaryDirectory() as name, Server(Path(name, "store")) as server, launched() as browser:
        folder = Path(name)
        print_row("Build the site", "", "", milliseconds(partial(build_site, folder / SUB_PATH)), *[""] * 3)
        with FileHost(folder) as host:
            tabs = [paused(Tab(browser, url)) for url in (server.url, host.url)]
            for size in arguments.sizes:
                for part in arguments.parts:
                    getattr(Rows(tabs, folder, size), part)()


if __name__ == "__main__":
    main()
