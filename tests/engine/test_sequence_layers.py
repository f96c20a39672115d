"""The sequence layers against finite differences and against PyTorch's own, and what their masks hide."""

from collections import Counter

import numpy as np
import pytest

from nablab_engine import Recipe, Run
from nablab_engine.nn.attention import Attention
from nablab_engine.nn.recurrent import LSTM, Recurrent
from nablab_engine.training.batches import Batches
from nablab_engine.training.trainer import Trainer

SMALL = {"data.samples": 200, "data.length": 5, "model.embedding": 4, "train.batch_size": 6, "train.clip_norm": 0}
ATTENDING = {"model.blocks": 1}
# Each of these exists in PyTorch too. Majority and names have padding; names and random have a causal mask.
NETS = {
    **{
        f"{kind} on {name}": {"data.name": name, "model.recurrent": kind, "model.hidden": hidden}
        for kind in ("rnn", "gru", "lstm")
        for name, hidden in (("majority", [3]), ("names", [3, 2]))
    },
    "attention": ATTENDING | {"data.name": "reverse"},
    "padding mask": ATTENDING | {"data.name": "majority"},
    "padding with no mask": ATTENDING | {"data.name": "majority", "model.padding_mask": False},
    "both masks, two blocks": {"data.name": "names", "model.blocks": 2, "model.heads": 1},
    "padding mask at each position": ATTENDING | {"data.name": "names", "model.causal": False},
    "norm last, no positions": ATTENDING
    | {"data.name": "random", "model.norm_first": False, "model.positions": False},
}
MIXED = {"model.dropout": 0.2, "model.norm": "layer", "model.residual": 0.5, "model.hidden": [4, 4]}
OURS_ALONE = {
    "a block under recurrent layers": ATTENDING | MIXED | {"data.name": "majority", "model.recurrent": "gru"},
    "dense layers at each position": MIXED | {"data.name": "names", "model.blocks": 0, "model.activation": "gelu"},
    "a batch of one": {"data.name": "sort", "model.recurrent": "lstm", "model.hidden": [2], "train.batch_size": 1},
}


def start(settings):
    lengths = {"data.length": 8} if settings["data.name"] == "names" else {}
    return Run(Recipe().updated(SMALL | lengths | settings), dtype=np.float64)


def gradient_error(settings, nudge=1e-6):
    """Return the largest relative error of any layer's gradient of a real batch's loss."""
    run = start(settings | {"model.init": "lecun"})
    trainer = Trainer(run.setup, run.state.copy())

    def loss_with(index, change):
        trainer.state.become(run.state)
        trainer.state.weights[index] += change
        return trainer.steps(1).item()

    # A few of each array's numbers are nudged, along with its first and its last.
    errors, gradient, random = [], run.next_step().gradient, np.random.default_rng(0)
    for node in run.setup.architecture.nodes:
        places = [
            s.start + at for s in node.parameters.values() for at in (0, s.size - 1, *random.choice(s.size, 10))
        ]
        numeric = np.array([(loss_with(at, nudge) - loss_with(at, -nudge)) / (2 * nudge) for at in places])
        errors += [np.linalg.norm(gradient[places] - numeric) / np.linalg.norm(numeric)] if places else []
    return max(errors)


@pytest.mark.parametrize("name", NETS | OURS_ALONE)
def test_the_gradient_matches_finite_differences(name):
    assert gradient_error((NETS | OURS_ALONE)[name]) < 1e-6


def test_a_large_layer_sums_its_gradient_over_time_in_another_way(monkeypatch):
    monkeypatch.setattr("nablab_engine.nn.recurrent.CHUNK_VALUES", 0)
    assert gradient_error(NETS["gru on names"]) < 1e-6


def test_the_check_catches_a_cell_that_passes_back_slightly_too_much(monkeypatch):
    back = LSTM.back_through_time

    def too_open(self):
        self.gates[:, 1] *= 1.001
        back(self)

    monkeypatch.setattr(LSTM, "back_through_time", too_open)
    assert gradient_error(NETS["lstm on names"]) > 1e-5


def in_pytorch(run):
    """Return nablab's weights under the names and in the layout of `SequenceModel`."""
    model, arrays, seen = run.settings.model, {}, Counter()
    linear = {
        "QKV": "self_attn.in_proj_",
        "attention": "self_attn.out_proj.",
        "expand": "linear1.",
        "contract": "linear2.",
    }
    for node in run.setup.architecture.nodes:
        if not (own := [slot.of(run.state.weights) for slot in node.parameters.values()]):
            continue
        role = node.spec.role or ("output" if node.matrices else "norm")
        index, seen[role] = seen[role], seen[role] + 1
        if role == "embedding":
            arrays["embedding.weight"] = np.pad(own[0], [(1, 0), (0, 0)])
        elif role == "positions":
            arrays["positions"] = own[0]
        elif role in (*linear, "output"):
            prefix = "output." if role == "output" else f"blocks.{index}.{linear[role]}"
            arrays |= {f"{prefix}weight": own[0].T, f"{prefix}bias": own[1]}
        elif role == "norm":
            prefix = "norm" if index == 2 * model.blocks else f"blocks.{index // 2}.norm{index % 2 + 1}"
            arrays |= {f"{prefix}.weight": own[0], f"{prefix}.bias": own[1]}
        else:
            gates = np.split(np.vstack(own), len(node.spec.kind.gate_names), axis=1)
            stacked = np.hstack([gates[at] for at in (0, 1, 3, 2)] if role == "LSTM" else gates).T
            w, u, b = np.split(stacked, [node.spec.inputs, -1], axis=1)
            parts = {"weight_ih": w, "weight_hh": u, "bias_ih": b[:, 0], "bias_hh": 0 * b[:, 0]}
            arrays |= {f"recurrent.{index}.{name}_l0": array for name, array in parts.items()}
    return arrays


@pytest.mark.parametrize("name", NETS)
def test_a_hundred_steps_match_pytorch(name):
    torch = pytest.importorskip("torch")
    from benchmarks.sequence_models import SequenceModel

    torch.set_num_threads(1)
    run = start(NETS[name])
    model, train, first = SequenceModel(run.setup).double(), run.dataset.train, run.state.weights.copy()
    model.load_state_dict({key: torch.tensor(array) for key, array in in_pytorch(run).items()})
    # PyTorch's recurrent layers have a second bias, which nablab leaves out.
    learned = [parameter for key, parameter in model.named_parameters() if "bias_hh" not in key]
    optimiser, losses = torch.optim.Adam(learned, run.settings.train.lr, fused=True), []
    batches, state = Batches(len(train), run.setup.batch_size, run.settings.seed), run.state.copy()
    for _ in range(100):
        rows, _ = batches.take(state, 1)
        x, y = torch.tensor(train.x[rows]).long() + 1, torch.tensor(train.targets[rows]).long().flatten()
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(x), y, ignore_index=-1)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())

    np.testing.assert_allclose(run.advance(100).history["batch_loss"].values, losses, rtol=1e-7)
    assert np.abs(run.state.weights - first).max() > 0.05
    for key, array in in_pytorch(run).items():
        np.testing.assert_allclose(array, model.state_dict()[key], atol=1e-7, err_msg=key)


@pytest.mark.parametrize("network", [{"model.blocks": 1}, {"model.recurrent": "lstm", "model.forget_bias": 0}])
def test_weights_start_as_pytorch_starts_them(network):
    torch = pytest.importorskip("torch")
    from benchmarks.sequence_models import SequenceModel

    torch.manual_seed(0)
    run = Run(Recipe().updated({"data.name": "reverse", "data.samples": 200, "model.embedding": 64} | network))
    theirs = {key: value.numpy() for key, value in SequenceModel(run.setup).state_dict().items()}
    for key, array in in_pytorch(run).items():
        if "bias_hh" not in key:
            expected = theirs[key] + (theirs[key.replace("_ih", "_hh")] if "bias_ih" in key else 0)
            assert np.std(array) == pytest.approx(np.std(expected), rel=4 / np.sqrt(array.size)), key


def change_from_later_symbols(settings):
    """Return how much each position's prediction changes when every symbol after the third is replaced."""
    run = start({"data.name": "random", "data.length": 6} | settings).advance(20)
    x = run.dataset.validation.x
    other = np.concatenate([x[:, :3], (x[:, 3:] + 1) % 10], axis=1)
    return np.abs(run.evaluator.by_position(x) - run.evaluator.by_position(other)).max(axis=(0, 2))


@pytest.mark.parametrize(
    "network",
    [
        {"model.blocks": 3},
        {"model.blocks": 2, "model.norm_first": False},
        ATTENDING | MIXED | {"model.recurrent": "lstm"},
        {"model.recurrent": "gru"},
    ],
)
def test_no_later_symbol_affects_an_earlier_prediction_under_the_causal_mask(network):
    change = change_from_later_symbols(network)
    assert not change[:3].any()
    assert change[3:].all()


def test_without_the_causal_mask_later_symbols_do():
    assert change_from_later_symbols({"model.blocks": 1, "model.causal": False}).all()


@pytest.mark.parametrize("network", [ATTENDING | {"model.positions": False}, {"model.recurrent": "lstm"}])
@pytest.mark.parametrize("masked", [True, False])
def test_more_padding_changes_a_prediction_only_without_the_mask(network, masked):
    settings = network | {"data.name": "majority", "model.padding_mask": masked}
    short, long = (start(settings | {"data.length": length}) for length in (4, 9))
    texts = ["a", "bdb", "ccad"]
    chances = [run.evaluator.predict(run.dataset.encoder.encode_texts(texts)) for run in (short, long)]
    assert np.allclose(*chances, atol=1e-12, rtol=0) == masked


def test_attention_maps_add_up_to_one_and_are_zero_where_masked():
    run = start(NETS["both masks, two blocks"])
    network = next(run.evaluator.passes(run.dataset.encoder.encode_texts(["emm"])))
    ((maps,),) = next(layer.maps for layer in network.layers.values() if isinstance(layer, Attention))
    np.testing.assert_allclose(maps.sum(axis=1), 1)
    assert ((maps > 0) == (np.tri(8, dtype=bool) & (np.arange(8) < 4))).all()


@pytest.mark.parametrize("kind", ["gru", "lstm"])
def test_the_forget_bias_opens_the_gate_that_keeps_the_past_and_so_keeps_the_gradient(kind):
    def measured(bias):
        run = Run({"data": {"name": "recall", "length": 40}, "model": {"recurrent": kind, "forget_bias": bias}})
        (layer,) = (each for each in run.step_on_copy().network.layers.values() if isinstance(each, Recurrent))
        norms = np.linalg.norm(layer.z_grads.reshape(40, -1).astype(float), axis=1)
        return layer.gates[:, layer.gate_names.index(layer.keeps)].mean(), norms[0] / norms[-1]

    (half_open, faded), (wide_open, kept) = measured(0), measured(3)
    assert 0.45 < half_open < 0.55 < 0.9 < wide_open
    assert faded < 1e-5 < 0.01 < kept


@pytest.mark.parametrize("name", NETS | OURS_ALONE)
def test_float32_stays_float32(name):
    run = Run(start((NETS | OURS_ALONE)[name]).recipe)
    held = [value for layer in run.step_on_copy().network.layers.values() for value in vars(layer).values()]
    assert {a.dtype for a in held if isinstance(a, np.ndarray) and a.dtype.kind == "f"} == {np.dtype(np.float32)}
