"""Review sentiment, sentence by sentence, on a CPU and offline."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tenor.errors import (
    DriftWarning,
    LabelError,
    ModelFileError,
    SecondStageWarning,
    TenorError,
    TrainingWarning,
)
from tenor.version import __version__

__all__ = [
    "DriftWarning",
    "LabelError",
    "Model",
    "ModelFileError",
    "Opinion",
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
    "score_opinions",
    "score_sentences",
    "train",
]

if TYPE_CHECKING:
    from tenor.model.model import Model, analyze, load, score, score_opinions, score_sentences
    from tenor.model.phrases import Phrase
    from tenor.model.results import Opinion, Review, Sentence
    from tenor.report.page import make_report
    from tenor.risk_control.thresholds import calibrate
    from tenor.second_stage.stage import SecondStage
    from tenor.training.train import train
else:
    # Each loads on first use: scoring should not wait for SciPy, nor the command's Ctrl-C for Numba.
    _HOMES = {
        **dict.fromkeys(
            ["Model", "analyze", "load", "score", "score_opinions", "score_sentences"], "model.model"
        ),
        **dict.fromkeys(["Opinion", "Review", "Sentence"], "model.results"),
        "Phrase": "model.phrases",
        "SecondStage": "second_stage.stage",
        "calibrate": "risk_control.thresholds",
        "make_report": "report.page",
        "train": "training.train",
    }

    def __getattr__(name: str) -> Any:
        if name == "spark":
            return import_module("tenor.spark")
        if name not in _HOMES:
            raise AttributeError(f"module 'tenor' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"tenor.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
