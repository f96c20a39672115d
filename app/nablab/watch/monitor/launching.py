"""Starting a monitor: round a script, for a script that has asked for one, or on a recording."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from nablab.watch.messages import INVITATION_VARIABLE
from nablab.watch.monitor.sockets import Options, Sockets
from nablab_engine import InputError
from nablab_engine.files import explaining

STARTUP = Path(__file__).parents[1] / "startup"


def watch_script(command: list[str], options: Options, environment: Mapping[str, str]) -> int:
    """Run a script in a Python of its own, and return its exit status."""
    with explaining("read", command[0]):
        Path(command[0]).open("rb").close()
    sockets, folders = Sockets(options), [str(STARTUP), *filter(None, [environment.get("PYTHONPATH")])]
    added = {INVITATION_VARIABLE: json.dumps(vars(sockets.invitation)), "PYTHONPATH": os.pathsep.join(folders)}
    with subprocess.Popen([sys.executable, *command], env={**environment, **added}, close_fds=False) as script:

        def on_signal(number: int, _: object) -> None:
            """The terminal itself sends Ctrl-C to the script. After the script, a signal ends the page."""
            if script.poll() is not None:
                interruptions.append(number)
            elif number != signal.SIGINT:
                script.send_signal(number)

        interruptions: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, on_signal)
        try:
            monitor(Path(command[0]).name, sockets, options, script.wait, lambda: bool(interruptions))
        except Exception as error:  # the script goes on without its monitor
            sockets.recorder.close()
            print(f"nablab: stopped watching: {error}", file=sys.stderr)
    return script.returncode


def watch_parent(options: Options) -> None:
    """Be the monitor of the process that has started this one."""
    try:
        sockets = Sockets(options)
    except InputError as error:
        print(json.dumps({"error": str(error)}))
        return
    print(json.dumps(vars(sockets.invitation)), flush=True)

    def let_go_of_output() -> bool:
        """Whoever reads the script's output waits for its end, and must not also wait for the page to close."""
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), sys.stderr.fileno())
        return False

    monitor("your model", sockets, options, sys.stdin.buffer.read, let_go_of_output)


def monitor(
    name: str, sockets: Sockets, options: Options, wait: Callable[[], object], is_over: Callable[[], bool]
) -> None:
    # The server's libraries load while the script loads its framework.
    from nablab.watch.monitor.monitor import Monitor
    from nablab.watch.monitor.training import WatchedTraining

    Monitor(WatchedTraining(name), sockets, options).run(wait, is_over)


def show_recording(file: str, options: Options) -> None:
    from nablab.watch.monitor.monitor import Monitor
    from nablab.watch.monitor.recording import read_recording

    training = read_recording(file)
    # With --report and no browser there is nothing more to do. Otherwise the page is served until Ctrl-C.
    Monitor(training, Sockets(options), options).run(
        lambda: None, lambda: False, options.browser or not options.report
    )
