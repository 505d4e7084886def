"""The hidden CRF of Sadamitsu et al. (section 3), with the paper's future work as options."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from tenor._utils.arrays import Array
from tenor.crf.batched import Posteriors, posteriors
from tenor.errors import TenorError
from tenor.estimators import gpd
from tenor.estimators.documents import Words, frequent_words, read_words, two_classes
from tenor.estimators.sentence_models import ChainClassifier, Steps, log_probabilities, make_steps
from tenor.stages.fast.features import NEGATED
from tenor.text.batches import encode, text_list
from tenor.text.clauses import LINKS

# What the states do with a review's polarity, in turn: keep it, reverse it, ignore it.
_ROLES = ("non-reversal", "reversal", "neutral")
_CHOICES = {"loss": ("mce", "likelihood"), "optimizer": ("gpd", "adagrad"), "init": ("paper", "prior")}


class Reversal(NamedTuple):
    """A sentence, or a clause, and the probability that it reverses its review's polarity."""

    text: str
    probability: float


class HCRFClassifier(ChainClassifier):
    """Each sentence keeps or reverses its review's polarity, by transition, polarity and reversal features.

    The defaults are the paper's: eq. 4 over the presence, in each sentence, of words found in `min_df`
    texts; Naive Bayes and eq. 9 for initial values; the MCE loss with `steepness` η; and GPD at
    `learning_rate` ρ, with the weights averaged over all updates. `epochs=0` keeps the initial values.

    Its future work:
    `loss="likelihood"` maximises the conditional likelihood.
    `optimizer="adagrad"` scales each weight's steps; it suits a `learning_rate` near 0.03.
    `init="prior"` starts with no reversal weights, and with transitions that make reversal rare.
    `n_states` above 2 adds a neutral state, then further copies of the three roles.
    `multiple_reversals` makes each contrast clause a step, and a negated word a feature of its own.

    After `fit`, `polarity_` is (words, 2) by class, `reversal_` is (words, n_states), and `transitions_`
    is (2, links, n_states + 1, n_states) by class, link, source (last: the start) and target.
    """

    def __init__(
        self,
        *,
        n_states: int = 2,
        min_df: int = 20,
        epochs: int = 400,
        learning_rate: float = 1e-4,
        steepness: float = 1.0,
        loss: str = "mce",
        optimizer: str = "gpd",
        init: str = "paper",
        multiple_reversals: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.n_states = n_states
        self.min_df = min_df
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.steepness = steepness
        self.loss = loss
        self.optimizer = optimizer
        self.init = init
        self.multiple_reversals = multiple_reversals
        self.random_state = random_state

    @property
    def _roles(self) -> Array:
        return np.arange(self.n_states) % len(_ROLES)

    @property
    def _mixing(self) -> Array:
        """(label, state, polarity): the weight that a state gives each polarity's score."""
        kept = np.array([1, 0, 0.5])[self._roles]
        return np.array([np.column_stack([kept, 1 - kept]), np.column_stack([1 - kept, kept])])

    def _words(self, texts: list[str]) -> Words:
        words = read_words(texts)
        if self.multiple_reversals:
            return words._replace(
                hashes=np.where(words.corpus.negated[words.tokens], words.hashes ^ NEGATED, words.hashes)
            )
        return words

    def _steps(self, words: Words) -> Steps:
        steps = make_steps(words, self.vocabulary_, self.multiple_reversals)
        return steps._replace(counts=steps.counts.sign())

    def _initial_values(self, steps: Steps, labels: Array, random: np.random.RandomState) -> None:
        step_labels = labels[steps.text_indices()]
        self.polarity_ = log_probabilities(steps.counts.T @ np.eye(2)[step_labels], 1)
        if self.init == "paper":
            # Eq. 9, with each text under its own label only; under both, the states would be equal.
            by_state = np.einsum("tp,tsp->ts", steps.counts @ self.polarity_, self._mixing[step_labels])
            self.reversal_ = log_probabilities(steps.counts.T @ softmax(by_state, axis=1), 1)
            state_priors = np.ones(self.n_states)
        else:
            self.reversal_ = np.zeros((len(self.polarity_), self.n_states))
            state_priors = np.array([1, 0.01, 0.3])[self._roles]
        # Copies of a role would otherwise stay equal.
        self.reversal_[:, len(_ROLES) :] += random.normal(0, 0.05, self.reversal_[:, len(_ROLES) :].shape)
        links = LINKS if self.multiple_reversals else 1
        self.transitions_ = np.tile(log_probabilities(state_priors, 0), (2, links, self.n_states + 1, 1))

    def fit(self, texts: Any, y: Any) -> Self:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise TenorError(
                    f"{name} must be {' or '.join(map(repr, choices))}, not {getattr(self, name)!r}."
                )
        check_scalar(self.n_states, "n_states", (int, np.integer), min_val=2)
        check_scalar(self.epochs, "epochs", (int, np.integer), min_val=0)
        texts, random = text_list(texts), check_random_state(self.random_state)
        self.classes_, labels = two_classes(y, len(texts))
        words = self._words(texts)
        self.vocabulary_ = frequent_words(words, len(texts), self.min_df)
        negated = np.isin(self.vocabulary_, words.hashes[words.hashes != words.corpus.hashes[words.tokens]])
        self.words_ = np.where(negated, "not ", "").astype(object) + words.surface_forms(
            texts, self.vocabulary_
        )
        steps = self._steps(words)
        self._initial_values(steps, labels, random)

        data = gpd.TrainingData(
            steps.counts.indices, steps.counts.indptr, steps.offsets, steps.links, labels, self._mixing
        )
        config = gpd.GpdConfig(
            learning_rate=float(self.learning_rate),
            steepness=float(self.steepness),
            likelihood=self.loss == "likelihood",
            adagrad=self.optimizer == "adagrad",
        )
        values = np.append(np.hstack([self.polarity_, self.reversal_]), self.transitions_)
        parameters = gpd.Parameters(values, np.zeros_like(values), np.zeros_like(values))
        scratch = gpd.new_scratch(data, self.transitions_)
        self.loss_curve_ = []
        for epoch in range(self.epochs):
            order = random.permutation(len(texts))
            loss = gpd.descend(data, order, epoch * len(texts), config, parameters, scratch)
            self.loss_curve_.append(loss / len(texts))
        averaged = values - parameters.weighted_changes / max(self.epochs * len(texts), 1)
        by_word, transitions = np.split(averaged, [-self.transitions_.size])
        self.polarity_, self.reversal_ = np.hsplit(by_word.reshape(len(self.vocabulary_), -1), [2])
        self.transitions_ = transitions.reshape(self.transitions_.shape)
        return self

    def _chains(self, steps: Steps) -> list[Posteriors]:
        polarity, reversal = steps.counts @ self.polarity_, steps.counts @ self.reversal_
        return [
            posteriors(polarity @ mixing.T + reversal, steps.offsets, steps.links, transitions)
            for mixing, transitions in zip(self._mixing, self.transitions_, strict=True)
        ]

    def _joint_log_likelihood(self, texts: Any) -> Array:
        steps = self._steps(self._words(text_list(texts)))
        return np.column_stack([chain.totals for chain in self._chains(steps)])

    def reversals(self, text: str) -> list[Reversal]:
        """One review's sentences, or clauses with `multiple_reversals`, given its predicted label."""
        check_is_fitted(self)
        (text,) = text_list([text])
        steps = self._steps(words := self._words([text]))
        chain = max(self._chains(steps), key=lambda chain: chain.totals[0])
        bounds, utf8 = words.corpus.clause_bounds[np.append(steps.opens, True)], encode(text)
        spans = zip(words.corpus.starts[bounds[:-1]], words.corpus.ends[bounds[1:] - 1], strict=True)
        probabilities = chain.states @ (self._roles == _ROLES.index("reversal"))
        return [
            Reversal(utf8[start:end].decode(), float(probability))
            for (start, end), probability in zip(spans, probabilities, strict=True)
        ]

    def transition_table(self) -> dict[tuple[Any, str, str], float]:
        """The paper's table 2: the weight for each (label, source, target), between sentences."""
        check_is_fitted(self)
        names = [
            _ROLES[role] + (f" {state // len(_ROLES) + 1}" if state >= len(_ROLES) else "")
            for state, role in enumerate(self._roles)
        ]
        return {
            (self.classes_.tolist()[label], [*names, "start"][source], names[target]): float(weight)
            for (label, source, target), weight in np.ndenumerate(self.transitions_[:, 0])
        }

    def characteristic_words(self, count: int = 5) -> dict[Any, list[str]]:
        """The paper's table 3: the words that most favour each label, and each of the first two states."""
        check_is_fitted(self)
        names = [*self.classes_.tolist(), *_ROLES[:2]]
        # Each weight's margin over the other of its pair.
        pairs = self.polarity_, self.reversal_[:, :2]
        margins = np.hstack([pair - pair[:, ::-1] for pair in pairs])
        return {
            name: self.words_[np.argsort(-margin, kind="stable")[:count]].tolist()
            for name, margin in zip(names, margins.T, strict=True)
        }
