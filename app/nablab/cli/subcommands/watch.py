"""Run a PyTorch or Keras script unchanged, chart its training, and say what is wrong with it."""

import argparse
import signal
import sys

from nablab.cli.threads import USERS_ENVIRONMENT
from nablab.watch import MEMORY_MB
from nablab.watch.monitor.launching import show_recording, watch_script
from nablab.watch.monitor.sockets import RECORDING, Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--no-browser", action="store_true", help="only print the page's URL")
    option("--report", metavar="FILE.json", help="write the findings and each layer's readings")
    option("--record", metavar=f"FILE{RECORDING}", help="write a recording, which this command can open later")
    option(
        "--memory-mb",
        metavar="N",
        type=int,
        default=MEMORY_MB,
        help=f"for copies to go back to; {MEMORY_MB} by default",
    )
    option("--pause-on-nan", action="store_true", help="pause at the first NaN or infinity, until the page goes on")
    option("script", metavar="SCRIPT.py", help=f"the script, or a {RECORDING} recording")
    option("arguments", metavar="ARGS", nargs=argparse.REMAINDER, help="the script's own arguments")


def run(arguments: argparse.Namespace) -> int:
    options = Options(
        not arguments.no_browser, arguments.report, arguments.record, arguments.memory_mb, arguments.pause_on_nan
    )
    if arguments.script.lower().endswith(RECORDING):
        show_recording(arguments.script, options)
        return 0
    status = watch_script([arguments.script, *arguments.arguments], options, USERS_ENVIRONMENT)
    if status < 0:  # a signal ended the script, so the same one ends this command
        sys.stderr.flush()
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status
