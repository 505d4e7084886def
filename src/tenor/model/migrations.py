"""Model formats 1 and 2, and models pickled by 0.3.0, as format 3.

Once format 3 is released, a format 4 needs a step of its own here, applied after these.
"""

import sys
from types import ModuleType
from typing import Any

from tenor._utils.arrays import Array
from tenor.cascade.cascade import Cascade
from tenor.model.schema import Config, assemble

# Each old array's type and its name in format 3, in the order of the checksum. None became settings.
_ONE_STAGE = {
    "alphabet.characters": ("int64", "scanner.characters"),
    "alphabet.cues": ("int64", "scanner.cues"),
    "fast.table": ("int64", "fast.table"),
    "fast.steps": ("float64", "fast.scales"),
    "fast.transitions": ("float64", "fast.transitions"),
    "fast.head": ("float64", "fast.review_head"),
    "fast.reticence": ("float64", None),
}
_TWO_STAGES = _ONE_STAGE | {
    "network.words": ("int64", "careful.vocabulary"),
    "network.embeddings": ("int8", "careful.embeddings"),
    "network.inputs": ("float32", "careful.lstm.input_weights"),
    "network.recurrent": ("float32", "careful.lstm.recurrent_weights"),
    "network.gate_biases": ("float32", "careful.lstm.gate_biases"),
    "network.hidden": ("float32", "careful.clause_head.hidden_weights"),
    "network.hidden_biases": ("float32", "careful.clause_head.hidden_biases"),
    "network.output": ("float32", "careful.clause_head.output_weights"),
    "network.output_biases": ("float32", "careful.clause_head.output_biases"),
    "careful.transitions": ("float64", "careful.transitions"),
    "careful.edges": ("float64", "careful.position_bias"),
    "careful.blend": ("float64", "careful.polarity_weights"),
    "careful.mix": ("float64", "careful.stacking_weights"),
    "careful.head": ("float64", "careful.review_head"),
    "careful.clause_head": ("float64", "careful.sentence_head"),
    "careful.trust": ("float64", "gate.weights"),
    "careful.thresholds": ("float64", None),
}


def format_2_array_types(version: int, count: int) -> dict[str, str]:
    """For a file of `count` arrays. Format 1 has no careful stage, and format 2 may have one."""
    layout = _TWO_STAGES if version == 2 and count > len(_ONE_STAGE) else _ONE_STAGE
    return {name: dtype for name, (dtype, _) in layout.items()}


def _numbers(array: Array, count: int) -> list[float]:
    if array.shape != (count,):
        raise ValueError("its weights have the wrong shape")
    return list(map(float, array))


def format_2_to_3(arrays: dict[str, Array]) -> tuple[Config, dict[str, Array]]:
    """The settings are those that the releases of these formats had as constants."""
    config: Config = {
        "scanner": {"negation_scope": 6, "max_cue_tokens": 1},
        "fast": {
            "architecture": "ngram-hcrf",
            "neutral_odds_scale": _numbers(arrays["fast.reticence"], 1)[0],
            "unknown_word_log_odds": -2.5,
            "language_log_odds_scale": 1 / 16,
            "misspelling_bonus": 3.5,
            "min_language_log_odds": -2.4,
        },
    }
    if "network.words" in arrays:
        config["careful"] = {
            "architecture": "bilstm-hcrf",
            "embedding_size": 96,
            "lstm_units": 64,
            "hidden_units": 128,
            "passage_tokens": 40,
            "passage_clauses": 16,
        }
        thresholds = ("positive_threshold", "negative_threshold", "sentence_threshold")
        config["gate"] = dict(zip(thresholds, _numbers(arrays["careful.thresholds"], 3), strict=True))
    return config, {new: array for old, array in arrays.items() if (new := _TWO_STAGES[old][1])}


class _PickledTuple(tuple[Any, ...]):
    """Stands in for each of 0.3.0's named tuples."""

    def __new__(cls, *values: Any) -> "_PickledTuple":
        return super().__new__(cls, values)


def _pickled_cascade(tables: _PickledTuple, fast: _PickledTuple, careful: _PickledTuple | None) -> Cascade:
    """Their fields were format 2's arrays, in order."""
    arrays = [array for part in (tables, fast, *(careful or ())) for array in part]
    return assemble(*format_2_to_3(dict(zip(_TWO_STAGES, arrays, strict=False))))


def register_pickled_names() -> None:
    """A pickle looks its classes up by module and name, and these are the ones that 0.3.0's models name."""
    for module_name, names in {
        "tenor.cascade.engine": {"Cascade": _pickled_cascade},
        "tenor.referral": {"Rule": _PickledTuple},
        "tenor.text.scanner": {"Alphabet": _PickledTuple},
        "tenor.stages.fast.weights": {"FastWeights": _PickledTuple},
        "tenor.stages.careful.weights": dict.fromkeys(
            ["CarefulWeights", "Layers", "Judgement"], _PickledTuple
        ),
    }.items():
        vars(sys.modules.setdefault(module_name, ModuleType(module_name))).update(names)  # type: ignore[call-overload]
