"""Fine-tuning a fast stage: its n-grams go on learning, and the user's own take the place of idle ones."""

import numpy as np

from tenor._jit.decorators import kernel
from tenor._utils.arrays import Array
from tenor.stages.fast import table as slots
from tenor.stages.fast.features import NEGATED
from tenor.stages.fast.table import FINGERPRINT, FINGERPRINT_BITS, home_slot
from tenor.stages.fast.weights import FastStage
from tenor.training.fast.language_id import word_counts
from tenor.training.fast.sgd import CrfWeights, SgdConfig, train_sgd
from tenor.training.fast.vocabulary import HASH_MASK, rank_ngrams
from tenor.training.shards import ShardedExamples

# Review labels say little of sentences, so reversal, neutrality and the transitions barely move.
CONFIG = SgdConfig(
    runs=2, epochs=12, polarity_lr=2.0, state_lr=0.02, transition_lr=0.0, dropout=0.65, excerpt_rate=0.0
)
_MIN_TEXTS, _RARE_LR_SCALE, _MAX_TRAINING_TOKENS = 2, 0.6, 40_000_000
_NEW_WORD_LOG_ODDS = 1.0  # that it is from the model's language


@kernel
def _find(table: Array, hashes: Array, found: Array) -> None:
    for index in range(len(hashes)):
        slot, found[index] = home_slot(table, hashes[index]), -1
        if table[slot] != 0 and (table[slot] ^ hashes[index]) & FINGERPRINT == 0:
            found[index] = slot
        elif table[slot ^ 1] != 0 and (table[slot ^ 1] ^ hashes[index]) & FINGERPRINT == 0:
            found[index] = slot ^ 1


def _slots_of(table: Array, hashes: Array) -> Array:
    found = np.empty(len(hashes), np.int64)
    _find(table, hashes, found)
    return found


def _admit(table: Array, new: Array, used: Array) -> None:
    """Give each hash its slot, first come first served, unless a word or an n-gram in `used` has it."""
    is_free = table.view(np.int8)[slots.LANGUAGE :: 8] == 0
    is_free[used], is_free[:2] = False, False
    indices, first = np.unique(new >> FINGERPRINT_BITS & len(table) - 1, return_index=True)
    table[indices[is_free[indices]]] = new[first][is_free[indices]] & FINGERPRINT


def finetune_fast(base: FastStage, examples: ShardedExamples, seed: int, threads: int) -> FastStage:
    table, sample = base.table.copy(), examples.sample
    hashes, lr_scales, ranked = rank_ngrams(sample, _MIN_TEXTS)
    found = _slots_of(table, ranked)
    _admit(table, ranked[found < 0], found[found >= 0])

    # Every slot is a feature. Twin fingerprints side by side would be found together, so one is left out.
    indices = np.arange(len(table))
    id_table = np.where((table != 0) & (indices > 1), indices << FINGERPRINT_BITS | table & FINGERPRINT, 0)
    even, odd = id_table[::2], id_table[1::2]
    odd[((even ^ odd) & FINGERPRINT == 0) & (even != 0)] = 0
    found, slot_lr_scales = _slots_of(table, hashes), np.full(len(table), _RARE_LR_SCALE)
    slot_lr_scales[found[found >= 0]] = lr_scales[found >= 0]

    tokens = len(sample.corpus.hashes) * (1 + len(examples.others))
    epochs = int(np.clip(_MAX_TRAINING_TOKENS // tokens, 2, CONFIG.epochs))
    config = CONFIG._replace(epochs=epochs, runs=CONFIG.runs if epochs == CONFIG.epochs else 1)
    lanes, learned = table.view(np.int8).reshape(-1, 8), slice(slots.POLARITY, slots.NEUTRALITY + 1)
    start = CrfWeights(lanes[:, learned] * base.scales, base.transitions)
    weights = train_sgd(examples.shards(id_table), start, slot_lr_scales, config, seed, threads).weights
    lanes[:, learned] = np.rint(weights / base.scales).clip(-127, 127)

    words = word_counts(sample.corpus)[0]
    found = _slots_of(table, np.concatenate([words, words ^ NEGATED]) & HASH_MASK)
    new = found[(found > 1) & (lanes[found, slots.LANGUAGE] == 0)]
    lanes[new, slots.LANGUAGE] = base.language.to_lanes(_NEW_WORD_LOG_ODDS)
    return base._replace(table=table)
