"""Fitting and measuring the careful stage's sentence answers, on reviews labelled by sentence."""

import numpy as np
import torch
from sklearn.metrics import f1_score

from recipes.corpora import Row
from recipes.fast_data import SENTENCE_LABELS
from tenor.cascade.cascade import Cascade, Mode
from tenor.stages.careful.features import CONTEXT_FEATURES, SentenceFeature
from tenor.stages.heads import NEUTRAL

# Sentences that oppose their review are rare, and are what users look for. Chosen on the train split.
OPPOSING_WEIGHT = 9.0
_L2 = 100.0

Reviews = list[list[Row]]


def _labels(reviews: Reviews) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's label, and whether it opposes its review's."""
    rows = [row for review in reviews for row in review]
    return (
        np.array([SENTENCE_LABELS.get(row["label"], NEUTRAL) for row in rows]),
        np.array([{row["label"], row["doc_label"]} == {"positive", "negative"} for row in rows]),
    )


def _read(cascade: Cascade, review: list[Row], mode: Mode):
    """Our sentence for each labelled one (the longest, where we split it, or None), and the trace."""
    trace = cascade.trace("\n".join(row["text"] for row in review), mode)
    predicted = trace.sentences
    lines = np.searchsorted(np.cumsum([len(row["text"]) + 1 for row in review]), predicted["start"], "right")
    longest = {
        lines[at]: predicted[at] for at in np.argsort(predicted["end"] - predicted["start"], kind="stable")
    }
    return (
        [longest.get(line) for line in range(len(review))],
        int(predicted["end_byte"].max(initial=0)),
        trace,
    )


def predict_sentences(cascade: Cascade, reviews: Reviews, mode: Mode) -> list[int]:
    found = (sentence for review in reviews for sentence in _read(cascade, review, mode)[0])
    return [NEUTRAL if sentence is None else min(sentence["sentiment"], NEUTRAL) for sentence in found]


def sentence_metrics(reviews: Reviews, given: list[int]) -> tuple[float, float]:
    """In percent: three-way macro-F1, and the opposing sentences that get their own polarity."""
    labels, opposing = _labels(reviews)
    return 100 * f1_score(labels, given, average="macro"), 100 * (labels == given)[opposing].mean()


def fit_sentence_head(cascade: Cascade, reviews: Reviews, with_context: bool = True) -> Cascade:
    clauses, lasts = [], []
    for review in reviews:
        sentences, end_byte, trace = _read(cascade, review, "careful")
        ends = []
        while not ends or ends[-1] < end_byte:
            ends.append(trace.work.scan.tokens.ends[trace.work.scan.clauses.ends[len(ends)] - 1])
        for sentence in sentences:
            own = (
                []
                if sentence is None
                else range(*np.searchsorted(ends, (sentence["first_byte"], sentence["end_byte"]), "right"))
            )
            clauses += [trace.careful.sentence_features[clause].copy() for clause in own]
            # Its last three clauses; -1 stands for none.
            lasts.append([len(clauses) - back if back <= len(own) else -1 for back in (3, 2, 1)])
    features, lasts = torch.tensor(np.array(clauses, float)), torch.tensor(lasts)
    if not with_context:
        features[:, CONTEXT_FEATURES] = 0
    labels, opposing = map(torch.tensor, _labels(reviews))
    weights = torch.where(opposing, OPPOSING_WEIGHT, 1.0) * (lasts[:, -1] >= 0)
    change, all_neutral = (
        torch.zeros(3, len(SentenceFeature), dtype=torch.float64, requires_grad=True),
        torch.eye(3)[NEUTRAL],
    )
    prior = torch.eye(3, len(SentenceFeature))
    optimizer = torch.optim.LBFGS([change], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        clause_probs, found = (
            torch.vstack([(features @ (prior + change).T).softmax(1), all_neutral]),
            all_neutral,
        )
        for clause in clause_probs[lasts.T]:  # as in `predict_sentence`
            found = clause * (1 - all_neutral) + clause[:, NEUTRAL:] * found
        value = (
            _L2 * change.square().sum()
            - (weights * (found.gather(1, labels[:, None])[:, 0] + 1e-9).log()).sum()
        )
        optimizer.zero_grad()
        value.backward()
        return value

    optimizer.step(loss)
    return cascade.with_heads(sentence_head=(prior + change).detach().numpy().round(3))
