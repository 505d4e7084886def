"""The transformers that are compared. Their answers are cached, since they take minutes."""

import hashlib
import json

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.common import RECORDS
from benchmarks.peers import Scorer
from recipes.teacher import even_batches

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

    return _cached_outputs("sentence-transformers/all-MiniLM-L6-v2", AutoModel, texts, mean)


def int8_scorer(system: str) -> Scorer:
    """On ONNX Runtime, with one thread: how such a model is served on a CPU."""
    name, signs = TRANSFORMERS[system]
    path = RECORDS / f"{name.replace('/', '--')}.onnx"
    if not path.exists():
        RECORDS.mkdir(parents=True, exist_ok=True)
        model, whole = (
            AutoModelForSequenceClassification.from_pretrained(name, attn_implementation="eager"),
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

    def score(texts: list[str]) -> np.ndarray:
        outputs = np.empty(len(texts))
        for rows, tokens in even_batches(_tokens(tokenizer, texts), 1024):
            outputs[rows] = (
                torch.from_numpy(session.run(None, {"tokens": tokens.numpy()})[0]).softmax(1).numpy() @ signs
            )
        return outputs

    return score
