"""Review sentiment, sentence by sentence, on a CPU and offline."""

from tenor.errors import ModelFileError, TenorError
from tenor.model import Model, analyze, load, score, score_sentences
from tenor.results import Review, Sentence
from tenor.stages.fast.evidence import Phrase
from tenor.version import __version__

__all__ = [
    "Model",
    "ModelFileError",
    "Phrase",
    "Review",
    "Sentence",
    "TenorError",
    "__version__",
    "analyze",
    "load",
    "score",
    "score_sentences",
]
