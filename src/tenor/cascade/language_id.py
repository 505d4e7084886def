"""Whether a text is in the model's language, by Naive Bayes over its words."""

from tenor._jit.decorators import inlined
from tenor._utils.arrays import Array
from tenor.stages.careful.vocabulary import is_misspelling
from tenor.stages.fast.table import LANGUAGE
from tenor.stages.fast.weights import LanguageConfig
from tenor.text import kinds
from tenor.text.clauses import count_kinds
from tenor.text.scanner import Scan


@inlined
def is_foreign(config: LanguageConfig, vocabulary: Array, scan: Scan, count: int, sums: Array) -> bool:
    """`sums` are the fast stage's. The careful stage's `vocabulary` knows the misspellings."""
    known, clauses = 0, scan.clauses
    for clause in range(count):
        known += sums[clause, LANGUAGE]
    words = count_kinds(scan.tokens.kinds, clauses, count, kinds.WORD, kinds.NEGATOR)
    language_log_odds = known * config.log_odds_scale + words * config.unknown_word_log_odds
    if language_log_odds >= config.min_log_odds:
        return False
    misspellings = 0
    for token in range(clauses.firsts[0], clauses.ends[count - 1]):
        misspellings += is_misspelling(vocabulary, scan.tokens.hashes[token])
    return bool(language_log_odds + misspellings * config.misspelling_bonus < config.min_log_odds)
