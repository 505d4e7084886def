"""tenor's training and the two papers' models and features, as scikit-learn estimators on raw text.

Nguyen, Nguyen and Pham (2013), "A Two-Stage Classifier for Sentiment Analysis".
Sadamitsu, Sekine and Yamamoto (2008), "Sentiment analysis based on probabilistic models using
inter-sentence information".

A pickle names an estimator's module, its class and its instance attributes, private ones included, so none
of those may be renamed.
"""

from tenor.estimators.bag_of_words import BagOfWords
from tenor.estimators.classifier import TenorClassifier
from tenor.estimators.hcrf import HCRFClassifier
from tenor.estimators.hmm import SentenceHMMClassifier
from tenor.estimators.opinion import DiffPosNeg
from tenor.estimators.topics import LDATopics
from tenor.estimators.two_stage import TwoStageClassifier
from tenor.estimators.weka import WekaNaiveBayes, WekaSVM

__all__ = [
    "BagOfWords",
    "DiffPosNeg",
    "HCRFClassifier",
    "LDATopics",
    "SentenceHMMClassifier",
    "TenorClassifier",
    "TwoStageClassifier",
    "WekaNaiveBayes",
    "WekaSVM",
]
