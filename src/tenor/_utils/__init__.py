"""Small helpers that know nothing of sentiment."""
