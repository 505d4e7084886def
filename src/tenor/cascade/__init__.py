"""Deciding which stage answers."""
