"""`make bench`: the speed benchmarks in turn, each in a fresh process. Name some to run only those."""

import subprocess
import sys

for name in sys.argv[1:] or ["headless", "page", "views", "features"]:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
