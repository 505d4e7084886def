"""What a model file of the current format holds, by name.

The names are written out here, so that renaming a field in the code cannot change the format.
"""

from typing import Any, TypeAlias

from tenor._utils.arrays import Array
from tenor.cascade.cascade import Cascade
from tenor.cascade.gate import Gate
from tenor.stages.careful.weights import (
    CarefulHeads,
    CarefulStage,
    ClauseHeadWeights,
    EncoderWeights,
    NetworkConfig,
)
from tenor.stages.fast.weights import FastStage, LanguageConfig
from tenor.text.scanner import Scanner

FORMAT_VERSION = 3
# A change to how a stage computes its answers needs a new name here.
ARCHITECTURES = {"fast": "ngram-hcrf", "careful": "bilstm-hcrf"}

Config: TypeAlias = dict[str, dict[str, Any]]

# Each section's arrays and settings, with their types, in the order that `_sections` gives them.
_ARRAYS = {
    "scanner": {"characters": "int64", "cues": "int64"},
    "fast": {"table": "int64", "scales": "float64", "transitions": "float64", "review_head": "float64"},
    "careful": {
        "vocabulary": "int64",
        "embeddings": "int8",
        "lstm.input_weights": "float32",
        "lstm.recurrent_weights": "float32",
        "lstm.gate_biases": "float32",
        "clause_head.hidden_weights": "float32",
        "clause_head.hidden_biases": "float32",
        "clause_head.output_weights": "float32",
        "clause_head.output_biases": "float32",
        "transitions": "float64",
        "position_bias": "float64",
        "polarity_weights": "float64",
        "stacking_weights": "float64",
        "review_head": "float64",
        "sentence_head": "float64",
    },
    "gate": {"weights": "float64"},
}
_SETTINGS: dict[str, dict[str, type]] = {
    "scanner": {"negation_scope": int, "max_cue_tokens": int},
    "fast": {
        "neutral_odds_scale": float,
        "unknown_word_log_odds": float,
        "language_log_odds_scale": float,
        "misspelling_bonus": float,
        "min_language_log_odds": float,
    },
    "careful": {
        "embedding_size": int,
        "lstm_units": int,
        "hidden_units": int,
        "passage_tokens": int,
        "passage_clauses": int,
    },
    "gate": {"positive_threshold": float, "negative_threshold": float, "sentence_threshold": float},
}


def _sections(cascade: Cascade) -> dict[str, tuple[Any, Any]]:
    """Each section's arrays and settings."""
    scanner, fast, careful, gate = cascade.scanner, cascade.fast, cascade.careful, cascade.gate
    sections: dict[str, tuple[Any, Any]] = {
        "scanner": ((scanner.characters, scanner.cues), (scanner.negation_scope, scanner.max_cue_tokens)),
        "fast": (
            (fast.table, fast.scales, fast.transitions, fast.review_head),
            (fast.neutral_odds_scale, *fast.language),
        ),
    }
    if careful and gate:
        sections["careful"] = (*careful.encoder, *careful.clause_head, *careful.heads), careful.config
        sections["gate"] = (gate.weights,), gate[1:]
    return sections


def flatten(cascade: Cascade) -> tuple[Config, dict[str, Array]]:
    config, named = Config(), dict[str, Array]()
    for section, (arrays, settings) in _sections(cascade).items():
        config[section] = {
            name: convert(value)
            for (name, convert), value in zip(_SETTINGS[section].items(), settings, strict=True)
        }
        if section in ARCHITECTURES:
            config[section]["architecture"] = ARCHITECTURES[section]
        named |= {f"{section}.{name}": array for name, array in zip(_ARRAYS[section], arrays, strict=True)}
    return config, named


def array_types(config: Any) -> dict[str, str]:
    """The arrays that a file with this config must hold, in the order of its checksum."""
    if not isinstance(config, dict) or config.keys() not in ({"scanner", "fast"}, _ARRAYS.keys()):
        raise ValueError("its config is malformed")
    return {
        f"{section}.{name}": dtype
        for section in _ARRAYS
        if section in config
        for name, dtype in _ARRAYS[section].items()
    }


def _settings(config: Config, section: str) -> list[Any]:
    given, expected = config[section], _SETTINGS[section]
    if not isinstance(given, dict) or any(type(given.get(name)) is not own for name, own in expected.items()):
        raise ValueError(f"its config for {section!r} is malformed")
    if given.get("architecture") != ARCHITECTURES.get(section):
        raise ValueError(f"its {section} stage has an architecture that this version of tenor does not know")
    return [given[name] for name in expected]


def assemble(config: Config, named: dict[str, Array]) -> Cascade:
    """The reverse of `flatten`. Raises ValueError unless kernels can safely read the result."""

    def arrays(section: str) -> list[Any]:
        return [named[f"{section}.{name}"] for name in _ARRAYS[section]]

    scanner = Scanner(*arrays("scanner"), *_settings(config, "scanner"))
    neutral_odds_scale, *language = _settings(config, "fast")
    fast = FastStage._make([*arrays("fast"), neutral_odds_scale, LanguageConfig(*language)])
    careful = gate = None
    if "careful" in config:
        remaining = iter(arrays("careful"))
        groups = (EncoderWeights, ClauseHeadWeights, CarefulHeads)
        weights = [group._make(next(remaining) for _ in group._fields) for group in groups]
        careful = CarefulStage._make([NetworkConfig(*_settings(config, "careful")), *weights])
        gate = Gate(*arrays("gate"), *_settings(config, "gate"))
    cascade = Cascade(scanner, fast, careful, gate)
    cascade.validate()
    return cascade
