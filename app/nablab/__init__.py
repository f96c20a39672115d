"""nablab's server and command line."""

import os

# BLAS reads these when NumPy is first imported. Idle BLAS threads spin, and slow the other workers.
for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
# The engine limits those two again while it computes. Before macOS 15, only this can limit Apple's.
os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
