"""Work on a copy of a training is limited by arithmetic. A limit in seconds would vary with the machine."""

from nablab_engine.probes.observed import TriesSteps


def affordable_steps(source: TriesSteps, multiplications: float, least: int, most: int) -> int:
    return min(max(int(multiplications / source.step_multiplications), least), most)
