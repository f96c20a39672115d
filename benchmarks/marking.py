"""Marks 200 hand-ins made in the browser edition's Python, beside cheats and work from other BLAS kernels.

`python -m benchmarks.marking FOLDER` makes any hand-ins that FOLDER lacks, which takes many minutes, and then times
`nablab mark` on them. The students are simulated: see tests/students.py.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from nablab.lessons.library import ASSIGNMENTS, answers_to, read_assignment
from nablab_engine.recipe.overrides import overridden
from tests import students

ROOT = Path(__file__).parents[1]
IN_THE_BROWSER = {"signal-project": 130, "house-numbers": 10, "eight-layers": 60}
KERNELS = ("Prescott", "Sandybridge")  # neither has fused multiply-add, so both round unlike a recent processor
OTHERS_EACH, CHEATS_EACH = 15, 2
UNDER_PYODIDE = """
import json, sys
from pathlib import Path
sys.path += ["/build/own", "/packages/libraries"]
from nablab.lessons.library import ASSIGNMENTS, read_assignment
from students import Desk
for name, solution, student in json.loads(Path("/build/work.json").read_text()):
    desk = Desk(read_assignment(ASSIGNMENTS[name]), student, Path("/tmp")).work(solution)
    Path("/build", name, student + ".nablab").write_bytes(desk.hand_in())
"""


def assignment_and_solution(name):
    assignment = read_assignment(ASSIGNMENTS[name])
    return assignment, answers_to(ASSIGNMENTS[name], assignment).solution


def make_in_browser(out):
    """The site's builder runs a script under Pyodide with Node, and so does this."""
    from platformdirs import user_cache_path

    from nablab.site import bundles, packages

    found = packages.fetched(Path(os.environ.get("NABLAB_CACHE") or user_cache_path("nablab")), print)
    work = [
        (name, assignment_and_solution(name)[1], f"Browser {name} {number}")
        for name, count in IN_THE_BROWSER.items()
        for number in range(count)
        if not (out / name / f"Browser {name} {number}.nablab").exists()
    ]
    bundles.write_files(out / "own", bundles.own_sources() | {"students.py": Path(students.__file__).read_bytes()})
    bundles.write_files(out, {"rehearsal.py": UNDER_PYODIDE.encode(), "work.json": json.dumps(work).encode()})
    for name in IN_THE_BROWSER:
        (out / name).mkdir(exist_ok=True)
    if work:
        subprocess.run(["node", bundles.HERE / "rehearse.mjs", found.resolve(), out.resolve()], check=True)


def make_here(out):
    for name in ASSIGNMENTS:
        assignment, solution = assignment_and_solution(name)
        (out / name).mkdir(parents=True)
        for student in (f"{out.name} {name} {number}" for number in range(OTHERS_EACH)):
            desk = students.Desk(assignment, student, out).work(solution)
            (out / name / f"{student}.nablab").write_bytes(desk.hand_in())


def make_cheats(out):
    """Each starts from the model solution, with no decay so that a longer run would gain something."""
    for name in ASSIGNMENTS:
        assignment, solution = assignment_and_solution(name)
        (out / name).mkdir(parents=True)
        for cheat in students.CHEATS:
            for student in (f"{cheat} {number}" for number in range(CHEATS_EACH)):
                recipe = overridden(assignment.recipe_for(student), solution | {"train.schedule": "constant"})
                forged = getattr(students.Forger(assignment, student, recipe), cheat)()
                (out / name / f"{student}.nablab").write_bytes(forged)


def marks_of(folder):
    """Run the command on each assignment's hand-ins, as a teacher would."""
    started, before, marks = time.perf_counter(), os.times(), []
    for name in ASSIGNMENTS:
        words = [sys.executable, "-m", "nablab", "mark", name, folder / name, "--json"]
        marks += json.loads(subprocess.run(words, check=True, capture_output=True).stdout)["hand_ins"]
    processor = sum(os.times()[2:4]) - sum(before[2:4])
    sizes = [path.stat().st_size / 1e6 for path in folder.glob("*/*.nablab")]
    statuses = dict(Counter(mark["status"] for mark in marks))
    print(f"{folder.name}: {len(marks)} hand-ins of up to {max(sizes):.1f} MB, {statuses}")
    print(
        f"  marked in {time.perf_counter() - started:.0f} s, with {processor:.0f} s of processor time", flush=True
    )
    return marks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the hand-ins are kept")
    parser.add_argument("--only", nargs="+", choices=["browser", *KERNELS, "cheats"], help="all unless given")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    is_right = True
    for kind in arguments.only or ["browser", *KERNELS, "cheats"]:
        out = arguments.folder / kind
        if kind == "browser":
            make_in_browser(out)
        elif not out.exists() and kind in KERNELS:
            code = f"from benchmarks.marking import *; make_here(Path({str(out.resolve())!r}))"
            subprocess.run(
                [sys.executable, "-c", code], check=True, cwd=ROOT, env=os.environ | {"OPENBLAS_CORETYPE": kind}
            )
        elif not out.exists():
            make_cheats(out)
        by_cheat = defaultdict(Counter)
        for mark in marks_of(out):
            if kind == "cheats":
                by_cheat[mark["student"].split()[0]][mark["status"]] += 1
            is_right &= mark["status"] != "ok" if kind == "cheats" else mark["status"] in ("ok", "unconfirmed")
        for cheat, counts in by_cheat.items():
            print(f"  {cheat.replace('_', ' ')}: {dict(counts)}")
    return int(not is_right)


if __name__ == "__main__":
    sys.exit(main())
