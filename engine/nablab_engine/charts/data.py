"""Charts of the data, and of what the network says across it."""

from collections.abc import Sequence

import numpy as np

from nablab_engine.arrays import Floats, by_class
from nablab_engine.charts import drawing as draw
from nablab_engine.charts.drawing import Chart, Figure, Part
from nablab_engine.data import summary
from nablab_engine.data.boxes import box_plots
from nablab_engine.data.dataset import Split
from nablab_engine.errors import InputError
from nablab_engine.probes.boundary import Plane, plane_of
from nablab_engine.training.cost import affordable_side
from nablab_engine.training.run import Run

SIDE, MOST_POINTS = 100, 1500


def balance(run: Run) -> Figure:
    dataset = run.dataset
    splits = ("train", draw.TRAIN), ("validation", draw.VALIDATION), ("test", draw.MUTED)
    traces = [
        draw.bars(name, np.bincount(split.y.astype(int), minlength=len(dataset.classes)), colour)
        for name, colour in splits
        if len(split := getattr(dataset, name))
    ]
    axes = draw.named_axis(dataset.source.target, dataset.classes), draw.axis("examples")
    return draw.laid_out("Class balance", traces, *axes)


def correlations(run: Run) -> Figure:
    found = summary.correlations(run.dataset.source)
    trace = draw.heatmap(np.array(found["r"], float), draw.SIGNED, zmin=-1, zmax=1)
    axes = draw.named_axis("", found["names"]), draw.named_axis("", found["names"], autorange="reversed")
    left_off = f" ({found['left_off']} more columns are left off)" if found["left_off"] else ""
    return draw.laid_out(f"Correlations{left_off}", [trace], *axes)


def boxes(run: Run, column: str | None = None, by: str | None = None, standardised: bool = True) -> Figure:
    """Draw every column of numbers, or one column in each group of another."""
    found = box_plots(run.dataset.source, column, by, standardised)
    if (found["column"], found["by"]) != (column, by):
        columns, groupings = (", ".join(names)[:600] or "none" for names in (found["columns"], found["groupings"]))
        raise InputError(f"column may be one of {columns}; with a column, by may be one of {groupings}")
    drawn = found["boxes"]
    keys, numbers = (
        ("q1", "median", "q3", "lowerfence", "upperfence"),
        [b["quartiles"] + b["whiskers"] for b in drawn],
    )
    trace = {"type": "box", "x": list(range(len(drawn))), "name": "", "line": {"color": draw.TRAIN}}
    trace |= {key: draw.numbers([row[at] for row in numbers]) for at, key in enumerate(keys)}
    far = np.reshape([(at, dot) for at, box in enumerate(drawn) for dot in box["dots"]], (-1, 2))
    outliers = draw.dots("some outliers", far[:, 0], far[:, 1], color=draw.VALIDATION, size=4)
    y = draw.axis(column or ("standard deviations from the mean" if standardised else "value"))
    title = "Box plots" + (f" ({found['left_off']} more are left off)" if found["left_off"] else "")
    return draw.laid_out(
        title, [trace, outliers], draw.named_axis(by or "", [box["name"] for box in drawn]), y, showlegend=False
    )


def boundary(run: Run, columns: Sequence[str] | None = None, points: bool = True) -> Figure:
    """Draw the predictions over one or two columns. Any other column stays at its median or commonest value."""
    dataset, names = run.dataset, run.dataset.source.columns
    columns = [columns] if isinstance(columns, str) else columns
    if columns and (unknown := [name for name in columns if name not in names]):
        raise InputError(f"columns: there is no input called {unknown[0]!r:.60}; there are {', '.join(names):.600}")
    plane = plane_of(dataset, tuple(map(names.index, columns)) if columns else None)
    side = SIDE if (affordable := affordable_side(run.setup.architecture)) >= 64 else affordable
    ticks = [np.linspace(low, high, side) for low, high in plane.ranges]
    predictions = run.evaluator.predict(plane.grid(side))
    axes = [column_axis(run, column, span) for column, span in zip(plane.axes, plane.ranges, strict=True)]

    if len(ticks) == 2:
        traces = [field(run, predictions, side) | {"x": ticks[0].tolist(), "y": ticks[1][::-1].tolist()}]
    elif dataset.classes:
        chances = zip(dataset.classes, by_class(predictions).T, strict=True)
        traces = [draw.line(name, ticks[0], p, draw.class_colour(at)) for at, (name, p) in enumerate(chances)]
        axes.append(draw.share_axis("chance of each class"))
    else:
        traces = [draw.line("prediction", ticks[0], predictions, draw.CLASSES[1])]
        axes.append(draw.axis(dataset.source.target))
    if points and (len(ticks) == 2 or not dataset.classes):
        traces += marks(run, plane, "train", dataset.train) + marks(run, plane, "validation", dataset.validation)
    title = "Decision boundary" if dataset.classes else "Predictions"
    title += ", with the other columns held still" * (len(names) > len(ticks))
    return draw.laid_out(
        title, traces, *axes, legend={"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"}
    )


def column_axis(run: Run, column: int, span: tuple[float, float]) -> Part:
    source = run.dataset.source
    if (name := source.columns[column]) in source.categories:
        return draw.named_axis(name, source.categories[name], range=list(span))
    return draw.axis(f"{name} (days since 1970)" if name in source.dates else name, range=list(span))


def target_scale(run: Run) -> Part:
    """The ends are quantiles, so that outliers do not stretch the scale."""
    low, high = np.quantile(run.dataset.train.y, [0.02, 0.98]).tolist()
    return {"colorscale": draw.SIGNED, "cmin": low, "cmax": high}


def field(run: Run, predictions: Floats, side: int) -> Part:
    classes, look = run.dataset.classes, {"opacity": 0.55, "zsmooth": "best"}
    if len(classes) > 2:
        colours = [[at / (len(classes) - 1), draw.class_colour(at)] for at in range(len(classes))]
        likeliest = np.where(np.isfinite(predictions).all(axis=1), predictions.argmax(axis=1), np.nan)
        look |= {"zmin": 0, "zmax": len(classes) - 1, "zsmooth": False, "showscale": False}
        return draw.heatmap(likeliest.reshape(side, side), colours, **look)
    scale = {"cmin": 0, "cmax": 1} if classes else target_scale(run)
    title = draw.plain(f"chance of {classes[1]}" if classes else run.dataset.source.target)
    look |= {"zmin": scale["cmin"], "zmax": scale["cmax"], "colorbar": {"title": {"text": title}}}
    return draw.heatmap(predictions.reshape(side, side), draw.SIGNED, **look)


def marks(run: Run, plane: Plane, name: str, split: Split) -> list[Part]:
    chosen = np.linspace(0, len(split) - 1, min(len(split), MOST_POINTS)).astype(int)
    at, y = run.dataset.source.inputs[split.rows[chosen, None], plane.axes], split.y[chosen]
    look: Part = {"symbol": "circle" if name == "train" else "diamond", "line": {"color": "white", "width": 0.5}}
    if len(plane.axes) == 1:
        return [draw.dots(name, at[:, 0], y, color=draw.TRAIN if name == "train" else draw.VALIDATION, **look)]
    if not run.dataset.classes:
        return [draw.dots(name, at[:, 0], at[:, 1], color=y.tolist(), **target_scale(run), **look)]
    return [
        draw.dots(f"{label} ({name})", at[y == index, 0], at[y == index, 1], color=draw.class_colour(index), **look)
        for index, label in enumerate(run.dataset.classes)
    ]


CHARTS = {
    "boundary": Chart(boundary, draw.HAS_COLUMNS),
    "balance": Chart(balance, draw.HAS_CLASSES),
    "boxes": Chart(boxes, draw.HAS_COLUMNS),
    "correlations": Chart(correlations, draw.HAS_COLUMNS),
}
