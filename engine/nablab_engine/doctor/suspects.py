"""A suspect is a change that was made or a setting that is unusual. Its cure is to reverse it.

No setting needs a rule of its own. The tables here only decide what is tried first, and what it is called.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import log10
from typing import Any

from nablab_engine.data.loading import READING
from nablab_engine.doctor.findings import Kind
from nablab_engine.nn.optimisers import OPTIMISERS, Adam
from nablab_engine.recipe import SETTINGS, Recipe, Settings
from nablab_engine.recipe.changes import Action
from nablab_engine.recipe.settings import WRONG_MODES
from nablab_engine.training.evaluation import wrong_modes
from nablab_engine.training.run import Run

# These say what the task is. To reverse one would be to solve another task, or to let rows leak between splits.
OF_THE_TASK = {"seed", *(f"data.{name}" for name in ("name", "file", "digest", "group", "time", "rules", *READING))}
SCALING = ("data.standardize", "data.scaling", "data.pixels")
START = ("model.init", "model.init_gain", "model.output_gain", "model.weights", "model.residual")
PENALTIES = ("train.l1", "train.l2", "train.weight_decay")
SCHEDULE = ("train.schedule", "train.decay_steps", "train.decay_factor", "train.warmup")
# For each kind of fault, the settings that commonly bring it about.
COMMON_CAUSES: dict[Kind, tuple[str, ...]] = {
    "leak": ("model.causal",),
    "wrong_mode": WRONG_MODES,
    "output_mismatch": ("model.output", "train.loss"),
    "target_scale": ("data.standardize",),
    "input_scale": (*SCALING, "data.input_scale"),
    "exploding": START,
    "vanishing": (*START, "model.activation", "model.hidden", "model.forget_bias"),
    "saturated": (*START, "model.bias", "model.output_bias", "train.loss"),
    "symmetry": START,
    "dead_units": ("model.bias",),
    "overfitting": ("data.label_noise", "data.samples", "data.split", "model.hidden"),
    "imbalance": ("data.imbalance", "train.class_weights", "train.balance_classes"),
    "over_regularized": (*PENALTIES, "model.dropout", "data.augment_noise", "data.augment_shift"),
    "not_updating": (*SCHEDULE, "train.frozen", "train.clip_norm"),
    "too_few_steps": ("train.patience",),
    "bad_values": ("data.label_noise", "data.outliers", "data.validation_shift"),
    "underfitting": ("model.hidden", "model.activation", "model.activations", "data.features", "model.positions"),
}
# Suspicion is measured in powers of ten from the usual value. These stand in where there is no ratio to take.
ANOTHER_CHOICE, TURNED_ON, TURNED_OFF = 1, 1.25, 3
FITS_THE_SYMPTOM = 1.1  # this is added for a common cause of the first symptom
RECENT_CHANGE = 100  # every change is more suspect than any setting
MOST_UNDONE = 6  # the number of different settings and actions that are undone, latest first

Entry = tuple[int, str]  # a position in the change log, and a key that it sets or the action that it takes


@dataclass(frozen=True, eq=False)
class Cure:
    set: dict[str, Any] = field(default_factory=dict)
    was: dict[str, Any] = field(default_factory=dict)  # what it blames; an action is under the key "changes"
    suspicion: float = 0
    undoes: tuple[Entry, ...] = ()
    action: Action | None = None
    treats: Kind | None = None  # a remedy adds something for one symptom, and reverses nothing


def value_of(run: Run, key: str) -> Any:
    return run.recipe.steps if key == "steps" else run.settings.get(key)


def setting(run: Run, key: str, value: Any, suspicion: float = 0, treats: Kind | None = None) -> Cure:
    return Cure({key: value}, {key: value_of(run, key)}, suspicion, treats=treats)


def usual_settings(run: Run) -> Settings:
    """Return the settings that a run on this data gets when its recipe gives no others."""
    task = {key: run.settings.get(key) for key in OF_THE_TASK}
    if run.dataset.source.is_sequences:  # the usual rate and layers depend on the kind of network
        task |= {key: run.settings.get(key) for key in ("model.recurrent", "model.blocks")}
    given = {"data.points": run.recipe.data.points} if run.settings.data.name == "points" else {}
    return Run(Recipe().updated(task | given), run.own_data).settings


def distance(key: str, value: Any, usual: Any) -> float:
    """Say how unusual a value is, in powers of ten."""
    if value == usual:
        return 0
    if isinstance(value, bool) or not isinstance(value, int | float) or not isinstance(usual, int | float):
        return ANOTHER_CHOICE
    bounds = SETTINGS[key].metadata if key in SETTINGS else []
    if not usual:
        # A share that is turned on, such as dropout, is mild if it is small.
        is_share = any(0 < getattr(bound, "le", 0) <= 1 for bound in bounds)
        return TURNED_ON * (0.5 + 2 * value if is_share else 1)
    if value / usual <= 0:
        return TURNED_OFF
    # For a rate of forgetting, 0.999 is as far from 0.9 as 0.001 is from 0.1.
    is_below_1 = any(getattr(bound, "lt", None) == 1 for bound in bounds)
    return abs(log10(value / usual * ((1 - usual) / (1 - value) if is_below_1 else 1)))


def reversals(run: Run, usual: Settings, symptom: Kind | None) -> list[Cure]:
    """Return a cure for each unusual setting but the rate, which puts it back to its usual value."""
    # Any fault at all can make a poor fit, so that symptom points nowhere.
    likely = COMMON_CAUSES.get(symptom, ()) if symptom and symptom != "underfitting" else ()
    cures = []
    for key in (key for key in SETTINGS if key not in OF_THE_TASK and key != "train.lr"):
        if suspicion := distance(key, run.settings.get(key), usual.get(key)):
            cures.append(setting(run, key, usual.get(key), suspicion + FITS_THE_SYMPTOM * (key in likely)))
    return cures


def evaluation_mode(run: Run) -> list[Cure]:
    return [setting(run, key, False) for key in wrong_modes(run.setup)]


def other_rates(run: Run, usual: Settings, symptom: Kind | None) -> list[Cure]:
    """No rate suits every optimiser and network, so a tenth and ten times the rate are tried too."""
    rate, default, optimiser = run.settings.train.lr, usual.train.lr, OPTIMISERS[run.settings.train.optimizer]
    suited = default if issubclass(optimiser, Adam) else optimiser.usual_rate
    unusual = min(distance("train.lr", rate, default), distance("train.lr", rate, suited))
    cures = []
    for other in dict.fromkeys([suited, rounded(min(rate, 3 * suited) / 10), rounded(max(rate, suited / 3) * 10)]):
        if other != rate and (other <= suited or rate < 3 * suited):
            fits = other < rate > default if symptom == "lr_too_high" else False
            fits |= symptom == "lr_too_low" and other > rate < default
            cures.append(setting(run, "train.lr", other, unusual * (other == suited) + FITS_THE_SYMPTOM * fits))
    return cures


def rounded(rate: float) -> float:
    return float(f"{rate:.0e}")


def more_steps(run: Run, last_step: int, symptom: Kind | None) -> list[Cure]:
    usual = Recipe().steps
    if last_step >= usual and symptom != "too_few_steps":
        return []
    suspicion = distance("steps", min(last_step, usual), usual)
    return [Cure({"steps": max(usual, 2 * last_step)}, {"steps": last_step}, suspicion)]


def remedies(run: Run, kinds: Sequence[Kind]) -> list[Cure]:
    """Return what is commonly added for these symptoms, for when the usual settings do not suit the data."""
    model, train = run.settings.model, run.settings.train
    is_deep = len(model.hidden) > 4
    by_kind: dict[Kind, list[tuple[str, Any, bool]]] = {
        "imbalance": [("train.balance_classes", True, True)],
        "input_scale": [("data.standardize", True, True)],
        "overfitting": [
            ("train.l2", 0.01, train.l2 < 0.01),
            ("train.l2", 0.001, train.l2 < 0.001),
            ("model.dropout", 0.3, model.dropout < 0.3),
        ],
        "exploding": [("model.norm", "layer", is_deep)],
        "vanishing": [
            ("model.residual", 0.25, is_deep),
            ("model.norm", "batch", is_deep),
            ("model.forget_bias", 3.0, model.recurrent in ("gru", "lstm") and model.forget_bias < 3),
        ],
        "underfitting": [
            ("train.loss", "mae", not run.dataset.classes),
            ("model.hidden", (64, 64), sum(model.hidden) < 128 and not model.blocks),
            ("model.blocks", 1, run.dataset.source.is_sequences and not model.blocks and "vanishing" not in kinds),
            ("train.warmup", 100, model.blocks > 0 and not model.norm_first and not train.warmup),
        ],
    }
    gates = Cure(
        {"model.recurrent": "gru", "model.forget_bias": 3.0}, {"model.recurrent": "rnn"}, treats="vanishing"
    )
    return [gates] * (model.recurrent == "rnn" and "vanishing" in kinds) + [
        setting(run, key, value, treats=kind)
        for kind in kinds
        for key, value, makes_sense in by_kind.get(kind, [])
        if makes_sense and run.settings.get(key) != value
    ]


def actions(kinds: Sequence[Kind]) -> list[Cure]:
    """These repair the weights and blame no setting, so they can be fixes but never causes."""
    by_kind: dict[Kind, list[Action]] = {"dead_units": ["revive", "redraw"], "overfitting": ["restore_best"]}
    return [Cure(action=action) for kind in kinds for action in by_kind.get(kind, [])]


def undoings(run: Run, best_step: int) -> list[Cure]:
    """Return the ways to undo what was changed on the way, latest first."""
    found = {entries: undoing(run, entries) for entries in groups_of_changes(run, best_step) if entries}
    return [
        Cure(values, was, RECENT_CHANGE - order, entries)
        for order, (entries, (values, was)) in enumerate(found.items())
    ]


def groups_of_changes(run: Run, best_step: int) -> Iterator[tuple[Entry, ...]]:
    """For each setting, yield its last change, its changes since things went best, and all of them."""
    changes, log = run.changes_made, run.settings_log
    entries: list[Entry] = [(at, change.action) for at, change in enumerate(changes) if change.action]
    for at, change in enumerate(changes):
        entries += [(at, key) for key in change.set if log[at].get(key) != log[at + 1].get(key)]
    if run.dataset.source.sequences == "next":  # to take the mask off again would only leak the answers
        entries = [entry for entry in entries if entry[1] != "model.causal"]
    entries.sort()
    lately = [entry for entry in entries if changes[entry[0]].step >= 0.75 * best_step]
    for name in list(dict.fromkeys(name for _, name in reversed(entries)))[:MOST_UNDONE]:
        own = tuple(entry for entry in entries if entry[1] == name)
        yield from (own[-1:], tuple(entry for entry in own if entry in lately), own)
    yield from (tuple(entry for entry in entries if entry[0] == entries[-1][0]), tuple(lately), tuple(entries))


def undoing(run: Run, entries: tuple[Entry, ...]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the earlier value of each setting, and of its later values the one that is furthest from that."""
    log, earlier, blamed = run.settings_log, dict[str, Any](), dict[str, Any]()
    for at, key in entries:
        if key not in SETTINGS:
            blamed["changes"] = run.recipe.changes[at]
            continue
        before, value = earlier.setdefault(key, log[at].get(key)), log[at + 1].get(key)
        if distance(key, value, before) >= distance(key, blamed.get(key, before), before):
            blamed[key] = value
    return earlier, blamed


def overhaul(run: Run, usual: Settings, reversals: Sequence[Cure]) -> list[Cure]:
    """Return the cures that put back every setting of the network, its training and the inputs' scale."""
    rate, default = run.settings.train.lr, usual.train.lr
    kept = [cure for cure in reversals if all(key in SCALING or not key.startswith("data.") for key in cure.set)]
    return kept + [setting(run, "train.lr", default, distance("train.lr", rate, default))] * (rate != default)
