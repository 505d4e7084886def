"""Deferring the rows that tenor is unsure of to a user's own, costly model."""
