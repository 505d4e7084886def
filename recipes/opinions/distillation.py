"""The teacher at work: its probabilities for the student's texts, under the conventions that tenor keeps."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from recipes.checkpoints import read_checkpoint
from recipes.opinions import int8
from recipes.opinions.annotations import Annotation
from recipes.opinions.decoding import Tagged, opinions_of
from recipes.opinions.examples import Tokenized, tokenize
from recipes.opinions.teacher import CONVENTIONS, Teacher, predict
from tenor.opinions.decoder import Decoder, Thresholds
from tenor.opinions.tags import TARGET

# Phrases always follow the guide, and so do the targets in services and apps, where no corpus labels events.
# Elsewhere a target's probabilities are a mean over the conventions of the guide, memd and dmaste.
_GUIDE, _LIKE_MEMD, _LIKE_DMASTE = (1, 0, 0), (0.15, 0.65, 0.2), (0.2, 0.35, 0.45)
_TARGET_WEIGHTS = {
    "memd": (0, 1, 0),
    "dmaste": (0, 0, 1),
    **dict.fromkeys(["amazon_stars", "shoes", "pros_cons"], _LIKE_DMASTE),
    **dict.fromkeys(["oats", "mabsa_en", "cebab", "yelp_restaurants", "hotels_tripadvisor"], _LIKE_MEMD),
    **dict.fromkeys(["amazon_categories", "clothing", "imdb"], _LIKE_MEMD),
}
_SAMPLE_TEXTS = 100

TeacherOutput = tuple[str, Tokenized, np.ndarray, np.ndarray]  # a text's corpus, and what `predict` gave


def load_teacher(work: Path) -> Teacher:
    """From the recipe's folder, in 8 bits."""
    teacher = Teacher()
    teacher.load_state_dict(torch.load(work / "teacher.pt"))
    texts, vocabulary = read_checkpoint(work, "texts")[:_SAMPLE_TEXTS], read_checkpoint(work, "words").table
    int8.quantize(teacher.encoder, lambda: list(label(teacher, texts, vocabulary)))
    return teacher


def blended(corpus: str, tokens: Tokenized, tags: np.ndarray, link_vectors: np.ndarray) -> Tagged:
    weights = np.array(_TARGET_WEIGHTS.get(corpus, _GUIDE), np.float32)
    chosen = tags[:, CONVENTIONS.index("guide")].astype(np.float32)
    chosen[:, TARGET] = weights @ tags[:, : len(weights), TARGET].astype(np.float32)
    return tokens, chosen, link_vectors


def label(teacher: Teacher, texts: list[tuple[str, str]], vocabulary: np.ndarray) -> Iterator[TeacherOutput]:
    """`texts` are paired with their corpora. Those with no token are left out."""
    tokenized = zip(texts, tokenize([text for text, _ in texts], vocabulary), strict=True)
    corpora, kept = zip(*((corpus, own) for (_, corpus), own in tokenized if len(own.records)), strict=True)
    for corpus, tokens, outputs in zip(corpora, kept, predict(teacher, list(kept)), strict=True):
        yield corpus, tokens, *outputs


def find_opinions(
    teacher: Teacher, vocabulary: np.ndarray, corpus: str, texts: list[str]
) -> list[list[Annotation]]:
    """What the student would have been taught for these texts, through tenor's decoder."""
    tagged = [blended(*output) for output in label(teacher, [(text, corpus) for text in texts], vocabulary)]
    decoder = Decoder(
        Thresholds(*[0.5] * len(Thresholds._fields)),
        0.0,
        teacher.position_bias.detach().numpy(),
    )
    found = {
        own[0].text: opinions for own, opinions in zip(tagged, opinions_of(tagged, decoder), strict=True)
    }
    return [found.get(text, []) for text in texts]
