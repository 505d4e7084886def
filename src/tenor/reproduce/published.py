"""The figures that the two papers print."""

from typing import NamedTuple

Pair = tuple[float, float]  # for positive reviews, then for negative ones


class RejectRow(NamedTuple):
    thresholds: Pair
    reject_rates: Pair
    first_counts: tuple[int, int]  # right and wrong
    second_counts: tuple[int, int]
    accuracy: float


class LessDataRow(NamedTuple):
    thresholds: Pair
    training_reject_rates: Pair
    test_reject_rates: Pair
    svm_accuracy: float
    accuracy: float


# Nguyen et al., table 1: Naive Bayes and SVM, by features.
FEATURES = {
    ("BoW",): (73.55, 86.05),
    ("LDA 20",): (77.55, 82.05),
    ("LDA 30",): (74.95, 79.65),
    ("LDA 40",): (76.60, 82.15),
    ("LDA 50",): (78.05, 85.30),
    ("LDA 60",): (75.80, 83.40),
    ("DiffPosNeg",): (70.00, 69.55),
    ("DiffPosNeg", "BoW"): (73.50, 86.30),
    ("DiffPosNeg", "LDA 50"): (79.35, 85.45),
    ("BoW", "LDA 50"): (73.60, 87.70),
    ("DiffPosNeg", "BoW", "LDA 50"): (73.85, 87.70),
}
# Table 2.
REJECT = {
    "tuned on development folds": RejectRow((0.79, 0.81), (0.764, 0.987), (236, 13), (1519, 232), 87.75),
    "tuned on the test folds, so optimistic": RejectRow(
        (0.82, 0.80), (0.796, 0.990), (205, 9), (1554, 232), 87.95
    ),
    "SVM alone": RejectRow((1.0, 1.0), (1.0, 1.0), (0, 0), (1752, 248), 87.60),
}
# The rest of table 2, which the paper quotes from other work.
OTHER_SYSTEMS = {
    "Pang and Lee 2004: BoW; with minimum cuts": (87.15, 87.20),
    "Whitelaw et al. 2005: BoW; with appraisal groups": (87.00, 90.20),
    "Kennedy and Inkpen 2006: valence shifters": (86.20,),
    "Martineau and Finin 2009: delta idf": (88.10,),
    "Maas et al. 2011: with BoW; with unlabelled data too": (87.85, 88.90),
    "Tu et al. 2012: BoW; with dependency trees": (87.05, 88.50),
    "Wang and Manning 2012: NBSVM, unigrams; bigrams": (87.80, 89.45),
}
# Tables 3 and 4, by features.
LESS_DATA = {
    ("DiffPosNeg", "BoW", "LDA 50"): [
        LessDataRow((0.95, 0.63), (0.722, 0.478), (0.722, 0.475), 84.80, 80.55),
        LessDataRow((0.64, 0.75), (0.483, 0.723), (0.486, 0.729), 84.80, 82.35),
        LessDataRow((0.72, 0.65), (0.495, 0.496), (0.491, 0.494), 83.75, 80.50),
        LessDataRow((0.78, 0.69), (0.606, 0.605), (0.609, 0.600), 84.65, 82.30),
        LessDataRow((0.88, 0.74), (0.764, 0.770), (0.765, 0.770), 85.80, 84.35),
        LessDataRow((0.97, 0.78), (0.906, 0.905), (0.908, 0.910), 86.65, 85.75),
    ],
    ("DiffPosNeg", "BoW"): [
        LessDataRow((0.95, 0.63), (0.722, 0.478), (0.722, 0.475), 84.50, 80.55),
        LessDataRow((0.64, 0.75), (0.483, 0.723), (0.486, 0.729), 84.00, 81.60),
        LessDataRow((0.80, 0.68), (0.618, 0.591), (0.622, 0.585), 83.90, 81.05),
        LessDataRow((0.85, 0.73), (0.726, 0.745), (0.732, 0.753), 84.65, 83.65),
        LessDataRow((0.97, 0.78), (0.906, 0.905), (0.908, 0.910), 85.70, 84.85),
        LessDataRow((0.92, 0.80), (0.854, 0.941), (0.861, 0.945), 85.70, 85.35),
    ],
}
ONE_FOLD_NAIVE_BAYES = 69.9

# Sadamitsu et al., table 1.
HCRF_ACCURACY = {"Naive Bayes": 81.54, "SVM": 82.56, "HCRF": 82.74, "HCRF, initial values": 70.38}
# Table 2, by label and target: from the start, from non-reversal and from reversal.
TRANSITIONS = {
    ("positive", "non-reversal"): (0.02, 1.27, -0.688),
    ("positive", "reversal"): (-1.3, -1.14, -2.03),
    ("negative", "non-reversal"): (-0.28, 0.74, -0.929),
    ("negative", "reversal"): (-0.11, -1.4, -4.04),
}
# Table 3. For the two states it gives the top two words and three picked from the top 50.
WORDS = {
    "positive": ["excellent", "pleased", "pleasantly", "compliments", "easy"],
    "negative": ["unusable", "returned", "disappointing", "disappointed", "horrible"],
    "non-reversal": ["unusable", "receipt", "specially", "secondly", "additionally"],
    "reversal": ["replay", "lens", "initially", "vs.", "e.g."],
}
