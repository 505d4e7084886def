"""A model applied to a table."""
