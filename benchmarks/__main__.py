"""`make bench`: the speed benchmarks in turn, each in a fresh process. Name some to run only those."""

import os
import subprocess
import sys

# These can hold OpenBLAS to an older processor's kernel, which slows NumPy and none of the peers.
environment = {
    name: text for name, text in os.environ.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
}
for name in sys.argv[1:] or ["headless", "page", "charts", "views", "features"]:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True, env=environment)
