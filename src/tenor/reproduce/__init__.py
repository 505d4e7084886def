"""Reproducing the two papers' tables."""
