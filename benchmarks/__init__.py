"""Accuracy, speed and memory, beside other tools."""
