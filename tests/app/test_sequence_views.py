"""The views of a sequence run, as the page gets them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nablab.protocol.registry import kinds_of
from nablab.protocol.wire import pack
from nablab.workspace.views import View
from nablab.workspace.views.data import DataSummary
from nablab.workspace.views.health import Slopes
from nablab.workspace.views.sequences import AttentionMaps, Gates, Samples, SequencePrediction
from nablab_engine import InputError, Recipe, Run
from nablab_engine.probes.observed import require
from nablab_engine.training.arithmetic import steady_arithmetic
from tests.engine.runs import bits

BOTH = {"model.blocks": 1, "model.recurrent": "gru", "model.hidden": [4]}
NAMES = BOTH | {"data.name": "names", "data.split": [0.05, 0.02, 0.93]}
RUNS = {
    "lines": NAMES,
    "one label": {"data.name": "majority", "model.recurrent": "rnn", "model.hidden": [3, 3]},
    "narrow": {"data.name": "sort", "model.blocks": 1, "model.embedding": 1, "model.heads": 1},
    "overflowing": BOTH | {"data.name": "random", "model.init_gain": 1e30},
}


def run_of(settings):
    return Run(Recipe().updated({"data.samples": 100, "model.embedding": 4, **settings})).advance(3)


@pytest.fixture(scope="module")
def names():
    return run_of(NAMES)


@pytest.mark.parametrize("name", RUNS)
def test_every_view_answers_or_says_why_not_and_leaves_the_run_alone(name):
    run = run_of(RUNS[name])
    before, answered = bits(run), set()
    for label, kind in kinds_of(View).items():
        if not any(field.is_required() for field in kind.model_fields.values()):
            with suppress(InputError), steady_arithmetic():
                require(run, kind.needs)
                data = kind().look(run)
                pack("view", data=list(islice(data, 3)) if isinstance(data, Iterator) else data)
                answered.add(label)
    assert answered >= {"sequence_prediction", "gradient_by_position", "metrics", "data_summary", "keras_code"}
    assert not answered & {"boundary", "microscope", "predictions"}
    assert bits(run) == before


@pytest.mark.parametrize(
    ("data", "text", "targets"),
    [("reverse", "1230", "0321"), ("sort", "302", "023"), ("recall", "cab", "c"), ("majority", "abb", "b")],
)
def test_a_typed_example_gets_the_answer_that_its_task_defines(data, text, targets):
    run = run_of({"data.name": data})
    shown = SequencePrediction(text=text).look(run)
    assert run.dataset.sequence_encoder.text_of(shown["targets"]) == targets
    np.testing.assert_allclose(shown["chances"], np.atleast_2d(run.predict([text])[0])[: len(targets)], atol=1e-6)


def test_a_validation_example_is_shown_with_its_own_targets_and_a_typed_one_has_no_last_target(names):
    encoder = names.dataset.sequence_encoder
    shown = [SequencePrediction(number=number).look(names) for number in (1, 2)]
    assert shown[0]["text"] != shown[1]["text"]
    assert all(encoder.text_of(each["targets"]) == each["text"] + "\n" for each in shown)
    assert SequencePrediction(text="ab").look(names)["targets"].tolist() == [1, 2, -1]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.text("ab↵\n\r <Z\u0301", max_size=14))
def test_any_typed_text_is_shown_or_refused(names, text):
    for view in (SequencePrediction(text=text), AttentionMaps(text=text), Gates(text=text), Samples(start=text)):
        with suppress(InputError):
            pack("view", data=view.look(names))


def test_slopes_keep_to_the_layers_that_have_an_activation(names):
    flat = Slopes().look(names)["flat"]
    assert [layer.name for layer, share in zip(names.layers, flat, strict=False) if share is not None] == [
        "5 expand"
    ]


def test_the_data_tab_shows_rows_beside_their_targets():
    examples = DataSummary().look(run_of({"data.name": "reverse"}))["examples"]
    assert len(examples) == 12
    assert all(target == row[::-1] for row, target in examples)
