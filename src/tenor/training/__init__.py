"""Fitting the fast stage."""
