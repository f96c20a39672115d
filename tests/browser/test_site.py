"""What only the browser edition does. It is served by a plain file host, under a sub-path."""

import io
import json
import re
import shutil
import zipfile
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from nablab.lessons.library import FILES
from nablab.site.builder import MANIFEST
from nablab.site.packages import REQUIREMENTS
from nablab_engine import load, save
from tests.browser.test_own_data import DROP
from tests.guides import guide, reach, reload
from tests.sites import SUB_PATH, FileHost, build_site

pytestmark = pytest.mark.only("site")
SECRET = "Quokka"
TABLE = f"{SECRET}s,size,kind\n" + "".join(f"{n % 7},{n % 11},{SECRET}{n % 2}\n" for n in range(80))


def upload(tab):
    tab.page.evaluate(DROP, TABLE)
    tab.button("Train on this").click()
    tab.until("state.outline.settings['data.digest'] && state.clock.step > 0")


def download(tab, operation):
    script = "async (name) => [...new Uint8Array(await (await lab.fileOperation(name, {})).arrayBuffer())]"
    return io.BytesIO(bytes(tab.page.evaluate(script, operation)))


def sweep(tab, steps=20):
    """Starts a job, which the page then has as `job`."""
    fields = {"vary": [["train.lr", "0.1, 0.01"]], "steps": steps}
    tab.page.evaluate(
        "(fields) => { window.job = lab.startJob('sweep', fields, (p) => (window.report = p)) }", fields
    )


def paths_asked(host, since=0):
    return [urlsplit(path).path.removeprefix(f"/{SUB_PATH}/") for _, path, _ in host.requests[since:]]


def test_the_first_picture_and_a_change_need_not_wait_for_python(browser, site):
    with browser.new_context(service_workers="block") as context:
        held, page = [], context.new_page()
        context.route("**/files/libraries-*", lambda route: held.append(route))
        page.goto(site.url)
        expect(page.locator("#picture [data-step]").first).to_have_attribute("data-step", "0")
        expect(page.locator("#loading")).to_contain_text(re.compile(r"Fetching Python: [1-9].* of 1\d\.\d MB"))
        page.get_by_label("Learning rate", exact=True).fill("0.02")
        page.keyboard.press("Enter")
        held[0].continue_()
        expect(page.locator("#loading")).to_be_hidden()
        page.evaluate("async () => { window.lab = await import('./static/js/core/state.js') }")
        page.wait_for_function("() => lab.state.clock.step > 0 && lab.state.outline.settings['train.lr'] === 0.02")


def test_a_start_fetches_less_than_12_mb_and_nothing_that_it_does_not_need(visit, site):
    since = len(site.requests)
    visit().until("state.clock.step > 20")
    files = [path for path in paths_asked(site, since) if path.startswith("files/")]
    assert [path for path in files if not path.endswith((".bin", ".json"))] == []
    assert sum((site.root / SUB_PATH / path).stat().st_size for path in files) < 11_600_000  # the page has the rest


def test_no_request_carries_a_users_data_and_a_reload_keeps_it(visit, site):
    since, tab = len(site.requests), visit()
    upload(tab)
    tab.send("pause")
    tab.go_to(40)
    sweep(tab)
    assert tab.page.evaluate("job.result")["done"] == 2
    assert "predict" in zipfile.ZipFile(download(tab, "export")).read("README.md").decode().lower()
    before = load(download(tab, "save"))
    assert before.dataset.classes[0] == f"{SECRET}0"

    reload(tab)
    tab.send("arrive")
    after = load(download(tab, "save"))
    assert (after.step, after.state.weights.tobytes()) == (40, before.state.weights.tobytes())

    # Every request is a GET for one of the build's own files, with at most the build's version beside it.
    built = json.loads((site.root / SUB_PATH / MANIFEST).read_text())["files"]
    requests = site.requests[since:]
    assert set(paths_asked(site, since)) <= {"", *built}
    assert {method for method, _, _ in requests} == {"GET"}
    assert len({urlsplit(path).query for _, path, _ in requests} - {""}) == 1
    assert not re.search(f"{SECRET}|{tab.setting('data.digest')}|recipe=|Cookie|Content-Length", str(requests))


def test_a_reload_keeps_a_loaded_run_that_no_replay_could_give(tab):
    tab.open({}, step=30)
    run = load(download(tab, "save"))
    run.state.weights[:] *= 0.5
    save(run, file := io.BytesIO())
    tab.page.evaluate("(b) => lab.fileOperation('load', {}, new Blob([new Uint8Array(b)]))", list(file.getvalue()))
    reload(tab)
    tab.send("arrive")
    assert load(download(tab, "save")).state.weights.tobytes() == run.state.weights.tobytes()


def test_a_run_goes_on_during_a_job_and_a_cancel_ends_its_worker(tab):
    tab.open({"model": {"hidden": [128, 128]}})
    tab.send("play")
    sweep(tab, steps=100_000)  # each of its calls takes minutes
    tab.until("window.report?.total === 2")
    tab.until(f"state.clock.step > {tab.step + 30}")
    assert tab.read("report.done") == 0
    with tab.page.workers[1].expect_event("close"):
        tab.page.evaluate("job.cancel()")
    sweep(tab)
    assert tab.page.evaluate("job.result")["done"] == 2


def test_the_runs_come_back_after_python_has_crashed(tab):
    tab.open({"data": {"name": "moons"}}, step=25)
    tab.page.workers[0].evaluate("void setTimeout(() => missing())")
    expect(tab.page.get_by_test_id("status")).to_contain_text("Python has stopped")
    tab.until("state.connection === 'open'")
    assert (tab.send("arrive"), tab.setting("data.name")) == (25, "moons")
    tab.problems[:] = [words for words in tab.problems if "missing" not in words]


def test_a_run_or_a_file_too_large_for_a_tab_is_refused_by_name(tab):
    huge = "Object.defineProperty(new Blob(['a']), 'size', { value: 6e8 })"
    assert "up to 500 MB" in tab.page.evaluate(f"lab.fileOperation('upload', {{}}, {huge}).catch((e) => e.message)")
    tab.python("nablab.site.worker.MEMORY_BYTES = 10**8")
    words = tab.read("send('open', { recipe: { model: { hidden: [1024, 1024] } } }).catch((e) => e.message)")
    assert "a browser tab has 100 MB" in words


def test_a_part_that_cannot_be_fetched_is_named_and_tried_again(visit, site):
    with FileHost(site.root) as host:
        tab = visit(host.url)
        tab.open({}, step=5)
    tab.read("send('open', { recipe: { data: { name: 'fashion' } } }).catch(() => {})")
    expect(tab.page.get_by_text("could not be fetched")).to_be_visible()
    assert tab.send("arrive") == 5
    tab.problems.clear()
    with FileHost(site.root, host.port):
        tab.open({"data": {"name": "fashion"}, "model": {"hidden": [4]}})


def kept_for_offline(tab, stage):
    """Waits for a service worker that is "active" or "waiting", and returns the addresses that are kept."""
    tab.page.evaluate("async () => { window.registration = await navigator.serviceWorker.ready; }")
    tab.until(f"registration.{stage}?.state === '{'activated' if stage == 'active' else 'installed'}'")
    addresses = """async () => {
        const [name] = await caches.keys();
        return (await (await caches.open(name)).keys()).map((request) => request.url);
    }"""
    return set(tab.page.evaluate(addresses))


def test_after_one_visit_it_works_offline_and_a_new_build_replaces_it(visit, site, tmp_path):
    shutil.copytree(site.root, root := tmp_path / "host")
    with FileHost(root) as host:
        tab = visit(host.url, service_workers="allow")
        first = kept_for_offline(tab, "active")
    # The host is gone, and the browser's own cache is no help.
    tab.context.new_cdp_session(tab.page).send("Network.clearBrowserCache")
    reload(tab)
    tab.open({"data": {"name": "fashion"}, "model": {"hidden": [4]}}, step=2)
    assert "README.md" in zipfile.ZipFile(download(tab, "export")).namelist()

    (tmp_path / "mine").mkdir()
    lesson = FILES["one-step"].read_text("utf-8")
    (tmp_path / "mine" / "week-1.toml").write_text(
        re.sub('(?m)^title = ".*"', 'title = "Week one"', lesson), "utf-8"
    )
    build_site(root / SUB_PATH, "--lessons", tmp_path / "mine")
    with FileHost(root, host.port) as host:
        tab.page.goto(f"{host.url}?lesson=week-1")
        tab.ready()
        expect(guide(tab)).to_contain_text("Week one")
        # The new worker waits, and the old one serves the new build.
        both = kept_for_offline(tab, "waiting")
        assert both > first
        assert not any("runtime" in path for path in paths_asked(host))  # what has not changed is not fetched again
    tab.page.goto(f"{host.url}index.html?lesson=week-1")
    tab.ready()
    reach(tab, "predict")
    expect(guide(tab)).to_contain_text("Week one")

    # When the site has no tab left, the new worker takes over and deletes what only the old build needed.
    (root / "elsewhere.html").write_text('<link rel="icon" href="data:,">')
    with FileHost(root, host.port):
        tab.page.goto(f"http://127.0.0.1:{host.port}/elsewhere.html")
    tab.page.evaluate(
        "async (url) => { window.registration = await navigator.serviceWorker.getRegistration(url); }", host.url
    )
    tab.page.wait_for_function("!registration.waiting && registration.active.state === 'activated'")
    tab.page.goto(f"{host.url}?lesson=week-1")
    tab.ready()
    expect(guide(tab)).to_contain_text("Week one")
    deleted = both - kept_for_offline(tab, "active")
    assert deleted <= first
    assert any("files/lessons-" in address for address in deleted)


def test_it_carries_the_licence_of_each_package(site):
    folder = site.root / SUB_PATH / "licences"
    pins = re.findall(r"(?m)^([\w-]+)==(\S+)", REQUIREMENTS.read_text())
    for name in ["nablab", "plotly", *(f"{name.replace('-', '_')}-{version}" for name, version in pins)]:
        assert any((folder / name).glob("LICEN*")), name
    assert "Mozilla Public License" in (folder / "pyodide.txt").read_text()
