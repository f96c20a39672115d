"""The command limits BLAS to one thread, for itself and its workers. Idle threads spin, and slow the others."""

import os

USERS_ENVIRONMENT = dict(os.environ)  # `nablab watch` gives a script these variables, and not the limits

# BLAS reads these when NumPy is first imported.
for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
# The engine limits those two again while it computes. Before macOS 15, only this can limit Apple's.
os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
