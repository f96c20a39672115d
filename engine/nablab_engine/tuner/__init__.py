"""Finds good settings by trying them: the learning-rate range test, and sweeps."""

from nablab_engine.tuner.range_test import range_test
from nablab_engine.tuner.results import Point, train_one
from nablab_engine.tuner.sweep import Span, Sweep, plan_sweep

__all__ = ["Point", "Span", "Sweep", "plan_sweep", "range_test", "train_one"]
