"""`nablab.watch(model)` starts this program, with its options as JSON."""

import json
import sys

from nablab.watch.monitor.launching import watch_parent
from nablab.watch.monitor.sockets import Options

if __name__ == "__main__":
    watch_parent(Options(**json.loads(sys.argv[1])))
