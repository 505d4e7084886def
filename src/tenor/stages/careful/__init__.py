"""The careful stage: a small bidirectional LSTM that scores clauses."""
