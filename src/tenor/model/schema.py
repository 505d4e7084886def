"""What a model file of the current format holds, and where each item goes in a `Cascade`.

The file's names are written out, so that renaming or reordering fields in the code cannot change the format.
"""

from operator import attrgetter
from typing import Any, TypeAlias

from tenor._utils.arrays import Array, from_flat
from tenor.cascade.cascade import Cascade
from tenor.cascade.gate import Gate
from tenor.stages.careful.weights import CarefulStage
from tenor.stages.fast.weights import FastStage
from tenor.text.scanner import Scanner

FORMAT_VERSION = 3
# A change to how a stage computes its answers needs a new name here.
ARCHITECTURES = {"fast": "ngram-hcrf", "careful": "bilstm-hcrf"}

Config: TypeAlias = dict[str, dict[str, Any]]

_SECTIONS = {"scanner": Scanner, "fast": FastStage, "careful": CarefulStage, "gate": Gate}
# By name in the file: the type, and the attribute of a `Cascade`. Arrays are in the order of the checksum.
_ARRAYS = {
    "scanner.characters": ("int64", "scanner.characters"),
    "scanner.cues": ("int64", "scanner.cues"),
    "fast.table": ("int64", "fast.table"),
    "fast.scales": ("float64", "fast.scales"),
    "fast.transitions": ("float64", "fast.transitions"),
    "fast.review_head": ("float64", "fast.review_head"),
    "careful.vocabulary": ("int64", "careful.encoder.vocabulary"),
    "careful.embeddings": ("int8", "careful.encoder.embeddings"),
    "careful.lstm.input_weights": ("float32", "careful.encoder.input_weights"),
    "careful.lstm.recurrent_weights": ("float32", "careful.encoder.recurrent_weights"),
    "careful.lstm.gate_biases": ("float32", "careful.encoder.gate_biases"),
    "careful.clause_head.hidden_weights": ("float32", "careful.clause_head.hidden_weights"),
    "careful.clause_head.hidden_biases": ("float32", "careful.clause_head.hidden_biases"),
    "careful.clause_head.output_weights": ("float32", "careful.clause_head.output_weights"),
    "careful.clause_head.output_biases": ("float32", "careful.clause_head.output_biases"),
    "careful.transitions": ("float64", "careful.heads.transitions"),
    "careful.position_bias": ("float64", "careful.heads.position_bias"),
    "careful.polarity_weights": ("float64", "careful.heads.polarity_weights"),
    "careful.stacking_weights": ("float64", "careful.heads.stacking_weights"),
    "careful.review_head": ("float64", "careful.heads.review_head"),
    "careful.sentence_head": ("float64", "careful.heads.sentence_head"),
    "gate.weights": ("float64", "gate.weights"),
}
_SETTINGS: dict[str, tuple[type, str]] = {
    "scanner.negation_scope": (int, "scanner.negation_scope"),
    "scanner.max_cue_tokens": (int, "scanner.max_cue_tokens"),
    "fast.neutral_odds_scale": (float, "fast.neutral_odds_scale"),
    "fast.unknown_word_log_odds": (float, "fast.language.unknown_word_log_odds"),
    "fast.language_log_odds_scale": (float, "fast.language.log_odds_scale"),
    "fast.misspelling_bonus": (float, "fast.language.misspelling_bonus"),
    "fast.min_language_log_odds": (float, "fast.language.min_log_odds"),
    "careful.embedding_size": (int, "careful.config.embedding_size"),
    "careful.lstm_units": (int, "careful.config.lstm_units"),
    "careful.hidden_units": (int, "careful.config.hidden_units"),
    "careful.passage_tokens": (int, "careful.config.passage_tokens"),
    "careful.passage_clauses": (int, "careful.config.passage_clauses"),
    "gate.positive_threshold": (float, "gate.positive_threshold"),
    "gate.negative_threshold": (float, "gate.negative_threshold"),
    "gate.sentence_threshold": (float, "gate.sentence_threshold"),
}


def _in_sections(items: dict[str, Any], config: Config) -> dict[str, Any]:
    return {name: item for name, item in items.items() if name.partition(".")[0] in config}


def flatten(cascade: Cascade) -> tuple[Config, dict[str, Array]]:
    config: Config = {section: {} for section in _SECTIONS if getattr(cascade, section) is not None}
    for section in ARCHITECTURES.keys() & config.keys():
        config[section]["architecture"] = ARCHITECTURES[section]
    for name, (setting_type, attribute) in _in_sections(_SETTINGS, config).items():
        section, key = name.split(".")
        config[section][key] = setting_type(attrgetter(attribute)(cascade))
    return config, {
        name: attrgetter(path)(cascade) for name, (_, path) in _in_sections(_ARRAYS, config).items()
    }


def array_types(config: Any) -> dict[str, str]:
    """The arrays that a file with this config must hold, in the order of its checksum."""
    is_config = isinstance(config, dict) and all(isinstance(section, dict) for section in config.values())
    if not is_config or config.keys() not in ({"scanner", "fast"}, _SECTIONS.keys()):
        raise ValueError("its config is malformed")
    return {name: dtype for name, (dtype, _) in _in_sections(_ARRAYS, config).items()}


def assemble(config: Config, arrays: dict[str, Array]) -> Cascade:
    """The reverse of `flatten`. Raises ValueError unless kernels can safely read the result."""
    for section, settings in config.items():
        if settings.get("architecture") != ARCHITECTURES.get(section):
            raise ValueError(
                f"its {section} stage has an architecture that this version of tenor does not know"
            )
    values = {_ARRAYS[name][1]: array for name, array in arrays.items()}
    for name, (setting_type, attribute) in _in_sections(_SETTINGS, config).items():
        section, key = name.split(".")
        if type(config[section].get(key)) is not setting_type:
            raise ValueError(f"its setting {name} is malformed")
        values[attribute] = config[section][key]
    cascade = Cascade(**{section: from_flat(_SECTIONS[section], values, section) for section in config})
    cascade.validate()
    return cascade
