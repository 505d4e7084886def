"""Opinion mining: a tagger that finds each opinion's phrase, its target and its polarity."""
