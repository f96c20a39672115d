"""`.nablab` files: all that a run needs to go on, with no pickle and no path."""

from nablab_engine.saves.runs import is_save, load, save, saved_recipe

__all__ = ["is_save", "load", "save", "saved_recipe"]
