"""The transformers that are compared. Their answers are cached, since they take minutes."""

import hashlib
import json
from collections.abc import Callable

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
)

from benchmarks.common import RECORDS
from benchmarks.peers import Scorer
from recipes.teacher import even_batches
from tenor.opinions.tags import TAGS

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# Each model, and the sign of each of its labels.
TRANSFORMERS = {
    "DistilBERT": ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", (-1, 1)),
    "nlptown BERT": ("nlptown/bert-base-multilingual-uncased-sentiment", (-1, -1, 0, 1, 1)),
}


def _tokens(tokenizer, texts: list[str]) -> list[list[int]]:
    return tokenizer(texts, truncation=True, max_length=512)["input_ids"]


@torch.inference_mode()
def _cached_outputs(name: str, auto_class, texts: list[str], postprocess) -> np.ndarray:
    path = RECORDS / f"{hashlib.sha256(json.dumps([name, texts]).encode()).hexdigest()}.npy"
    if not path.exists():
        model, outputs = auto_class.from_pretrained(name, dtype=torch.bfloat16).eval(), {}
        for rows, tokens in even_batches(_tokens(AutoTokenizer.from_pretrained(name), texts), 1024):
            outputs.update(zip(rows, postprocess(model(tokens)).numpy(), strict=True))
        RECORDS.mkdir(parents=True, exist_ok=True)
        np.save(path, [outputs[row] for row in range(len(texts))])
    return np.load(path)


def scorer(system: str) -> Scorer:
    name, signs = TRANSFORMERS[system]
    return lambda texts: (
        _cached_outputs(
            name, AutoModelForSequenceClassification, texts, lambda out: out.logits.float().softmax(1)
        )
        @ signs
    )


def minilm_embeddings(texts: list[str]) -> np.ndarray:
    def mean(out) -> torch.Tensor:
        return torch.nn.functional.normalize(out.last_hidden_state.float().mean(1))

    return _cached_outputs(MINILM, AutoModel, texts, mean)


def _on_onnx_runtime(name: str, auto_class, **config) -> Callable[[list[str]], list[np.ndarray]]:
    """In int8, with one thread: how such a model is served on a CPU. It gives each text's logits."""
    path = RECORDS / f"{name.replace('/', '--')}.onnx"
    if not path.exists():
        RECORDS.mkdir(parents=True, exist_ok=True)
        model, whole = (
            auto_class.from_pretrained(name, attn_implementation="eager", **config),
            path.with_suffix(".float"),
        )
        axes = {"tokens": {0: "rows", 1: "length"}}
        torch.onnx.export(
            model.eval(),
            torch.ones(2, 8, dtype=torch.long),
            whole,
            input_names=["tokens"],
            dynamic_axes=axes,
            dynamo=False,
        )
        quantize_dynamic(whole, path)
        whole.unlink()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, tokenizer = onnxruntime.InferenceSession(path, options), AutoTokenizer.from_pretrained(name)

    def run(texts: list[str]) -> list[np.ndarray]:
        logits = {}
        for rows, tokens in even_batches(_tokens(tokenizer, texts), 1024):
            logits.update(zip(rows, session.run(None, {"tokens": tokens.numpy()})[0], strict=True))
        return [logits[row] for row in range(len(texts))]

    return run


def int8_scorer(system: str) -> Scorer:
    name, signs = TRANSFORMERS[system]
    run = _on_onnx_runtime(name, AutoModelForSequenceClassification)
    return lambda texts: torch.from_numpy(np.array(run(texts))).softmax(1).numpy() @ signs


def int8_minilm_tagger() -> Callable[[list[str]], list[np.ndarray]]:
    """Only for timing. Fine-tuning would change its weights and not its work, so its head is untrained."""
    return _on_onnx_runtime(MINILM, AutoModelForTokenClassification, num_labels=2 * TAGS)
