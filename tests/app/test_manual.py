"""The manual's examples run, its links lead somewhere, and its settings reference is current."""

import io
import re
import shlex
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from nablab.cli import main, parse
from nablab.cli.subcommands import lessons, serve, site, watch
from nablab.lessons.library import parse_lesson
from scripts import settings_reference
from tests.registering import forget_parts

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# Of these only the arguments are checked. A server never ends, and the others have their own tests.
NOT_RUN = (serve.run, lessons.run, site.run, watch.run)
OWN_TESTS = ("speed", "assignments")  # the benchmarks and test_assignments.py run these pages' examples


def examples(page):
    """Each example's language and text. Of a shell block, only the commands that start nablab."""
    for language, text in FENCED.findall(PAGES[page].read_text("utf-8")):
        if language == "sh":
            yield from (("sh", line) for line in text.replace("\\\n", "").splitlines() if line.startswith("nablab"))
        elif language in ("python", "toml"):
            yield language, text


@pytest.fixture
def readers_files(tmp_path, monkeypatch):
    """A working folder with the files that the examples expect a reader to have."""
    monkeypatch.chdir(tmp_path)
    Path("recipe.toml").write_text("steps = 50")
    homes = [f"{n % 28 + 1:02}/{n % 12 + 1:02}/2024;{n % 3};Пётр;{40 + n},5;{900 * n}" for n in range(60)]
    Path("homes.csv").write_text("\n".join(["sold on;postcode;agent;area;price", *homes]), "cp1251")
    with zipfile.ZipFile("photos.zip", "w") as photos:
        for shade in range(40):
            Image.new("L", (8, 8), 6 * shade).save(picture := io.BytesIO(), "PNG")
            photos.writestr(f"{'dark' if shade < 20 else 'light'}/{shade}.png", picture.getvalue())
    yield
    forget_parts()


@pytest.mark.usefixtures("readers_files")
@pytest.mark.parametrize("page", [page for page in PAGES if page not in OWN_TESTS and any(examples(page))])
def test_the_examples_run(page):
    names = {}
    for language, text in examples(page):
        if language == "python" and page == "watch":  # it is part of the reader's own script
            compile(text, page, "exec")
        elif language == "python":
            exec(text, names)
        elif language == "sh":
            words = shlex.split(text, comments=True)[1:]
            assert parse(words).run in NOT_RUN or main(words) == 0, text
        elif "[[scenes]]" in text:
            parse_lesson(text.encode())
        else:
            Path("example.toml").write_text(text, "utf-8")
            assert main(["train", "example.toml"]) == 0, text


def prose(path):
    return FENCED.sub("", path.read_text("utf-8"))


def anchors(path):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(PAGES[page]))
    assert [link for link in links if not resolves(link, PAGES[page])] == []


def test_the_settings_reference_is_current():
    written = settings_reference.PAGE.read_text("utf-8")
    assert written == settings_reference.page(), "run python -m scripts.settings_reference"
