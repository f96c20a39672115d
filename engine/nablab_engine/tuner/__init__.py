"""The tuner finds good settings by trying them, in a learning-rate range test or in a sweep."""

from nablab_engine.tuner.range_test import range_test
from nablab_engine.tuner.results import Point, Results, train_one
from nablab_engine.tuner.sweep import Span, Sweep, plan_sweep, train_sweep

__all__ = ["Point", "Results", "Span", "Sweep", "plan_sweep", "range_test", "train_one", "train_sweep"]
