"""How often `nablab watch` names the right cause first, and whether it leaves a script's results alone.

    python -m benchmarks.watch [--command] [--verbose] FOLDER_OR_SCRIPT...

A script states its answer as `# cause: KIND, KIND` or `# cause: none`. Each runs twice, plainly and watched.
To save time, both runs are forked from this process. With --command they are real commands.
"""

import argparse
import hashlib
import importlib.util
import io
import json
import os
import pickle
import random
import re
import runpy
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.tables import print_header, print_row
from nablab.watch.monitor.diagnosis import ScriptExamination
from nablab.watch.monitor.launching import monitor
from nablab.watch.monitor.recording import read_recording
from nablab.watch.monitor.sockets import Options, Sockets
from nablab.watch.recorder.attaching import Attachment
from nablab_engine.doctor.diagnosis import symptoms_in

SCRIPTS = Path(__file__).parent / "watched"
# TensorFlow begins each of its log lines with the time, and often with the thread.
LOG_STAMP = re.compile(r"^([IWEF]\d{4} [\d:.]+ +\d+|\d{4}-\d\d-\d\d [\d:.]+) ", re.MULTILINE)


@dataclass
class Result:
    script: Path
    report: dict
    by_curves: list[str]  # the control: what the doctor's rules say from the curves and readings alone
    is_same: bool

    @property
    def causes(self) -> list[str]:
        return stated(self.script, "cause")

    @property
    def kinds(self) -> list[str]:
        return [finding["kind"] for finding in self.report["findings"]]

    def is_right(self, kinds: list[str]) -> bool:
        return [*kinds, "none"][0] in self.causes


def stated(script: Path, key: str) -> list[str]:
    line = re.search(rf"^# {key}: (.*)", script.read_text(), re.MULTILINE)
    return [word.strip() for word in line[1].split(",")] if line else []


def fingerprint(variables: dict) -> str:
    """Hash the random generators, and the weights and statistics of each model that a script has left behind."""
    parts = [random.getstate(), np.random.get_state()]
    if torch := sys.modules.get("torch"):
        parts.append(torch.get_rng_state().numpy())
    for value in variables.values():
        if hasattr(value, "get_weights") and not isinstance(value, type):
            parts += value.get_weights()
        elif torch and isinstance(value, torch.nn.Module):
            parts += [tensor.float().numpy() for tensor in value.state_dict().values()]
    return hashlib.sha256(pickle.dumps(parts)).hexdigest()


def forked(script: Path, output: Path, sockets: Sockets | None = None) -> int:
    sys.stdout.flush()
    if child := os.fork():
        return child
    status = 0
    try:
        for stream in (1, 2):
            os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
        sys.stdout, sys.stderr, sys.argv = sys.__stdout__, sys.__stderr__, [str(script)]
        random.seed(0)
        attachment = Attachment(sockets.invitation) if sockets else None
        try:
            variables = runpy.run_path(str(script), run_name="__main__")
        except BaseException:
            variables, status = {}, 1
            traceback.print_exc()
        if attachment:
            attachment.close()
        print(fingerprint(variables), flush=True)
    finally:
        os._exit(status)


def run_forked(script: Path, options: Options, folder: Path) -> list[tuple[int, str]]:
    sockets, statuses = Sockets(options), [os.waitpid(forked(script, folder / "plain"), 0)[1]]
    child = forked(script, folder / "watched", sockets)
    with redirect_stderr(io.StringIO()):
        monitor(script.name, sockets, options, lambda: statuses.append(os.waitpid(child, 0)[1]), lambda: True)
    outputs = [LOG_STAMP.sub("", (folder / name).read_text()) for name in ("plain", "watched")]
    return list(zip(statuses, outputs, strict=True))


def run_commands(script: Path, options: Options, folder: Path) -> list[tuple[int, str]]:
    watch = ["-m", "nablab", "watch", "--no-browser", "--report", options.report, "--record", options.record]
    runs = [
        subprocess.run([sys.executable, *words, script], capture_output=True, text=True) for words in ([], watch)
    ]
    return [(run.returncode, run.stdout) for run in runs]


def examine(script: Path, as_command: bool = False) -> Result:
    with tempfile.TemporaryDirectory() as name:
        folder, text = Path(name), script.read_text()
        options = Options(False, str(folder / "report.json"), str(folder / "run.watched"), 256, False)
        # A fork cannot be the main module of a spawned process, and TensorFlow's threads do not survive one.
        if as_command or "spawn" in text or ("keras" in text and os.environ["KERAS_BACKEND"] == "tensorflow"):
            plain, watched = run_commands(script, options, folder)
        else:
            for module in ("torch._dynamo", "keras"):
                if re.search(rf"(import|from) {module.split('.')[0]}", text):
                    importlib.import_module(module)
            plain, watched = run_forked(script, options, folder)
        training = read_recording(options.record)
        training.news = replace(training.news, clues=[], trials=[])
        by_curves = [finding.kind for finding in symptoms_in(ScriptExamination(training))] if training.step else []
        return Result(script, json.loads(Path(options.report).read_text()), by_curves, plain == watched)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=sorted(SCRIPTS.glob("*/")))
    parser.add_argument("--command", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    arguments, groups = parser.parse_args(), {}
    os.environ.setdefault("KERAS_BACKEND", "jax")
    print_header("Script", "Cause", "Findings", "Right", "Same bits")
    for script in [each for path in arguments.paths for each in sorted(path.glob("*.py")) or [path]]:
        if missing := [name for name in stated(script, "needs") if not importlib.util.find_spec(name)]:
            print_row(script.stem, f"not run: it needs {missing[0]}", "", "", "")
            continue
        result = examine(script, arguments.command)
        health = "healthy" if result.causes == ["none"] else "faulty"
        groups.setdefault(f"{script.parent.name}, {health}", []).append(result)
        marks = ["yes" if each else "NO" for each in (result.is_right(result.kinds), result.is_same)]
        print_row(script.stem, ", ".join(result.causes), ", ".join(result.kinds), *marks)
        for words in (*(each["message"] for each in result.report["findings"]), *result.report["notes"]):
            if arguments.verbose or "fault of its own" in words:
                print("   ", words)
    print_header("Folder", "Scripts", "Right first", "Curves alone", "The commonest answer", "Same bits")
    for name, results in groups.items():
        right, control = (sum(r.is_right(getattr(r, key)) for r in results) for key in ("kinds", "by_curves"))
        commonest = max(Counter(cause for result in results for cause in result.causes).values())
        print_row(name, *map(str, (len(results), right, control, commonest, sum(r.is_same for r in results))))


if __name__ == "__main__":
    main()
