"""A probe measures a training, and never alters it. `observed.py` says what any training shows."""
