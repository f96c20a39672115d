"""Damaged messages, recipes, links and files. Each must work or be refused: no other error, and no hang.

`python -m tests.fuzzing TARGET SECONDS` keeps going for that long. A case is made again from its number.
"""

import copy
import io
import itertools
import json
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image
from scipy.io import savemat

from nablab.lessons.library import FILES, lesson_named, parse_lesson
from nablab.protocol.registry import kinds_of
from nablab.workspace.commands import Command
from nablab.workspace.views import View
from nablab_engine import InputError, Recipe, Run, links, load, save
from nablab_engine.opening import read_any_link
from nablab_engine.recipe import SETTINGS
from nablab_engine.recipe.files import recipe_in
from tests import hdf5 as h5py
from tests.engine.tables import workbook
from tests.servers import TOKEN, Server
from tests.sockets import TABLE, Refused, Visitor

HANG_SECONDS = 20  # of processor time
ODD_VALUES = [
    *(None, True, False, 0, 1, 2, 3, -1, 7, 64, 0.5, -0.0, 1e-320, 1e308, 2**31, 2**64, -(10**30)),
    *("", " ", "1", "nan", "max", "relu", "wine", "digits", "none", "é\u202e\0", "x" * 300, "<b>", "../x"),
    *([], [0], [1, 1], [[]], [[1, 2, 3]], [0.5, 0.5, 0], [None], {}, {"1": "tanh"}, {"train.lr": 1}),
]
ODD_BYTES = [
    b"\0",
    b"\xff\xff\xff\x7f",
    b'"',
    b"\n",
    b"\r",
    b",",
    b";",
    b"=",
    b"&",
    b"[",
    b"-",
    b"9" * 25,
    b"1e999",
]
RECIPE = {
    "seed": 1,
    "data": {"name": "moons", "samples": 60},
    "model": {"hidden": [4, 3], "norm": "batch"},
    "train": {"batch_size": 8},
    "changes": [
        {"step": 1, "set": {"train.lr": 0.1}},
        {"step": 2, "action": "weight", "layer": 1, "unit": 1, "input": 1, "value": 2},
        {"step": 2, "action": "draw", "points": [[0, 0, 1]]},
    ],
}
PLAYGROUND = (
    "#activation=tanh&batchSize=10&dataset=circle&learningRate=0.03&noise=5&networkShape=4,2&seed=0.5&x=true"
)


def damaged_value(value, random):
    """A copy in which one thing, at any depth, is replaced, dropped or doubled."""
    if not (isinstance(value, dict | list) and value) or random.random() < 0.05:
        return copy.deepcopy(random.choice(ODD_VALUES))
    value = copy.copy(value)
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (luck := random.random()) < 0.1:
        del value[key]
    elif luck < 0.2 and isinstance(value, list):
        value += value
    else:
        value[key] = damaged_value(value[key], random)
    return value


def damaged_bytes(content, random):
    content = bytearray(content)
    for _ in range(random.choice([1, 1, 2, 8])):
        start = int(len(content) * random.random() ** 2)  # headers come first
        end = start + random.choice([0, 1, 1, 4, 40, len(content)])
        content[start:end] = random.choice(
            [b"", random.choice(ODD_BYTES), random.randbytes(min(end - start, 40)), content[start:end] * 2]
        )
    return bytes(content)


def damaged_file(content, random):
    """In a zip it is mostly a member that is damaged, since a checksum would catch the rest."""
    if not content.startswith(b"PK") or random.random() < 0.2:
        return damaged_bytes(content, random)
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        victim = random.choice(old.namelist())
        for name in old.namelist():
            member = old.read(name)
            if name == victim and name.endswith(".json"):
                member = json.dumps(damaged_value(json.loads(member), random))
            elif name == victim:
                member = damaged_bytes(member, random)
            new.writestr(name, member)
    return file.getvalue()


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def train(run):
    run.advance(3).measure()


def damaged_recipe(random):
    return damaged_value(links.portable(Recipe.check(RECIPE)) if random.random() < 0.7 else RECIPE, random)


def fuzz_recipes(random, folder):
    toml = b'seed = 1\n[data]\nname = "xor"\nsamples = 50\n[[changes]]\nstep = 1\nset = { "train.lr" = 0.1 }\n'
    whole = json.dumps(damaged_recipe(random)).encode()
    content = random.choice([whole, whole, damaged_bytes(whole, random), damaged_bytes(toml, random)])
    recipe = recipe_in(io.BytesIO(content))
    if recipe.data.file is None:
        train(Run(recipe))


def fuzz_links(random, folder):
    link = random.choice([links.fragment_of(Recipe.check(RECIPE), 3), PLAYGROUND])
    repacked = f"#recipe=1.{links.pack(json.dumps(damaged_recipe(random)).encode())}"
    train(Run(read_any_link(random.choice([repacked, damaged_bytes(link.encode(), random).decode("latin-1")]))[0]))


def fuzz_lessons(random, folder):
    parse_lesson(damaged_bytes(random.choice(list(FILES.values())).read_bytes(), random))


@cache
def saves():
    own = Run({"model": {"hidden": [3]}}, (np.arange(80.0).reshape(40, 2) % 7, np.arange(40) % 3))
    return [written(lambda file, run=run: save(run.advance(300), file)) for run in (Run(RECIPE), own)]


def fuzz_saves(random, folder):
    run = load(io.BytesIO(damaged_file(random.choice(saves()), random)))
    train(run)
    run.seek(1)


@cache
def data_files():
    images, labels = np.random.default_rng(0).integers(0, 255, (20, 6, 6), np.uint8), np.arange(20) % 2

    def folders(file):
        with zipfile.ZipFile(file, "w") as archive:
            for number, (image, label) in enumerate(zip(images, labels, strict=True)):
                png = written(partial(Image.fromarray(image).save, format="png"))
                archive.writestr(f"{label}/{number}.png", png)

    def hdf5(file):
        with h5py.File(file, "w") as arrays:
            arrays.create_dataset("X", data=images, compression="gzip")
            arrays["y"] = labels

    dated = "day;price;town\n" + "".join(f'{1 + n % 28}/02/2024;{n},5;"St. {n % 3}"\r\n' for n in range(40))
    return [
        *(TABLE.encode(), TABLE.encode("utf-16"), dated.encode(), TABLE.replace(",", "\t").encode()),
        written(lambda file: np.savez(file, X=images, y=labels)),
        written(lambda file: savemat(file, {"X": images, "y": labels})),
        written(lambda file: savemat(file, {"X": images, "y": labels}, do_compression=True)),
        written(folders),
        *([written(hdf5)] if find_spec("h5py") else []),
        workbook(sheet={row: {"A": row, "B": row % 7, "C": "ab"[row % 2]} for row in range(1, 40)}),
    ]


def fuzz_data(random, folder):
    (path := folder / "upload").write_bytes(damaged_file(random.choice(data_files()), random))
    train(Run({"data": {"file": str(path)}, "model": {"hidden": [3]}}))


def fields_for(kind, random):
    """Odd values for a command's or a view's own fields, beside some that are nearly right."""
    likely = {
        "recipe": damaged_recipe(random),
        "values": {random.choice(list(SETTINGS)): random.choice(ODD_VALUES)},
        "rivals": [{random.choice(list(SETTINGS)): random.choice(ODD_VALUES)}],
        "change": damaged_value(
            {key: value for key, value in RECIPE["changes"][1].items() if key != "step"}, random
        ),
        "lesson": damaged_value(lesson_named("one-step").portable(), random),
    }
    return {
        name: likely[name] if name in likely and random.random() < 0.8 else random.choice([*ODD_VALUES, *range(9)])
        for name, field in kind.model_fields.items()
        if field.is_required() or random.random() < 0.4
    }


def fuzz_messages(random, page):
    name, kind = random.choice([*kinds_of(Command).items(), *kinds_of(View).items()])
    fields = fields_for(kind, random)
    message = {"type": name, **fields}
    if issubclass(kind, View):
        message = {"type": "watch", "views": [json.dumps([name, fields])], "visible": True}
    elif random.random() < 0.1:
        wishes = {"type": "attend", "wall_name": "Ada", "prediction": {"assignment": "a", "choice": 1}}
        others = [wishes, {"type": "teach", "shared_upload": "0" * 64}, {"type": "restore", **page.restore_point()}]
        message = damaged_value(random.choice([*others, {"type": "job", "name": "none", "fields": {}}]), random)
    text = json.dumps(message)
    page.socket.send(text if random.random() < 0.9 else damaged_bytes(text.encode(), random).decode("latin-1"))
    page.send("cancel_replay")
    if random.random() < 0.05:
        with suppress(Refused):  # the workspace may be full
            page.open(RECIPE, 3)


@contextmanager
def page_on_a_server(folder):
    with Server(folder, "--token", TOKEN, "--message-rate", "1000000") as server, Visitor(server.link) as visitor:
        page = visitor.page()
        page.open(RECIPE, 3)
        yield page
        assert "Traceback" not in server.log(), server.log()


@contextmanager
def folder_itself(folder):
    yield folder


TARGETS = {
    "messages": fuzz_messages,
    "recipes": fuzz_recipes,
    "links": fuzz_links,
    "lessons": fuzz_lessons,
    "saves": fuzz_saves,
    "data": fuzz_data,
}


class Hang(BaseException):
    """No parser's `except Exception` can take this for damage."""


def hang(*_):
    raise Hang


def faults(target, numbers, folder):
    """Each case that ends in anything but a result or a refusal, with its traceback."""
    signal.signal(signal.SIGVTALRM, hang)
    with (page_on_a_server if target == "messages" else folder_itself)(folder) as subject:
        for number in numbers:
            signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
            try:
                with suppress(InputError):
                    TARGETS[target](Random(number), subject)
            except (Exception, Hang):
                yield f"{target}, case {number}: {traceback.format_exc(-4)}"
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)


if __name__ == "__main__":
    name, deadline, counter = sys.argv[1], time.monotonic() + float(sys.argv[2]), itertools.count()
    with tempfile.TemporaryDirectory() as scratch:
        cases = itertools.takewhile(lambda _: time.monotonic() < deadline, counter)
        found = [print(fault, flush=True) for fault in faults(name, cases, Path(scratch))]
    print(f"{name}: {next(counter) - 1} cases, {len(found)} faults")
    sys.exit(bool(found))
