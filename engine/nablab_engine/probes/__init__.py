"""Measurements of a run. None of them alters it."""
