"""The kinds of model that a second stage can be."""
