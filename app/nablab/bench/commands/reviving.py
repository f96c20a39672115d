"""Giving dead units new weights."""

from nablab.bench.bench import Bench
from nablab.bench.commands import Command
from nablab_engine import InputError


class Revive(Command):
    """Returns how many units were dead before and after, since weights of 0 revive none."""

    def apply(self, bench: Bench) -> dict[str, int]:
        def dead() -> int:
            return sum(layer.dead for layer in bench.run.measure().layers)

        if not (before := dead()):
            raise InputError("no unit is dead at this step")
        bench.edit(action="revive")
        return {"before": before, "after": dead()}
