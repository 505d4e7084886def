"""The student's words, and the pretrained vectors that their embeddings are learned from."""

import numpy as np
from sklearn.decomposition import PCA

import tenor
from recipes.embeddings import Vocabulary, embed_words, word_table
from recipes.opinions.pronouns import PRONOUNS
from tenor.model.model import cascade_of
from tenor.stages.careful.vocabulary import token_ids_of
from tenor.text.build import english_scanner
from tenor.text.corpus import scan_corpus

_MEANING_SIZE = 160


def choose_vocabulary(texts: list[str]) -> Vocabulary:
    """A vector is MiniLM's view of the word alone, reduced, beside the careful stage's embedding of it."""
    table, spellings = word_table(texts, PRONOUNS)
    meanings = PCA(_MEANING_SIZE, random_state=0).fit_transform(embed_words(spellings))
    meanings /= np.sqrt(meanings.std(axis=0))
    careful = cascade_of(tenor.load()).careful
    words = scan_corpus([f"{word} a" for word in spellings], english_scanner())  # a sign alone has no clause
    hashes = words.hashes[words.clause_bounds[words.text_bounds[:-1]]]
    sentiments = careful.encoder.embeddings[token_ids_of(careful.encoder.vocabulary, hashes)]
    vectors = np.column_stack([meanings / meanings.std(), sentiments / sentiments.std()])
    return Vocabulary(table, np.vstack([np.zeros(vectors.shape[1]), vectors]).astype(np.float32))
