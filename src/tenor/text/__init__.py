"""Bytes to tokens, clauses, sentences and offsets."""
