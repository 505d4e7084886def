"""Inference over a chain of scored steps. It knows nothing of words."""
