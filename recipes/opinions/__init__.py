"""The recipe of the bundled opinion tagger."""
