"""The answers to the problems by hand are PyTorch's and scikit-learn's. Each check reads what the learner reads."""

import re

import numpy as np
import pytest

from nablab_engine.probes.microscope.problems import EXERCISES, pose

torch = pytest.importorskip("torch")
metrics = pytest.importorskip("sklearn.metrics")
nn, F = torch.nn, torch.nn.functional

NUMBER = r"−?\d[\d,]*(?:\.\d+)?(?:e-\d+)?"


def number(text):
    value = float(text.replace("−", "-").replace(",", ""))
    return int(value) if value.is_integer() else value


def numbers(text):
    return [number(each) for each in re.findall(rf"(?<![\w.]){NUMBER}", text, re.ASCII)]


def given(text):
    return {symbol: number(value) for symbol, value in re.findall(rf"(\S+) = ({NUMBER})", text)}


def leaf(values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def count(layer):
    return sum(each.numel() for each in layer.parameters())


def backward(problem):
    known = given(problem.statement)
    x, y, rate = known.pop("x₁"), known.pop("y"), numbers(problem.statement)[-1]
    weights = {name: leaf(value) for name, value in known.items()}
    w, b = ([value for name, value in sorted(weights.items()) if name[0] == letter] for letter in "wb")
    units = len(w) // 2
    found = {f"z{'₁₂'[n]}": w[n] * x + b[n] for n in range(units)}
    found |= {f"h{name[1]}": z.relu() for name, z in found.items()}
    found["ŷ"] = sum(w[units + n] * found[f"h{'₁₂'[n]}"] for n in range(units)) + b[-1]
    loss = F.mse_loss(found["ŷ"], leaf(y)) / 2
    gradients = torch.autograd.grad(loss, list((found | weights).values()))
    found |= {f"∂L/∂{name}": gradient for name, gradient in zip(found | weights, gradients, strict=True)}
    found |= {f"new {name}": value - rate * found[f"∂L/∂{name}"] for name, value in weights.items()}
    return [(found | {"L": loss})[question.symbol] for question in problem.questions]


def matrices(problem):
    x, w, b, arriving = map(leaf, problem.matrices.values())
    z = x @ w + b
    return [z, *torch.autograd.grad(z.relu(), [z, w, b, x], arriving)]


def softmax(problem):
    z, label = leaf(list(given(problem.statement).values())), numbers(problem.statement)[-1]
    loss = F.cross_entropy(z, torch.tensor(label - 1))
    return [z.exp(), z.exp().sum(), z.softmax(0), loss, *torch.autograd.grad(loss, z)]


def sigmoid(problem):
    x1, x2, w1, w2, b, y = given(problem.statement).values()
    z = F.linear(leaf([x1, x2]), leaf([[w1, w2]]), leaf([b]))
    losses = F.binary_cross_entropy_with_logits(z, leaf([y])), F.mse_loss(z.sigmoid(), leaf([y]))
    return [z, z.sigmoid(), *(each for loss in losses for each in (loss, *torch.autograd.grad(loss, z)))]


def parameters(problem):
    (inputs, classes), titles = numbers(problem.statement), [group.title for group in problem.groups]
    (first,), (second,) = numbers(titles[0]), numbers(titles[2])
    norm = (nn.BatchNorm1d if titles[1].startswith("Batch") else nn.LayerNorm)(first)
    dense = [nn.Linear(inputs, first), nn.Linear(first, second), nn.Linear(second, classes)]
    one, two, three = ([layer.weight.numel(), layer.bias.numel()] for layer in dense)
    return [one, count(norm), count(nn.Dropout(0.2)), two, three, count(nn.Sequential(norm, *dense))]


def convolution(problem):
    height, width, channels = numbers(problem.statement)
    maps, found = torch.zeros(channels, height, width), []
    for group in problem.groups[:-1]:
        if "pooling" in group.title:
            layer = (nn.MaxPool2d if "Max" in group.title else nn.AvgPool2d)(*numbers(group.title)[2:])
        else:
            _, filters, _, kernel, stride, padding = numbers(group.title)
            layer = nn.Conv2d(len(maps), filters, kernel, stride, padding)
        maps = layer(maps)
        found += [maps.shape[1], len(maps), count(layer)]
    return [*found, maps.numel(), count(nn.Linear(maps.numel(), numbers(problem.groups[-1].title)[1]))]


def scores(problem):
    total, positives, flagged, found, _ = numbers(problem.statement)
    rows = np.arange(total)
    truth, flags = rows < positives, (positives - found <= rows) & (rows < positives - found + flagged)
    (tn, fp), (fn, _) = metrics.confusion_matrix(truth, flags)
    shares = metrics.precision_recall_fscore_support(truth, flags, average="binary")[:3]
    return [fp, fn, tn, *shares, *(metrics.accuracy_score(truth, each) for each in (flags, rows < 0))]


def auc(problem):
    chances, truth = np.array(numbers(problem.statement)), [1] * 3 + [0] * 4
    (_, fp), (_, tp) = metrics.confusion_matrix(truth, chances > 0.5)
    fpr, tpr, thresholds = metrics.roc_curve(truth, chances, drop_intermediate=False)
    point = np.flatnonzero(thresholds > 0.5)[-1]
    wins = [4 * metrics.roc_auc_score(truth[2:], [chance, *chances[3:]]) for chance in chances[:3]]
    return [tp, fp, tpr[point], fpr[point], wins, metrics.roc_auc_score(truth, chances)]


def updates(known, kind, **options):
    """For each update: what the optimiser remembers, its step, and the new weight."""
    w = leaf(known.get("w₀", 0))
    optimiser = kind([w], lr=known["rate"], **options)
    for g in (known["g₁"], known["g₂"]):
        before, w.grad = w.item(), torch.tensor(g, dtype=torch.float64)
        optimiser.step()
        yield {name: value.item() for name, value in optimiser.state[w].items()}, before - w.item(), w.item()


def adam(problem):
    known, found = given(problem.statement), []
    for state, step, w in updates(known, torch.optim.Adam, betas=(known["β₁"], known["β₂"]), eps=known["ε"]):
        t, m, v = state["step"], state["exp_avg"], state["exp_avg_sq"]
        found += [m, v, m / (1 - known["β₁"] ** t), v / (1 - known["β₂"] ** t), step, w]
    return found


def optimisers(problem):
    known = given(problem.statement)
    runs = {
        "momentum_buffer": updates(known, torch.optim.SGD, momentum=known["β"]),
        "sum": updates(known, torch.optim.Adagrad, eps=known["ε"]),
        "square_avg": updates(known, torch.optim.RMSprop, alpha=known["ρ"], eps=known["ε"]),
    }
    return [(state[name], step) for name, run in runs.items() for state, step, _ in run]


def penalties(problem):
    (*w, strength), (h, p), (*g, limit) = (given(group.title).values() for group in problem.groups)
    w, outputs, found = leaf(w), torch.full((200,), h, dtype=torch.float64), []
    for penalty in (strength * w.norm(1), strength * w.norm(2) ** 2):
        found += [penalty, torch.autograd.grad(penalty, w)[0][1]]
    w.grad = torch.tensor(g, dtype=torch.float64)
    dropped = [F.dropout(outputs, p, training).max() for training in (True, False)]
    return [*found, *dropped, nn.utils.clip_grad_norm_(w, limit), w.grad]


def initialisers(problem):
    (inputs, units, depth), gain = numbers(problem.statement), numbers(problem.groups[-1].title)[1]
    found, empty = [], torch.empty(units, inputs, dtype=torch.float64)
    normal = empty.clone().normal_(generator=torch.Generator().manual_seed(0))
    for draw in (nn.init.xavier_normal_, nn.init.kaiming_normal_):
        deviation = draw(empty, generator=torch.Generator().manual_seed(0)).std() / normal.std()
        found += [deviation**2, deviation]
    z = leaf([0] * depth)
    output = leaf(1)
    for _ in range(depth):
        output = (gain * output).relu()
    return [*found, torch.autograd.grad(z.sigmoid().sum(), z)[0].prod(), output]


def norms(problem):
    (scale, shift), z = given(problem.statement).values(), leaf(problem.matrices["Z"])
    learnt = {"weight": leaf([scale] * 3), "bias": leaf([shift] * 3), "eps": 1e-12}
    by_batch, by_layer = F.batch_norm(z, None, None, training=True, **learnt), F.layer_norm(z, [3], **learnt)
    return [
        (values.mean(), values.var(correction=0), output[0, 0])
        for values, output in [(z[:, 0], by_batch), (z[0], by_layer)]
    ]


def flat(values):
    if isinstance(values, list | tuple):
        return [number for each in values for number in flat(each)]
    return values.detach().ravel().tolist() if isinstance(values, torch.Tensor) else [values]


@pytest.mark.parametrize("name", EXERCISES)
def test_every_answer_is_the_one_that_a_library_gives(name):
    solve = globals()[name.removesuffix("_two")]
    for seed in range(10):
        problem = pose(name, seed)
        answers = [question.value for question in problem.questions]
        assert answers == pytest.approx(flat(solve(problem)), rel=1e-6, abs=1e-9), problem.statement
