"""This module writes the zip of an exported model. Users' text goes only into its JSON, never into its code."""

import io
import json
import zipfile
from dataclasses import asdict
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from numpy.typing import NDArray

from nablab_engine.data.dataset import Dataset
from nablab_engine.data.images import decoding, pictures, preparation
from nablab_engine.data.images.encoding import ImageEncoder
from nablab_engine.data.sequences.encoding import SequenceEncoder
from nablab_engine.data.sequences.text import normalised
from nablab_engine.data.tables.dates import SECONDS
from nablab_engine.data.tables.numbers import LARGEST
from nablab_engine.data.tables.units import unit_key
from nablab_engine.errors import InputError
from nablab_engine.export import to_keras, to_torch
from nablab_engine.export.reader import reader_sources
from nablab_engine.export.spreadsheet import curves_csv
from nablab_engine.files import File, writing
from nablab_engine.links import portable
from nablab_engine.nn.heads import LEAST_CHANCE
from nablab_engine.nn.losses import ClippedCrossEntropy
from nablab_engine.probes.modes import in_mode
from nablab_engine.randomness import Stream
from nablab_engine.training.evaluation import wrong_modes
from nablab_engine.training.run import Run

MADE_UP_ROWS = 16
LOADER = FileSystemLoader(Path(__file__).with_name("templates"))
TEMPLATES = Environment(
    loader=LOADER, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
)


def export_model(run: Run, file: File, rows: bool = False) -> None:
    """Write the network at this step as a zip. It holds the rows of your own data only if `rows` is true."""
    dataset, examples = run.dataset, made_up_rows(run.dataset)
    try:
        predictions = in_mode(run).predict(examples, note=lambda text: None)
    except InputError:
        problem = "the network's outputs overflow, so there is no model to export: go back to an earlier step"
        raise InputError(problem) from None
    with_data = rows or not run.recipe.data.digest
    members: dict[str, str | bytes] = {
        "README.md": render("README.md", run, with_data=with_data, wrong_mode=wrong_modes(run.setup)),
        "keras_model.py": render("keras_script.py", run, **to_keras.sources(run)),
        "keras_weights.npz": npz({f"{at:03}": array for at, array in enumerate(to_keras.weights(run))}),
        "torch_model.py": render("torch_script.py", run, **to_torch.sources(run)),
        "torch_weights.npz": npz(to_torch.weights(run)),
        "processing.py": render("processing.py", run),
        "model.json": json.dumps(description_of(run), indent=1),
        "check.npz": npz({"rows": examples, "predictions": predictions}),
        "recipe.json": json.dumps(portable(run.recipe) | {"steps": run.step}, indent=1),
        "curves.csv": curves_csv([("run", run)]),
    }
    if dataset.source.is_images:
        for path in (Path(str(module.__file__)) for module in (preparation, pictures, decoding)):
            members[path.name] = path.read_bytes().replace(b"from nablab_engine.data.images.", b"from ")
    elif not dataset.source.is_sequences:
        members |= reader_sources()
    if with_data:
        train, val = dataset.train, dataset.validation
        members["data.npz"] = npz(
            {"x_train": train.x, "y_train": train.targets, "x_val": val.x, "y_val": val.targets}
        )
    with writing(file) as opened, zipfile.ZipFile(opened, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def keras_code(run: Run) -> str:
    """Return the part of the Keras script that builds and trains the network under the present settings."""
    return render("keras_code.py", run, **to_keras.sources(run))


def render(name: str, run: Run, **values: object) -> str:
    dataset, objective, settings = run.dataset, run.setup.objective, run.settings
    steps_per_epoch = ceil(len(dataset.train) / run.setup.batch_size)
    facts = {
        "seed": settings.seed,
        "data": settings.data,
        "network": settings.model,
        "train": settings.train,
        "step": run.step,
        "images": dataset.source.is_images,
        "sequences": dataset.source.sequences,
        "by_position": run.setup.architecture.positions > 1,
        "by_lines": isinstance(dataset.encoder, SequenceEncoder) and dataset.encoder.by_lines,
        "on_plane": dataset.encoder.on_plane,
        "output": objective.head.label,
        "gives_chances": objective.head.takes_logits(dataset.outputs),
        "clips": isinstance(objective.loss, ClippedCrossEntropy),
        "least_chance": LEAST_CHANCE,
        "classes": len(dataset.classes),
        "class_weights": None if objective.class_weights is None else objective.class_weights.tolist(),
        "target_centre": dataset.target_centre,
        "target_spread": dataset.target_spread,
        "batch_size": run.setup.batch_size,
        "epochs": ceil(max(run.step, run.recipe.steps, 1) / steps_per_epoch),
    }
    return TEMPLATES.get_template(f"{name}.jinja").render(facts | values)


def description_of(run: Run) -> dict[str, Any]:
    dataset, encoder = run.dataset, run.dataset.encoder
    about: dict[str, Any] = {
        "task": dataset.task,
        "target": dataset.source.target,
        "classes": dataset.classes,
        "shape": encoder.shape,
        "credit": [] if dataset.source.digest else dataset.source.notes,
    }
    if isinstance(encoder, SequenceEncoder):
        return about
    if not isinstance(encoder, ImageEncoder):
        about |= encoder.describe()
        # A rare label could identify a row, so only the labels that have an input of their own are kept.
        reading = asdict(dataset.schema)
        for column in about["columns"]:
            reading["meanings"][column["name"]]["labels"] = column.get("categories", [])
        return about | {"reading": reading}
    return about | {
        "image_shape": (*encoder.source_shape[1:], encoder.source_shape[0]),
        "pixel_range": encoder.pixel_range,
        "preparation": asdict(encoder.preparation),
        "centre": encoder.centre.tolist(),
        "spread": encoder.spread.tolist(),
    }


def made_up_rows(dataset: Dataset) -> NDArray[Any]:
    """Make rows that resemble the real ones, on which a script checks itself. A table's cells are text."""
    random, source = Stream(0, "export").at(), dataset.source
    if isinstance(dataset.encoder, ImageEncoder):
        channels, height, width = source.inputs.shape[1:]
        return random.uniform(*source.pixel_range, (MADE_UP_ROWS, height, width, channels)).astype(np.float32)
    if isinstance(encoder := dataset.encoder, SequenceEncoder):
        sizes = np.linspace(1, encoder.shape[0] - encoder.by_lines, MADE_UP_ROWS).round().astype(int)
        texts = ["".join(random.choice(encoder.symbols[encoder.by_lines :], size)) for size in sizes]
        # A letter and an accent that happen to meet would be read as one symbol, which may be unknown.
        return np.array([text for text in texts if normalised(text) == text])
    columns, meanings = [], dataset.schema.meanings
    for column, values in zip(dataset.encoder.describe()["columns"], source.inputs.T, strict=True):
        meaning, is_known = meanings[column["name"]], ~np.isnan(values)
        known = values[is_known] if is_known.any() else np.zeros(1)
        numbers = random.normal(known.mean(), known.std(), MADE_UP_ROWS)
        if meaning.kind == "category":
            cells = random.choice([*column["categories"], "never seen"], MADE_UP_ROWS).tolist()
        elif meaning.kind == "date":
            days = numbers % 1 if meaning.clock else np.floor(numbers.clip(known.min(), known.max()))
            cells = [str(np.datetime64(int(day * SECONDS), "s"))[11 * meaning.clock :] for day in days]
        elif unit_key(meaning.unit) == "%":
            cells = [f"{number:.6e}%" for number in numbers * (100 if meaning.fraction else 1)]
        else:
            cells = [f"{number:.17g}" for number in numbers.clip(-LARGEST, LARGEST)]
        columns.append([*cells, ""])
    return np.array(columns).T


def npz(arrays: dict[str, Any]) -> bytes:
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()
