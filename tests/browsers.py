"""A real browser on the page, for tests and benchmarks."""

import base64
import io
import json
import shutil
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import expect, sync_playwright

from nablab_engine import load, save
from tests.reaching import reached

PATIENCE_MS = 60_000
ENGINE = (
    "import json; from nablab_engine import Run; from nablab_engine.links import read_link;"
    "from nablab_engine.probes.metrics import metrics"
)
TRAIN_AND_SAVE = """
import base64, io
from nablab_engine import load, save
save(load(io.BytesIO(base64.b64decode({saved!r}))).seek({step}), file := io.BytesIO())
base64.b64encode(file.getvalue()).decode()
"""
expect.set_options(timeout=PATIENCE_MS)


def chromium_on_path():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextmanager
def launched(light=False):
    """Chromium's headless shell draws no window round the page, so a `light` browser takes a quarter less time."""
    path = (light and shutil.which("chromium-headless-shell")) or chromium_on_path()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        yield browser
        browser.close()


class Tab:
    """One visitor's page. It collects console errors and requests to other origins in `problems`."""

    def __init__(self, browser, url, width=1440, height=900, script=None, **options):
        # The site's copy for offline use takes time to make, and only its own tests need it.
        options.setdefault("service_workers", "block")
        self.context = browser.new_context(viewport={"width": width, "height": height}, **options)
        self.context.set_default_timeout(PATIENCE_MS)
        if script:
            self.context.add_init_script(script)
        self.page = page = self.context.new_page()
        self.problems = []
        origin = "/".join(url.split("/")[:3])
        own = (origin, f"blob:{origin}", "data:")
        page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(error.stack or str(error)))
        page.on("request", lambda request: request.url.startswith(own) or self.problems.append(request.url))
        page.goto(url)
        self.ready()

    def ready(self):
        self.page.evaluate("""async () => {
            const load = (path) => import(new URL(`static/js/${path}.js`, document.baseURI));
            await load("main");
            await (await load("core/connection")).transport.ready;
            window.lab = { ...(await load("core/state")), ...(await load("core/connection")) };
        }""")
        self.until("state.clock")

    def read(self, expression):
        """The value of a JavaScript expression, which can use `state`, `curve` and `send`."""
        return self.page.evaluate(f"() => {{ const {{ state, curve, send }} = lab; return {expression}; }}")

    def until(self, expression):
        self.page.wait_for_function(f"() => {{ const {{ state, curve }} = lab; return {expression}; }}")

    def send(self, command, **fields):
        return self.page.evaluate("([command, fields]) => lab.send(command, fields)", [command, fields])

    def python(self, code):
        """On the site, this runs code in the page's worker, and returns the value of its last line."""
        return self.page.workers[0].evaluate("(code) => pyodide.runPython(code)", code)

    def computed(self, expression):
        """The value of a Python expression, which can use `Run`. On the site it is computed in the browser."""
        if self.page.workers:
            return json.loads(self.python(f"{ENGINE}; json.dumps({expression})"))
        exec(ENGINE, names := {})
        return eval(expression, names)

    def trained(self, run, step):
        """Has the engine take a run to a step. On the site it does so in the browser, so that it rounds alike."""
        if not self.page.workers:
            return run.seek(step)
        save(run, file := io.BytesIO())
        saved = self.python(TRAIN_AND_SAVE.format(saved=base64.b64encode(file.getvalue()), step=step))
        return load(io.BytesIO(base64.b64decode(saved)))

    def open(self, recipe, step=1):
        """Put a recipe on screen, paused at a step."""
        self.send("open", recipe=recipe, step=step)
        self.send("pause")
        self.send("arrive")

    def go_to(self, step):
        self.send("seek", step=step)
        self.send("arrive")

    def pause(self):
        """Return the step at which the run rests. A pause can be answered before the work in hand has ended."""
        self.send("pause")
        return self.send("arrive")

    def crawl(self):
        """Whatever plays from now on takes one step in ten seconds, so no test has to be quicker than it."""
        self.send("set_speed", speed=0.1)

    def painted(self):
        """Wait until the views that have arrived are on the page. A Plotly chart may still wait for its turn."""
        self.page.evaluate("new Promise(requestAnimationFrame)")

    @property
    def step(self):
        return self.read("state.clock.step")

    def setting(self, key):
        return self.read("state.outline.settings")[key]

    def button(self, name):
        find = partial(self.page.get_by_role, "button", name=name, exact=True)
        return reached(find(), find(include_hidden=True))

    def control(self, label):
        return reached(self.page.get_by_label(label, exact=True))

    def type(self, label, text):
        self.control(label).fill(text)
        self.control(label).press("Enter")

    def show(self, tab):
        find = partial(self.page.get_by_role, "tab", name=tab)
        reached(find(), find(include_hidden=True)).click()

    def serious_findings(self):
        from axe_playwright_python.sync_playwright import Axe

        found = Axe().run(self.page).response["violations"]
        serious = [finding for finding in found if finding["impact"] in ("serious", "critical")]
        return [(finding["id"], [node["html"][:120] for node in finding["nodes"]]) for finding in serious]
