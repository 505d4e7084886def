"""The Python API: a model, its results and its file."""
