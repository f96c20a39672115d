"""A real JupyterLab on loopback, with a notebook open in a real browser."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.browsers import PATIENCE_MS, Tab
from tests.servers import eventually

SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
EMPTY = {
    "cells": [],
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python"}},
    "nbformat": 4,
    "nbformat_minor": 5,
}
LOAD_STATE = """async () => {
    await import("nablab:/static/js/main.js");
    const load = (name) => import(`nablab:/static/js/core/${name}.js`);
    window.lab = { ...(await load("state")), ...(await load("connection")) };
}"""
START_CELL = """async ([at, source]) => {
    const { content, sessionContext } = jupyterapp.shell.currentWidget;
    await sessionContext.ready;
    const cells = content.model.sharedModel;
    if (at === null) cells.addCell({ cell_type: "code", source });
    content.activeCellIndex = at ??= cells.cells.length - 1;
    window.cellRun = jupyterapp.commands.execute("notebook:run-cell");
    return at;
}"""


def private_folders(folder):
    """Return an environment in which Jupyter reads and writes nothing of the user's."""
    names = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    return {name: str(folder / f".{name.lower()}") for name in names}


@contextmanager
def jupyter_lab(folder, settings=None):
    """Yield the address of an empty notebook, which is `work.ipynb` in the folder."""
    folders, token = private_folders(folder), secrets.token_hex(16)
    for name, values in (SETTINGS | (settings or {})).items():
        file = folder / f".jupyter_config_dir/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    (folder / "work.ipynb").write_text(json.dumps(EMPTY))
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    options += [
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    environment = os.environ | folders | {"JUPYTER_TOKEN": token}
    with (
        (folder / "jupyter.log").open("w") as log,
        subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options], cwd=folder, env=environment, stderr=log
        ) as lab,
    ):
        try:
            found = eventually(
                lambda: [f.read_text() for f in folder.glob(".*/jpserver-*.json") if f.stat().st_size]
            )
            yield f"{json.loads(found[0])['url']}lab/tree/work.ipynb?token={token}"
        finally:
            lab.terminate()


class Notebook:
    """It collects the errors of nablab's pages, and any request that leaves Jupyter's server, in `problems`."""

    def __init__(self, browser, url, width=1500, height=1800, **options):
        self.context = browser.new_context(viewport={"width": width, "height": height}, **options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = page = self.context.new_page()
        self.problems = problems = []
        origin = "/".join(url.split("/")[:3])

        def on_request(request):
            is_ours = request.frame.url == "about:srcdoc"
            if not request.url.startswith(("blob:", "data:") if is_ours else ("blob:", "data:", origin)):
                problems.append(request.url)

        page.on("request", on_request)
        page.on("pageerror", lambda error: "blob:" in (error.stack or "") and problems.append(error.stack))
        page.goto(url)
        self.ready()

    def ready(self):
        self.page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel")

    def cell(self, at):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(at)

    def start(self, source=None, again=None):
        """Begin to run a new cell, or an earlier one again. Return its position."""
        return self.page.evaluate(START_CELL, [again, source])

    def finish(self):
        assert self.page.evaluate("cellRun"), self.page.locator(".jp-OutputArea").all_inner_texts()

    def run(self, source=None, again=None):
        at = self.start(source, again)
        self.finish()
        return at

    def value(self, expression):
        """The value of a Python expression, as a cell prints it."""
        output = self.cell(self.run(f"print(__import__('json').dumps({expression}))")).locator(
            ".jp-OutputArea-output"
        )
        expect(output).not_to_be_empty()
        return json.loads(output.inner_text())

    def command(self, name):
        self.page.evaluate("(name) => jupyterapp.commands.execute(name).then(() => {})", name)

    def shown(self, at):
        return PageInCell(self.cell(at).locator("iframe").element_handle().content_frame())


class PageInCell(Tab):
    def __init__(self, frame):
        self.page = frame
        frame.wait_for_selector("#status", state="attached")
        frame.evaluate(LOAD_STATE)
        self.until("state.clock")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def control(self, label):
        return self.page.get_by_label(label, exact=True)
