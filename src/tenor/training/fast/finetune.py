"""Adapting a fast stage: its n-grams go on learning, and the user's own take the place of idle ones."""

import numpy as np

from tenor._jit.decorators import kernel
from tenor._utils.typing import Array
from tenor.stages.fast import table as slots
from tenor.stages.fast.features import NEGATED
from tenor.stages.fast.table import FINGERPRINT, FINGERPRINT_BITS, home
from tenor.stages.fast.weights import FAMILIARITY_STEP, UNKNOWN_WORD, FastWeights
from tenor.training.fast.language_id import word_counts
from tenor.training.fast.sgd import Learned, SgdConfig, descend
from tenor.training.fast.vocabulary import HASH_MASK, rank_ngrams
from tenor.training.shards import ShardedExamples

# Review labels say little of sentences, so reversal, neutrality and the transitions barely move.
SCHEDULE = SgdConfig(
    runs=2, epochs=12, polarity_rate=2.0, gate_rate=0.02, transition_rate=0.0, dropout=0.65, excerpts=0.0
)
_MIN_TEXTS, _RARE_PACE, _MAX_VISITS = 2, 0.6, 40_000_000
_NEW_WORD = round((1.0 - UNKNOWN_WORD) / FAMILIARITY_STEP)


@kernel
def _find(table: Array, hashes: Array, found: Array) -> None:
    for place in range(len(hashes)):
        slot, found[place] = home(table, hashes[place]), -1
        if table[slot] != 0 and (table[slot] ^ hashes[place]) & FINGERPRINT == 0:
            found[place] = slot
        elif table[slot ^ 1] != 0 and (table[slot ^ 1] ^ hashes[place]) & FINGERPRINT == 0:
            found[place] = slot ^ 1


def _slots_of(table: Array, hashes: Array) -> Array:
    found = np.empty(len(hashes), np.int64)
    _find(table, hashes, found)
    return found


def _admit(table: Array, new: Array, used: Array) -> None:
    """Give each key its slot, first come first served, unless a word or an n-gram in `used` has it."""
    idle = table.view(np.int8)[slots.FAMILIARITY :: 8] == 0
    idle[used], idle[:2] = False, False
    places, first = np.unique(new >> FINGERPRINT_BITS & len(table) - 1, return_index=True)
    table[places[idle[places]]] = new[first][idle[places]] & FINGERPRINT


def finetune_fast(base: FastWeights, material: ShardedExamples, seed: int, threads: int) -> FastWeights:
    table, sample = base.table.copy(), material.sample
    hashes, paces, ranked = rank_ngrams(sample, _MIN_TEXTS)
    found = _slots_of(table, ranked)
    _admit(table, ranked[found < 0], found[found >= 0])

    # Every slot is a feature. Twin fingerprints side by side would be found together, so one is left out.
    places = np.arange(len(table))
    index = np.where((table != 0) & (places > 1), places << FINGERPRINT_BITS | table & FINGERPRINT, 0)
    index[1::2][((index[::2] ^ index[1::2]) & FINGERPRINT == 0) & (index[::2] != 0)] = 0
    found, slot_paces = _slots_of(table, hashes), np.full(len(table), _RARE_PACE)
    slot_paces[found[found >= 0]] = paces[found >= 0]

    tokens = len(sample.corpus.hashes) * (1 + len(material.others))
    epochs = int(np.clip(_MAX_VISITS // tokens, 2, SCHEDULE.epochs))
    schedule = SCHEDULE._replace(epochs=epochs, runs=SCHEDULE.runs if epochs == SCHEDULE.epochs else 1)
    lanes, learned = table.view(np.int8).reshape(-1, 8), slice(slots.POLARITY, slots.NEUTRALITY + 1)
    start = Learned(lanes[:, learned] * base.steps, base.transitions)
    weights = descend(material.parts(index), start, slot_paces, schedule, seed, threads).weights
    lanes[:, learned] = np.rint(weights / base.steps).clip(-127, 127)

    words = word_counts(sample.corpus)[0]
    found = _slots_of(table, np.concatenate([words, words ^ NEGATED]) & HASH_MASK)
    new = found[(found > 1) & (lanes[found, slots.FAMILIARITY] == 0)]
    lanes[new, slots.FAMILIARITY] = _NEW_WORD
    return base._replace(table=table)
