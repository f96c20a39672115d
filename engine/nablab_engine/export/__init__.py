"""This package exports a network as Keras and PyTorch scripts that need no nablab, and curves as CSV."""

from nablab_engine.export.bundle import export_model, keras_code
from nablab_engine.export.spreadsheet import curves_csv

__all__ = ["curves_csv", "export_model", "keras_code"]
