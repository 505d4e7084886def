"""Second stages: the user's own, costly models."""
