"""What a report says, what it keeps back, and `nablab report`."""

import base64
import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from nablab.cli import main
from nablab.protocol.report import ReportOptions
from nablab.report import report_html
from nablab_engine import Recipe, Run, save
from nablab_engine.links import portable, read_link
from tests.app.test_local_workspace import LocalPage
from tests.engine.runs import bits
from tests.registering import ALL_OWN, own_parts  # noqa: F401
from tests.reports import ReportText
from tests.sockets import Refused

BASE = Recipe.check({"data": {"name": "moons", "samples": 200}, "model": {"hidden": [4]}})
MARKUP = "</script><b x='\">{{1+1}}"
RANDOM = np.random.default_rng(0)
TRAINED = {
    "two classes": {},
    "three classes": {"data.name": "penguins"},
    "values on a plane": {"data.name": "sine"},
    "nothing held out": {"data.name": "xor4"},
    "no hidden layer": {"model.hidden": []},
    "images": {"data.name": "digits", "model.conv": [2]},
    "a label for a sequence": {"data.name": "recall", "model.recurrent": "gru", "data.length": 4},
    "the next symbol": {"data.name": "names", "model.recurrent": "rnn"},
    "an overflow": {"data.name": "wine", "train.optimizer": "sgd", "train.lr": 100, "model.activation": "linear"},
    "own parts": ALL_OWN,
}


def report(run, **options):
    return ReportText(report_html(ReportOptions.check(options), None, run))


def number(text):
    return float(text.replace("−", "-").rstrip("%"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("case", TRAINED)
def test_every_kind_of_run_has_a_report_whose_link_replays_it(case):
    run = Run(BASE.updated(TRAINED[case])).seek(20)
    before, found = bits(run), report(run, test=True)
    assert bits(run) == before
    assert "Loss" in found.figures
    assert not re.search(r"\b(nan|inf|None)\b|−overflow|within undefined", found.words)
    assert not (run.dataset.source.is_sequences and "Scale the inputs" in found.words)
    recipe, step = read_link(*found.links)
    assert bits(Run(recipe).seek(step)) == before
    assert ("registered first: the activation mish" in found.words) == (case == "own parts")
    assert ("Overflow" in found.words) == (case == "an overflow")


def test_scores_and_mistakes_are_those_of_the_predictions():
    run = Run(BASE.updated({"data.name": "wine"})).seek(100)
    found, dataset = report(run, test=True), run.dataset
    errors = [run.predict(dataset.source.inputs[s.rows]) - s.y for s in (dataset.validation, dataset.test)]
    assert list(map(number, found.row("MSE")[1:])) == pytest.approx([np.mean(e**2) for e in errors], rel=1e-3)
    worst = np.argsort(-np.abs(errors[0]))[:8]
    assert list(map(number, found.row("true quality"))) == dataset.validation.y[worst].tolist()
    assert "Cortez" in found.words
    assert len(report(run).row("MSE")) == 2, "the test rows are scored only on request"


def test_the_threshold_holds_in_the_scores_the_matrix_and_the_mistakes():
    run = Run(BASE.updated({"data.samples": 60, "data.split": [0.5, 0.4, 0.1]})).seek(60)
    split = run.dataset.validation
    chances = run.evaluator.predict(split.x)
    wrong = np.count_nonzero((chances > 0.3) != split.y)
    assert np.count_nonzero((chances > 0.5) != split.y) != wrong <= 8
    found = report(run, threshold=0.3)
    assert number(found.row("Accuracy")[1]) == pytest.approx(100 - 100 * wrong / len(split), abs=0.05)
    assert np.fliplr(found.figures["Confusion matrix (validation)"]["data"][0]["z"]).trace() == wrong
    assert len(found.row("predicted")) == wrong


def test_a_rewound_run_is_reported_with_only_the_changes_that_it_has_made():
    run = Run(BASE).seek(10).change({"train.lr": 0.1}).seek(20).change({"train.lr": 0.3}).seek(30).seek(15)
    found = report(run)
    assert found.row("Learning rate") == ["train.lr", "0.01"]
    assert found.row("10") == ["Learning rate from 0.01 to 0.1"]
    assert "0.1 to 0.3" not in found.words
    assert len(read_link(*found.links)[0].changes) == 1


def own_table(target):
    """Returns a run on a file, and each of the file's numbers."""
    values = RANDOM.uniform(100, 900, (300, 3)).round(3)
    lines = [f"{a},{b},{'Zanzibar' if a > 300 else 'Quito'},{target(y)}" for a, b, y in values]
    lines[0] = f"{values[0, 0]},unheard-of,zanzibar,{target(values[0, 2])}"
    quoted = MARKUP.replace('"', '""')
    Path("private.csv").write_text("\n".join([f'"{quoted}",b,city,y', *lines]))
    return Run(BASE.updated({"data.file": "private.csv"})).seek(30), values


@pytest.mark.parametrize("target", [float, lambda y: MARKUP[:12] if y > 500 else "low"], ids=["values", "classes"])
def test_own_rows_are_left_out_unless_asked_for_and_text_stays_text(target):
    run, values = own_table(target)
    options = {"title": MARKUP, "notes": MARKUP, "test": True}
    pages = [report_html(ReportOptions(rows=rows, **options), None, run) for rows in (False, True)]

    def leaks(page):
        exact = set(values.ravel()) & {round(float(n), 3) for n in re.findall(r"\d{3}\.\d{2,}", page)}
        return exact | set(re.findall("(?i)zanzibar|quito|unheard-of|Lowest|The worst", page))

    assert leaks(pages[0]) == set()
    assert {"Zanzibar", "unheard-of", "Lowest", "The worst"} <= leaks(pages[1])
    assert len(leaks(pages[1])) > 20 or run.dataset.classes, "the fit's dots are rows"
    for page in pages:
        found = ReportText(page)
        assert "private.csv" not in page + str(portable(read_link(*found.links)[0]))
        assert found.words.count(MARKUP) >= 4
        assert found.tags.isdisjoint({"b", "script"})
        assert "<" not in str(list(found.figures.values()))


def test_own_pictures_are_shown_only_on_request_and_are_the_mistaken_ones():
    images = RANDOM.integers(0, 256, (100, 6, 5, 3), np.uint8)
    run = Run(BASE, data=(images, RANDOM.integers(0, 3, 100))).seek(5)
    assert report(run).pictures == []
    shown = [Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))) for url in report(run, rows=True).pictures]
    split = run.dataset.validation
    mistaken = images[split.rows[run.evaluator.predict(split.x).argmax(axis=1) != split.y]]
    assert sorted(picture.tobytes() for picture in shown) == sorted(image.tobytes() for image in mistaken) != []


@pytest.mark.parametrize("is_typed", [True, False])
def test_typed_or_drawn_points_stay_out_of_the_link_and_the_charts(is_typed):
    points = [[1.2345, 0.5, 1], [-1, 0.25, 0]]
    run = Run(BASE.updated({"data.points": points})) if is_typed else Run(BASE).act("draw", points=points)
    kept, shown = (report(run.seek(5), rows=rows) for rows in (False, True))
    assert (kept.links, len(shown.links)) == ([], 1)
    assert "1.234" not in kept.words + str(kept.figures)
    assert "1.234" in str(shown.figures)


def test_the_page_s_report_has_its_compared_runs_and_says_how_the_sweep_differs(tmp_path):
    page = LocalPage(tmp_path)
    page.open(portable(BASE), 20)
    page.send("set", values={"model.hidden": [6]})
    page.send("pause")
    tried = [(0.001, 0.6), (0.1, 0.9), (100, None)]
    points = [{"settings": {"train.lr": r}, "score": s, "words": str(s), "measure": "accuracy"} for r, s in tried]

    def written(recipe):
        sweep = {"points": points, "seeds": 1, "recipe": portable(Run(recipe).recipe)}
        return ReportText(page.send("job", name="write_report", fields={"sweep": sweep}))

    found = written(BASE)
    assert "Unlike this run, they had: Hidden layers [4]." in found.words
    assert [row[0] for row in found.rows if row[1] in ("0.6", "0.9", "None")] == ["0.1", "0.001", "100"]
    assert [row[0].endswith("(this report)") for row in found.rows if row[1] == "Cross-entropy"] == [False, True]
    assert "Sweep" not in written(BASE.updated({"data.name": "circles"})).figures
    page.send("open_drill", number=1)
    with pytest.raises(Refused, match="answer the drill first"):
        written(BASE)


def test_the_command_writes_one_file_with_notes_a_sweep_and_the_cause(capsys):
    save(Run(BASE.updated({"train.lr": 1e-6})).seek(300), "run.nablab")
    Path("notes.txt").write_text("Tried a low rate.\nÇa ne marche pas.", "utf-16")
    assert main(["report", "run.nablab", "out.html", "--notes", "notes.txt", "--vary", "train.lr=0.03"]) == 0
    assert capsys.readouterr().out == "Wrote a report on step 300 to out.html.\n"
    found = ReportText(Path("out.html").read_text("utf-8"))
    assert "Ça ne marche pas." in found.words
    assert "Each trained for 300 steps. Their other settings were this run's." in found.words
    assert "accuracy" in found.row("0.03")[0]
    assert found.row("Rate too low")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run.nablab", "run.nablab"], "is not a .html file, so it is not replaced"),
        (["absent.nablab", "out.html"], "absent.nablab"),
        (["run.nablab", "out.html", "--notes", "run.nablab"], "run.nablab: "),
        (["run.nablab", "out.html", "--notes", "long.txt"], "limited to 50,000 characters"),
        (["run.nablab", "out.html", "--address", "javascript:alert(1)"], "address"),
        (["run.nablab", "out.html", "--threshold", "1"], "threshold"),
    ],
)
def test_bad_input_to_the_command_writes_nothing(words, message, capsys):
    save(Run(BASE), "run.nablab")
    Path("long.txt").write_text("a" * 50_001)
    assert main(["report", *words]) == 2
    assert message in capsys.readouterr().err
    assert not Path("out.html").exists()
