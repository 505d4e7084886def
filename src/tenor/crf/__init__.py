"""The hidden CRF: inference over a chain of scored steps. It knows nothing of words."""
