"""The stages that answer a review."""
