"""Sentence answers on Täckström and McDonald's reviews:  python -m benchmarks.sentences"""

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import tenor
from benchmarks.common import arguments, print_table
from recipes.corpora import labelled_reviews
from recipes.sentences import Reviews, fit_sentence_head, predict_sentences, sentence_metrics
from tenor.model.model import cascade_of
from tenor.stages.heads import NEGATIVE, NEUTRAL, POSITIVE

FOLDS = 5


def _cross_validated(folds: list[Reviews], with_context: bool) -> list[int]:
    given = []
    for fold in folds:
        others = [review for other in folds if other is not fold for review in other]
        cascade = fit_sentence_head(cascade_of(tenor.load()), others, with_context)
        given += predict_sentences(cascade, fold, "auto")
    return given


def _vader(text: str, analyzer=SentimentIntensityAnalyzer()) -> int:  # noqa: B008
    compound = analyzer.polarity_scores(text)["compound"]
    return POSITIVE if compound >= 0.05 else NEGATIVE if compound <= -0.05 else NEUTRAL


if __name__ == "__main__":
    every = labelled_reviews(arguments("Measure sentence answers, five-fold by review.").data)
    folds = [every[fold::FOLDS] for fold in range(FOLDS)]
    reviews = [review for fold in folds for review in fold]
    systems = {
        "tenor, auto": _cross_validated(folds, True),
        "the same, without the chain or the review's answer": _cross_validated(folds, False),
        "tenor, fast": predict_sentences(cascade_of(tenor.load()), reviews, "fast"),
        "VADER": [_vader(row["text"]) for review in reviews for row in review],
    }
    print_table(
        ["system", "macro-F1", "opposing sentences found, %"],
        (
            [name, *(f"{value:.1f}" for value in sentence_metrics(reviews, given))]
            for name, given in systems.items()
        ),
    )
