"""This rule finds a layer that is left in training mode while the network predicts."""

from nablab_engine.doctor.rules import Rank, Seen
from nablab_engine.doctor.run_examination import RunExamination
from nablab_engine.figures import figure
from nablab_engine.probes.modes import validation_in_mode
from nablab_engine.training.evaluation import wrong_mode_in_words, wrong_modes


def wrong_mode(e: RunExamination) -> Seen | None:
    """It is a fault even where the scores are no worse, since a row's answer depends on more than that row."""
    if not wrong_modes(e.run.setup):
        return None
    wrong, right = e.run.evaluation().validation.loss, validation_in_mode(e.run).loss
    evidence = f"The validation loss is {figure(wrong)}; in evaluation mode the same weights give {figure(right)}."
    return Seen(Rank.FROM_THE_START, f"{wrong_mode_in_words(e.run.setup)} {evidence}")
