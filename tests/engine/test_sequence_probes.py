"""What the views show of a sequence model, checked against PyTorch and scikit-learn."""

import numpy as np
import pytest

from nablab_engine import InputError, Recipe, Run
from nablab_engine.probes import sequences
from nablab_engine.probes.metrics import metrics
from tests.engine.exports import exported
from tests.engine.runs import bits

NAMES = {"data.name": "names", "data.split": [0.1, 0.02, 0.88], "model.embedding": 8}
PADDED = {"data.name": "majority", "data.length": 7, "data.samples": 36, "data.split": [0.8, 0.2, 0]}


def trained(settings, steps=10):
    return Run(Recipe().updated({"model.embedding": 8, "train.lr": 0.02, **settings})).advance(steps)


@pytest.fixture
def in_torch(tmp_path):
    """Gives the run's network as PyTorch modules, and a text's symbols as a batch of one."""
    torch = pytest.importorskip("torch")

    def convert(run, text):
        with exported(run, tmp_path) as imported:
            model = imported("torch_model").load_model()
        x = run.dataset.sequence_encoder.encode_texts([text])
        return torch, model, torch.tensor(x, dtype=torch.long)

    return convert


def inputs_of(model, kind, x):
    """Return each module of a kind, with what it is given in a pass."""
    found = []
    for module in model.modules():
        if type(module).__name__ == kind:
            module.register_forward_pre_hook(lambda module, given: found.append((module, given[0])))
    model(x)
    return found


@pytest.mark.parametrize(
    "network", [{"model.recurrent": "lstm", "model.hidden": [6]}, {"model.blocks": 1}], ids=str
)
@pytest.mark.parametrize("data", [PADDED, NAMES | {"data.split": [0.005, 0.005, 0.99]}], ids=["one", "next"])
def test_the_gradient_by_position_is_pytorch_s(in_torch, data, network):
    run = trained(data | network)
    torch, model, _ = in_torch(run, "a")
    train, embedded, by_distance = run.dataset.train, [], {}
    assert len(train) <= sequences.GRADIENT_ROWS
    model[0].register_forward_hook(lambda module, given, output: embedded.append(output))
    for row, targets in zip(train.x, train.targets, strict=True):
        z, last = model(torch.tensor(row[None], dtype=torch.long))[0], int((row >= 0).sum()) - 1
        z, target = (z[last], targets[last]) if z.dim() == 2 else (z, targets)
        (gradient,) = torch.autograd.grad(-z.log_softmax(0)[int(target)], embedded[-1])
        for position in range(last + 1):
            by_distance.setdefault(last - position, []).append(gradient[0, position].square().sum().item())
    expected = [np.sqrt(np.mean(by_distance[distance])) for distance in sorted(by_distance, reverse=True)]
    np.testing.assert_allclose(sequences.gradient_by_position(run), expected, rtol=1e-4)


@pytest.mark.parametrize("causal", [True, False])
def test_attention_maps_are_those_of_pytorch_s_multi_head_attention(in_torch, causal):
    run = trained(NAMES | {"model.blocks": 2, "model.heads": 4, "model.causal": causal})
    torch, model, x = in_torch(run, "emma")
    projections = inputs_of(model, "Projection", x)[::2]
    later = torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).triu(1) if causal else None
    for maps, (projection, given) in zip(sequences.attention_maps(run, "emma"), projections, strict=True):
        theirs = torch.nn.MultiheadAttention(8, 4, batch_first=True)
        theirs.in_proj_weight, theirs.in_proj_bias = projection.weight, projection.bias
        _, expected = theirs(given, given, given, x < 0, attn_mask=later, average_attn_weights=False)
        np.testing.assert_allclose(maps, expected[0, :, :5, :5].detach(), atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "rows"),
    [("rnn", {}), ("gru", {"reset": 0, "update": 1}), ("lstm", {"input": 0, "forget": 1, "output": 3})],
)
def test_gates_follow_pytorch_s_documented_formulas(in_torch, kind, rows):
    run = trained(PADDED | {"model.recurrent": kind, "model.hidden": [6, 5]})
    torch, model, x = in_torch(run, "abdca")
    layers = inputs_of(model, kind.upper(), x)[:2]
    for values, (rnn, given) in zip(sequences.recurrent_values(run, "abdca"), layers, strict=True):
        states = rnn(given)[0][0, :5].detach()
        earlier = torch.cat([torch.zeros_like(states[:1]), states[:-1]])
        sums = given[0, :5] @ rnn.weight_ih_l0.T + earlier @ rnn.weight_hh_l0.T + rnn.bias_ih_l0
        gates = sums.detach().sigmoid().T.split(rnn.hidden_size)
        np.testing.assert_allclose(values.states, states.T, atol=1e-6)
        assert values.gates.keys() == rows.keys()
        for name, row in rows.items():
            np.testing.assert_allclose(values.gates[name], gates[row], atol=1e-6)


def test_the_embedding_map_has_the_distances_of_a_principal_component_analysis():
    decomposition = pytest.importorskip("sklearn.decomposition")
    run = trained(NAMES)
    table = run.setup.architecture.layers[0].weights(run.state.weights).astype(float)
    theirs, (points, explained) = decomposition.PCA(2).fit(table), sequences.embedding_map(run)
    expected = theirs.transform(table)
    np.testing.assert_allclose(points @ points.T, expected @ expected.T, atol=1e-9)
    assert explained == pytest.approx(theirs.explained_variance_ratio_.sum())


@pytest.mark.parametrize("temperature", [0.5, 1, 2])
def test_symbols_are_drawn_from_the_softmax_of_logits_over_the_temperature(temperature):
    run = trained(NAMES | {"model.blocks": 0, "model.hidden": [], "data.length": 4}, steps=40)
    encoder = run.dataset.sequence_encoder
    z = run.evaluator.outputs(encoder.encode_texts(["m"]))[:, -1] / temperature
    drawn = sequences.samples(run, 4000, temperature, start="m", length=1)
    shares = [drawn.count(symbol) / len(drawn) for symbol in encoder.symbols]
    np.testing.assert_allclose(shares, np.exp(z) / np.exp(z).sum(), atol=0.025)


def test_at_temperature_0_each_symbol_is_the_likeliest_after_the_last_few(tmp_path):
    (path := tmp_path / "text.txt").write_text("12132" * 60)
    run = trained({"data.file": str(path), "data.task": "text", "data.length": 4}, steps=60)
    (text,) = sequences.samples(run, 1, temperature=0, start="12", length=12)
    expected = run.predict([f"12{text[:at]}" for at in range(12)]).argmax(axis=1)
    assert text == run.dataset.sequence_encoder.text_of(expected)
    assert text == "132121321213"


def test_lines_end_at_a_new_line_and_copies_of_training_rows_are_told_apart():
    run = trained(NAMES, steps=30)
    encoder, lines = run.dataset.sequence_encoder, sequences.samples(run, 40)
    assert all(line.count("\n") == 1 if line.endswith("\n") else len(line) == encoder.shape[0] for line in lines)
    assert lines == sequences.samples(run, 40) != sequences.samples(run, 40, draw=1)
    seen, unseen = (encoder.text_of(split.x[0])[1:] for split in (run.dataset.train, run.dataset.validation))
    assert sequences.are_trained_on(run, [f"{seen}\n", f"{unseen}\n", seen, "\n"]) == [True, False, False, False]


def test_metrics_count_each_real_position_once():
    run = trained(NAMES)
    found = metrics(run)
    assert found.confusion.sum() == np.count_nonzero(run.dataset.validation.x >= 0)
    assert found.accuracy == run.measure().validation.accuracy


def test_looking_leaves_the_run_bit_for_bit_the_same():
    settings = NAMES | {"model.blocks": 1, "model.recurrent": "gru", "model.hidden": [6], "model.dropout": 0.2}
    watched = trained(settings, steps=0)
    for _ in range(5):
        sequences.gradient_by_position(watched), sequences.embedding_map(watched), sequences.samples(watched, 3)
        sequences.attention_maps(watched, "ann"), sequences.recurrent_values(watched, "ann")
        watched.advance()
    assert bits(watched) == bits(trained(settings, steps=5))


def test_what_does_not_apply_is_refused():
    with pytest.raises(InputError, match="sequences"):
        sequences.gradient_by_position(Run())
    with pytest.raises(InputError, match="cannot write"):
        sequences.samples(trained(PADDED, steps=0), 1)
