"""A teacher's own lessons at lasting addresses, and the origins that may frame the page."""

import argparse
import asyncio

import httpx
import pytest

from nablab.cli.subcommands import serve
from nablab.lessons.library import FILES, course, published_lessons
from nablab.web.app import create_app
from nablab.web.server import Server
from nablab_engine import InputError

LESSON = """
title = "Mine"
question = "Does it learn?"
choices = ["Yes", "No"]
correct = 1
answer = "It does."
recipe = { model = { hidden = [3] } }
scenes = [{ name = "first", steps = 10, text = "The loss is {loss}." }]
"""


def folder_of(path, files):
    for name, text in files.items():
        (path / name).write_text(text, "utf-8")
    return path


def get(path, *options):
    parser = argparse.ArgumentParser(exit_on_error=False)
    serve.add_arguments(parser)
    app = create_app(Server(serve.config_from(parser.parse_args(options)), workers=None))
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
    return asyncio.run(client.get(path))


def test_the_server_lists_a_teachers_lessons_first_under_names_that_outlast_their_order(tmp_path):
    files = {"01-week_1.toml": LESSON, "02-Übung.TOML": LESSON, "notes.txt": "", ".hidden.toml": "["}
    lessons = get("/lessons", "--lessons", str(folder_of(tmp_path, files))).json()
    assert list(lessons)[:2] == ["week_1", "Übung"]
    assert lessons.keys() == {"week_1", "Übung", *FILES}
    assert lessons["week_1"]["title"] == "Mine"


def test_a_teachers_lesson_keeps_its_address_if_nablab_has_one_of_that_name(tmp_path):
    lessons = course(published_lessons(folder_of(tmp_path, {"one-step.toml": LESSON})))
    assert (lessons["one-step"]["title"], len(lessons)) == ("Mine", len(FILES))


def test_every_bad_file_is_named_with_its_cause(tmp_path):
    own_data = LESSON.replace("{ model", '{ data = { digest = "%s" }, model' % ("0" * 64))
    bad = {
        "2-good.toml": (LESSON, "1-good.toml has the same address"),
        "broken.toml": ("title = ", "not valid TOML"),
        "empty.toml": ("", "title: is required"),
        "my lesson.toml": (LESSON, "becomes its address"),
        "own.toml": (own_data, "cannot use your own data"),
        "reading.toml": (LESSON.replace("{loss}", "{gradient(9)}"), "scene first"),
    }
    folder_of(tmp_path, {"1-good.toml": LESSON} | {name: text for name, (text, _) in bad.items()})
    with pytest.raises(InputError) as refusal:
        published_lessons(tmp_path)
    for line, (name, (_, cause)) in zip(str(refusal.value).splitlines(), bad.items(), strict=True):
        assert line.startswith(str(tmp_path / name))
        assert cause in line


def test_a_folder_that_is_missing_or_has_no_lesson_is_refused(tmp_path):
    with pytest.raises(InputError, match="no lesson in this folder"):
        published_lessons(tmp_path)
    with pytest.raises(InputError, match="absent"):
        published_lessons(tmp_path / "absent")


@pytest.mark.parametrize(
    ("given", "allowed"),
    [
        ("", "'none'"),
        ("https://Book.example/, http://localhost:4000", "https://book.example http://localhost:4000"),
    ],
)
def test_only_the_listed_origins_may_frame_the_page(given, allowed):
    assert f"frame-ancestors {allowed};" in get("/", "--embed-origin", given).headers["Content-Security-Policy"]


@pytest.mark.parametrize("given", ["*", "https:", "book.example", "https://a.example/b", "https://a.example; x *"])
def test_anything_but_an_origin_is_refused(given):
    with pytest.raises(argparse.ArgumentError, match="should be like"):
        get("/", "--embed-origin", given)
