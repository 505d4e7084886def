"""Commands that rebuild the bundled model."""
