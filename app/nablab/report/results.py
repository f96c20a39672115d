"""A report's curves, scores, confusion matrix or fit, and findings."""

from collections.abc import Callable, Iterable
from functools import partial
from operator import attrgetter

import numpy as np

from nablab.protocol.report import ReportOptions
from nablab.report.blocks import FEWEST_ROWS, HALF, Block, Chart, Table, Text, counted, number
from nablab.report.data import MOST_CLASSES
from nablab_engine import Run, charts
from nablab_engine.charts import drawing as draw
from nablab_engine.doctor import Measure, Search
from nablab_engine.doctor.baseline import baseline_of
from nablab_engine.doctor.findings import KINDS
from nablab_engine.doctor.search import finish
from nablab_engine.doctor.trials import run_trial
from nablab_engine.probes.metrics import ClassMetrics, RegressionMetrics, metrics
from nablab_engine.training.arithmetic import steady_arithmetic

percent = "{:.1%}".format
Scores = dict[str, tuple[str, Callable[[float], str]]]  # by title: the field, and how to write it
OF_CLASSES: Scores = {
    "Accuracy": ("accuracy", percent),
    "Accuracy of naming the commonest class": ("baseline", percent),
    "Balanced accuracy": ("balanced_accuracy", percent),
    "Precision": ("precision", percent),
    "Recall": ("recall", percent),
    "F1": ("f1", percent),
}
OF_TWO_CLASSES: Scores = OF_CLASSES | {"ROC AUC": ("ranking.auc", number)}
OF_VALUES: Scores = {
    "MSE": ("mse", number),
    "MSE of predicting the mean": ("baseline", number),
    "RMSE": ("mse", lambda mse: number(mse**0.5)),
    "MAE": ("mae", number),
    "Median error": ("median_error", number),
    "R²": ("r2", number),
}
ENDINGS = {"running": "", "stopped_early": " Training stopped early.", "diverged": " The next step overflowed."}
MOST_GROUPS, MOST_LINES = 20, 6


def headline(run: Run, threshold: float) -> str:
    found = metrics(run, threshold=threshold)
    if isinstance(found, ClassMetrics):
        score = f"accuracy is {found.accuracy:.1%}; naming the commonest class gets {found.baseline:.1%}"
    else:
        score = f"MSE is {number(found.mse)}; predicting the mean gets {number(found.baseline)}"
    split = "validation" if run.dataset.has_validation else "training"
    length = f"{counted(run.step, 'step')} ({counted(run.state.epoch, 'whole epoch')})"
    return f"After {length}, the {split} {score}.{ENDINGS[run.status]}"


def curves(run: Run) -> list[Block]:
    blocks: list[Block] = [Chart(charts.figure(run, "loss"), height=300)]
    if run.dataset.classes:
        blocks.append(Chart(charts.figure(run, "accuracy"), height=240))
    now = run.measure()
    if (best := now.best) and best.step != run.step:
        words = f"The validation loss is {number(now.validation.loss)}. "
        blocks.append(Text(words + f"The best weights, from step {best.step:,}, had {number(best.loss)}."))
    # A legend of many layers would fill the chart, so a deep network gets a bar for each.
    names = ["gradient_history" if len(run.layers) <= MOST_LINES else "gradients"]
    names += ["dead"] * any(layer.dead or layer.saturated for layer in now.layers)
    return blocks + [Chart(charts.figure(run, name), height=220) for name in names]


def scores(run: Run, options: ReportOptions) -> list[Block]:
    dataset, classes, sample = run.dataset, run.dataset.classes, run.evaluator.sample
    splits = {"Training" + " sample" * (len(sample) < len(dataset.train)): sample}
    splits |= {"Validation": dataset.validation} if dataset.has_validation else {}
    splits |= {"Test": dataset.test} if options.test and len(dataset.test) else {}
    found = [metrics(run, split, options.threshold) for split in splits.values()]
    losses = [number(run.evaluator.score(split).loss) for split in splits.values()]
    rows = [["Rows", *(f"{len(split):,}" for split in splits.values())]]
    rows.append([f"Loss ({run.setup.objective.loss.label})", *losses])
    named = OF_VALUES if not classes else OF_TWO_CLASSES if len(classes) == 2 else OF_CLASSES
    rows += [[title, *(write(attrgetter(key)(each)) for each in found)] for title, (key, write) in named.items()]

    asides = []
    if len(classes) == 2:
        asides.append(f"The positive class is {classes[1]}, named where its chance is above {options.threshold:g}.")
    elif classes:
        asides.append("Precision, recall and F1 are means over the classes.")
    if dataset.source.sequences in ("each", "next"):
        asides.append("Each position of a sequence is scored.")
    if len(dataset.test) and not options.test:
        asides.append("The test rows were not scored for this report.")
    return [Table(["", *splits], rows), *against_baseline(run), *[Text(" ".join(asides), True)] * bool(asides)]


def against_baseline(run: Run) -> list[Block]:
    dataset, sample = run.dataset, run.evaluator.sample
    if not dataset.has_validation or dataset.source.is_sequences or len(sample) < 2:
        return []
    baseline = baseline_of(dataset, sample)
    score = Measure.of(dataset).words(baseline.validation)
    return [Text(f"For comparison, {baseline.method} on {len(sample):,} training rows gets {score} in validation.")]


def pictures(run: Run, options: ReportOptions, with_rows: bool) -> list[Block]:
    classes, chart = len(run.dataset.classes), partial(charts.figure, run)
    blocks: list[Block] = []
    if classes == 2:
        blocks += [Chart(chart("confusion", threshold=options.threshold), HALF), Chart(chart("roc"), HALF)]
    elif 0 < classes <= MOST_CLASSES:
        blocks.append(Chart(chart("confusion"), height=min(220 + 18 * classes, 600)))
    elif not classes:
        blocks += [Chart(chart("fit"), height=320)] if with_rows else fit_by_group(run)
    if run.dataset.source.generated and run.dataset.source.columns and with_rows:
        blocks.append(Chart(chart("boundary"), height=440))
    return blocks


def fit_by_group(run: Run) -> list[Block]:
    """Draw the fit from means alone, so that no dot is a row."""
    found = metrics(run)
    assert isinstance(found, RegressionMetrics)
    if (count := min(len(found.true) // FEWEST_ROWS, MOST_GROUPS)) < 2:
        return [Text("There are too few validation rows to draw the fit without showing them.", is_aside=True)]
    groups = np.array_split(np.argsort(found.predicted, kind="stable"), count)
    true, predicted = ([values[group].mean() for group in groups] for values in (found.true, found.predicted))
    ends = [min(true), max(true)]
    name = f"mean ± std. dev. of {len(groups[-1])} or more rows with similar predictions"
    spread = {"error_x": {"array": [found.true[group].std() for group in groups], "thickness": 1, "width": 0}}
    traces = [
        draw.line("perfect", ends, ends, draw.MUTED, dash="dot"),
        draw.dots(name, true, predicted, color=draw.VALIDATION) | spread,
    ]
    axes = (draw.axis(f"{which} {run.dataset.source.target}") for which in ("true", "predicted"))
    return [Chart(draw.laid_out("Predicted against true, in groups (validation)", traces, *axes), height=320)]


def findings(run: Run) -> list[Block]:
    """Look for the cause in the way that the page does."""
    search = Search(run, for_fixes=False)
    found = finish(search, lambda trials: [run_trial(trial, run.own_data) for trial in trials]).findings
    if not found:
        return [
            Text("The doctor sees no symptom at this step. A run that has trained only briefly may show none yet.")
        ]
    return [Table(["Finding", "Evidence"], [[KINDS[each.kind], each.message] for each in found], labels=2)]


@steady_arithmetic()
def comparison(runs: Iterable[tuple[str, Run]]) -> Table:
    """List some runs by their titles, each at its own step."""
    rows = []
    for title, run in runs:
        now = run.evaluation()
        losses = [
            run.setup.objective.loss.label,
            f"{run.step:,}",
            number(now.train.loss),
            number(now.validation.loss),
        ]
        rows.append(
            [title, *losses, *([] if now.validation.accuracy is None else [percent(now.validation.accuracy)])]
        )
    head = ["Run", "Loss", "Step", "Training loss", "Validation loss", "Validation accuracy"]
    return Table(head[: max(map(len, rows), default=0)], rows, labels=2)
