"""The fast stage: a hidden CRF over clauses, with hashed n-gram features."""
