"""Rebuild the word embeddings that the report merges themes by:  python -m recipes.theme_vectors"""

import numpy as np
import safetensors.numpy
from sklearn.decomposition import PCA

from recipes import corpora
from recipes.embeddings import common_spellings, embed_words
from tenor.report.vocabulary import MEANINGS
from tenor.text.build import english_scanner
from tenor.text.corpus import scan_corpus

WORDS, DIMENSIONS = 20_000, 96

if __name__ == "__main__":
    rows = corpora.training_rows(corpora.DATA)
    texts = [row["text"] for name in rows if name != "imdb" for row in rows[name][:30_000]]
    common = common_spellings(texts, scan_corpus(texts, english_scanner()), []).items()
    keys, words = zip(
        *sorted([(key, word) for key, (word, _) in common if word.isalpha()][:WORDS]), strict=True
    )
    vectors = PCA(DIMENSIONS, random_state=0).fit_transform(embed_words(list(words)))
    vectors = np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8, order="C")
    safetensors.numpy.save_file({"keys": np.array(keys), "vectors": vectors}, MEANINGS)
