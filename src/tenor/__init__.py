"""Review sentiment, sentence by sentence, on a CPU and offline."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tenor.cascade.evidence import Phrase
from tenor.errors import (
    DriftWarning,
    LabelError,
    ModelFileError,
    SecondStageWarning,
    TenorError,
    TrainingWarning,
)
from tenor.model import Model, analyze, load, score, score_sentences
from tenor.results import Review, Sentence
from tenor.second.stage import SecondStage
from tenor.version import __version__

__all__ = [
    "DriftWarning",
    "LabelError",
    "Model",
    "ModelFileError",
    "Phrase",
    "Review",
    "SecondStage",
    "SecondStageWarning",
    "Sentence",
    "TenorError",
    "TrainingWarning",
    "__version__",
    "analyze",
    "calibrate",
    "load",
    "make_report",
    "score",
    "score_sentences",
    "train",
]

if TYPE_CHECKING:
    from tenor.calibrating import calibrate
    from tenor.report.page import make_report
    from tenor.training.training import train
else:
    # These import SciPy, which scoring should not wait for.
    _LATER = {
        "train": "tenor.training.training",
        "calibrate": "tenor.calibrating",
        "make_report": "tenor.report.page",
    }

    def __getattr__(name: str) -> Any:
        if module := _LATER.get(name):
            return getattr(import_module(module), name)
        raise AttributeError(f"module 'tenor' has no attribute {name!r}")
