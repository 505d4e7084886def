"""The forms in which the fixtures keep the answers of earlier releases."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def imdb_texts(shared):
    """Real, long reviews, from the train split."""
    table = pq.read_table(shared / "data" / "imdb.parquet", filters=[("split", "=", "train")])
    return table["text"].to_pylist()[::8]


def summarize_answers(model, texts, mode):
    """A row a text: its answer, a checksum of its sentences' spans and labels, and their summed scores."""
    table = model.score_sentences(texts, mode)
    firsts = np.flatnonzero(np.diff(table["review_row"], prepend=0))
    columns = (table[f"sentence_{name}"].to_pylist() for name in ("start", "end", "sentiment", "reversed"))
    sentences = list(zip(*columns, strict=True))
    bounds = zip(firsts, [*firsts[1:], len(table)], strict=True)
    checksums = [zlib.crc32(repr(sentences[first:end]).encode()) for first, end in bounds]
    scores = np.add.reduceat(table["sentence_score"].fill_null(0).to_numpy(), firsts).round(4)
    return (
        model.score(texts, mode)
        .append_column("sentence_checksum", pa.array(checksums))
        .append_column("sentence_scores", pa.array(scores))
        .append_column("mode", pa.repeat(mode, len(texts)))
    )


def estimator_outputs(estimator, texts):
    """What each of its methods returns, as lists."""
    if hasattr(estimator, "card"):
        return estimator.score(texts).to_pydict()
    methods = [name for name in ("predict", "predict_proba", "transform") if hasattr(estimator, name)]
    outputs = {name: getattr(estimator, name)(texts) for name in methods}
    return {name: (own.toarray() if hasattr(own, "nnz") else own).tolist() for name, own in outputs.items()}
