"""The Python API: a model, its results and its file."""

from tenor.model.migrations import register_pickled_names
from tenor.model.model import Model, unpickle_model

# Pickles name these two here, so that the modules behind them are free to move.
__all__ = ["Model", "unpickle_model"]
unpickle_model.__module__ = __name__
register_pickled_names()
