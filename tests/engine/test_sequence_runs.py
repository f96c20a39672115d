"""A run on sequences learns with its defaults, and is steered, replayed, swept and counted like any other."""

import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nablab.cli import main
from nablab_engine import Recipe, Run
from nablab_engine.doctor.diagnosis import symptoms
from nablab_engine.training.cost import peak_bytes
from nablab_engine.tuner import plan_sweep, range_test, train_one
from tests.engine.runs import LIVE, one_of, some
from tests.engine.test_replay import assert_every_road_agrees, steered

NETWORKS = [{"model.recurrent": kind} for kind in ("rnn", "gru", "lstm")] + [{"model.blocks": 1}]


def start(values):
    return Run(Recipe().updated(values))


@pytest.mark.parametrize("network", NETWORKS, ids=str)
def test_either_key_alone_gives_a_network_that_learns(network):
    assert start({"data.name": "recall"} | network).advance(150).measure().validation.accuracy > 0.95


def test_two_blocks_predict_names_better_than_pairs_of_letters_can():
    """A table of pairs gives about 2.35."""
    assert start({"data.name": "names", "model.blocks": 2}).advance(640).measure().validation.loss < 2.1


OF_SEQUENCES = {
    "model.causal": st.booleans(),
    "model.padding_mask": st.booleans(),
    "model.forget_bias": one_of(0, 3),
    "data.samples": one_of(60, 130),
}


@st.composite
def sessions(draw):
    live = LIVE | OF_SEQUENCES
    shape = {
        "data.name": one_of("majority", "reverse", "random"),
        "model.recurrent": one_of("lstm", "none", "rnn", "gru"),
        "model.blocks": one_of(1, 0),
        "model.norm_first": st.booleans(),
        "model.hidden": one_of([4], [4, 4]),
    }
    small = {"data.samples": 60, "data.length": 3, "model.embedding": 4, "train.batch_size": 8}
    changes = st.fixed_dictionaries({"set": some(live, 1, 3)})
    actions = st.fixed_dictionaries({"action": one_of("redraw", "revive", "restore_best")})
    moves = draw(st.lists(st.tuples(one_of(9, 0, 1), changes | actions), min_size=1, max_size=3))
    return small | draw(st.fixed_dictionaries(shape)) | draw(some(live)), moves, draw(one_of(7, 0))


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(sessions())
def test_every_road_to_a_step_gives_the_same_bits(session):
    live, end = steered(*session)
    assert_every_road_agrees(live, end, [live.step // 2] if live.step else [])


def test_turning_the_causal_mask_on_takes_effect_at_once_and_forgets_the_best_score():
    run = start({"data.name": "random", "data.samples": 2000, "model.causal": False}).advance(100)
    cheating = run.measure()
    honest = run.change({"model.causal": True}).measure()
    assert cheating.validation.accuracy > 0.85 > 0.15 > honest.validation.accuracy
    assert honest.best.loss > 2


def test_a_weight_can_be_typed_into_any_gate():
    run = start({"data.name": "recall", "data.samples": 100, "model.recurrent": "lstm", "model.hidden": [3]})
    run.act("weight", layer=2, unit=12, input=35, value=7).act("weight", layer=2, unit=4, value=8)
    layer = run.setup.architecture.layers[1]
    assert (layer.weights(run.state.weights)[-1, -1], layer.biases(run.state.weights)[3]) == (7, 8)


def test_a_sweep_and_a_range_test_tell_good_settings_from_bad():
    recipe = Recipe().updated({"data.name": "reverse", "data.length": 3, "data.samples": 2000, "steps": 60})
    sweep = plan_sweep(recipe, {"model.positions": [False, True]})
    without, with_positions = sweep.results(map(train_one, sweep.recipes))
    assert without.runs[0].outcome.score < 0.6 < 0.95 < with_positions.runs[0].outcome.score
    assert 0.001 <= range_test(Run(recipe)).suggested <= 0.05


def test_a_sweep_over_one_kind_of_network_turns_off_the_other():
    def networks(name, axes):
        recipes = plan_sweep(start({"data.name": name, "data.samples": 100}).recipe, axes).recipes
        return [[layer.name[2:] for layer in Run(recipe).layers[1:-1]] for recipe in recipes]

    block = ["positions", "QKV", "attention", "expand", "contract"]
    assert networks("sort", {"model.recurrent": ["none", "lstm"]}) == [block, ["LSTM"]]
    assert networks("recall", {"model.blocks": [0, 1]}) == [["GRU"], block]
    assert networks("recall", {"model.blocks": [1], "model.recurrent": ["rnn"]}) == [[*block, "RNN"]]


def test_a_text_is_read_trained_on_and_predicted_from_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "codes.txt").write_text("\n".join(f"{number}-ok" for number in range(200)))
    (tmp_path / "recipe.toml").write_text('steps = 60\n[data]\nfile = "codes.txt"\ntask = "text"')
    (tmp_path / "new.txt").write_text("512-o")
    assert main(["data", "codes.txt", "--set", "data.task=text"]) == 0
    assert "200 sequences of at most 7 characters, one on each line" in capsys.readouterr().out
    assert main(["train", "recipe.toml", "--set", "model.recurrent=gru", "--save", "run.nablab", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["step"] == 60
    assert main(["predict", "run.nablab", "new.txt"]) == 0
    assert capsys.readouterr().out.splitlines()[1].startswith("512-o,k,")


LARGE = {"data.samples": 400, "data.length": 200, "train.batch_size": 48, "model.embedding": 64}
HEAVY = {
    **{
        kind: {"data.name": "recall", "model.recurrent": kind, "model.hidden": [128]}
        for kind in ("rnn", "gru", "lstm")
    },
    "attention": {"data.name": "majority", "model.heads": 8},
    "many rows": {"data.name": "random", "data.samples": 20_000, "model.blocks": 0, "model.embedding": 2},
}


@pytest.mark.long
@pytest.mark.parametrize("name", HEAVY)
def test_the_memory_that_is_counted_covers_what_is_taken(name):
    tracemalloc.start()
    try:
        run = start(LARGE | HEAVY[name]).advance(1)
        run.measure()
        run.signals()
        symptoms(run)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= peak_bytes([run.cost]) < 6 * peak
