"""A lookahead takes a few steps on a copy of the weights, to show what other settings would do from here."""

from nablab_engine.probes.observed import TriesSteps

# Under these settings, every step uses the learning rate exactly as it is given.
STEADY_RATE = {"train.schedule": "constant", "train.warmup": 0}


def affordable_steps(source: TriesSteps, multiplications: float, least: int, most: int) -> int:
    """Count the steps that fit in a budget. A budget in seconds would make results depend on the machine."""
    return min(max(int(multiplications / source.step_multiplications), least), most)
