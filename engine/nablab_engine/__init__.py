"""nablab's engine: neural networks in NumPy, with every backward pass written by hand."""

from nablab_engine.errors import InputError
from nablab_engine.nn.parts.registering import (
    register_activation,
    register_initialiser,
    register_loss,
    register_optimiser,
)
from nablab_engine.opening import open_run
from nablab_engine.recipe import Recipe
from nablab_engine.recipe.changes import Change
from nablab_engine.saves import load, save
from nablab_engine.training.run import Run

__all__ = [
    "Change",
    "InputError",
    "Recipe",
    "Run",
    "load",
    "open_run",
    "register_activation",
    "register_initialiser",
    "register_loss",
    "register_optimiser",
    "save",
]
