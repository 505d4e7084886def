"""The tagger's kernels: against NumPy and PyTorch, and the decoder on tags that are given."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tenor._jit.decorators import kernel
from tenor._jit.matmul import MAX_WEIGHT, TILE_TOKENS, ZERO_POINT, Dense, matmul, pack_dense
from tenor._jit.references import by_reference
from tenor.model.bundled import ENGLISH_OPINIONS, english
from tenor.opinions.decoder import MAX_TARGETS, Decoder, Thresholds
from tenor.opinions.network import new_network_buffers, pack_network, run_network
from tenor.opinions.persistence import read_tagger, write_tagger
from tenor.opinions.tagger import Tagger
from tenor.opinions.tags import BEGIN, LINK_VECTORS, NEGATIVE, OTHER, PHRASE, POSITIONS, POSITIVE, TAGS
from tenor.text.spans import to_spans
from tests.conftest import ROOT
from tests.test_opinions import SHOP

WEIGHTS, CARD = read_tagger(ENGLISH_OPINIONS)


@kernel
def _matmul(weights, scales, biases, inputs, tokens, outputs):
    matmul(weights, scales, biases, inputs, tokens, outputs)


def check_matmul(tokens, inputs, outputs):
    random = np.random.default_rng(tokens)
    weights = random.integers(-MAX_WEIGHT, MAX_WEIGHT + 1, (outputs, inputs), np.int8)
    values = random.integers(0, 256, (tokens + TILE_TOKENS, inputs), np.uint8)
    weights[0], weights[1], values[0] = MAX_WEIGHT, -MAX_WEIGHT, 255  # the largest sums
    layer = Dense(
        weights, np.full(outputs, 0.5, np.float32), np.arange(outputs, dtype=np.float32), np.ones(1)
    )
    packed = pack_dense(layer)
    found = np.empty((len(values), len(packed.scales)), np.float32)
    _matmul(*packed[:3], values, tokens, found)
    expected = (values[:tokens].astype(int) - ZERO_POINT) @ weights.T.astype(
        int
    ) * layer.scales + layer.biases
    assert np.array_equal(found[:tokens, :outputs], expected)


@pytest.mark.parametrize("sizes", [(1, 4, 2), (7, 64, 192), (256, 48, 70)])
def test_matmul_is_exact(sizes):
    check_matmul(*sizes)


@pytest.mark.parametrize(
    ("name", "features", "flag"), [("generic", "", ""), ("haswell", "+avxvnni", "avx_vnni")]
)
def test_matmul_is_exact_on_other_processors(name, features, flag, tmp_path):
    if flag and (sys.platform != "linux" or flag not in Path("/proc/cpuinfo").read_text().split()):
        pytest.skip(f"this processor lacks {flag}")
    settings = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    line = [sys.executable, "-c", "from tests.test_tagger import check_matmul; check_matmul(7, 64, 192)"]
    subprocess.run(line, env=os.environ | settings, cwd=ROOT, check=True)


def test_the_file_holds_the_whole_tagger(tmp_path):
    write_tagger(tmp_path / "copy", WEIGHTS, CARD)
    assert (tmp_path / "copy").read_bytes() == ENGLISH_OPINIONS.read_bytes()


@pytest.fixture(scope="module")
def recipe():
    pytest.importorskip("transformers", reason="the extra 'transformers' is not installed")
    from recipes.opinions import annotations, decoding, examples, student, train_student

    return annotations, decoding, examples, student, train_student


@kernel
def _run_network(network, tokens, buffers):
    run_network(network, tokens, buffers)


@pytest.mark.parametrize("sizes", [(64, 32, 64, 4, 16), (64, 32, 32, 1, 32), (128, 64, 80, 2, 16)])
def test_the_network_is_pytorch_s(recipe, sizes):
    import torch

    _, _, examples, student, train_student = recipe
    torch.manual_seed(0)
    vectors = np.random.default_rng(0).normal(size=(len(WEIGHTS.network.embeddings), 8)).astype(np.float32)
    model, texts = (
        student.Student(vectors, student.Sizes(*sizes)),
        list(examples.tokenize(SHOP, WEIGHTS.vocabulary)),
    )
    model.own.weight.data.normal_(0, 0.3)
    model.output.weight.data *= 3
    network = pack_network(model.export(*train_student.features_of(texts)))
    buffers, errors = new_network_buffers(network, 256), []
    for text in texts[:50]:
        _run_network(by_reference(network), text.records, by_reference(buffers))
        with torch.no_grad():
            logits, link_vectors = model(*train_student.features_of([text]))
        outputs = buffers.outputs[: len(text.records)]
        tags = outputs[:, :LINK_VECTORS].reshape(len(outputs), 2, -1)[..., :TAGS]
        assert np.abs(tags - logits.softmax(-1).numpy()).max() < 0.05
        found = outputs[:, LINK_VECTORS : LINK_VECTORS + 2 * sizes[-1]]
        errors.append(np.linalg.norm(found - link_vectors.numpy()) / np.linalg.norm(found))
    assert np.mean(errors) < 0.025  # what rounding to 8 bits leaves


def test_the_recurrence_s_gradient_is_autograd_s(recipe):
    import torch

    torch.manual_seed(0)
    expanded, weights, bounds = (
        torch.randn(9, 96, requires_grad=True),
        torch.randn(9, 32),
        np.array([0, 1, 9]),
    )
    candidates, gates, local = expanded.chunk(3, dim=1)
    states = torch.zeros(9, 32)
    for units, order in ((slice(16), range(1, 9)), (slice(16, 32), range(8, 0, -1))):
        state = torch.zeros(16)
        for token in order:
            states[token, units] = state
            state = state.lerp(candidates[token, units], gates[token, units].clamp(0, 1))
    found, expected = recipe[3].Recurrence.apply(expanded, bounds, 32), (local + states).relu()
    assert torch.allclose(found, expected, atol=1e-5)
    gradients = [torch.autograd.grad((hidden * weights).sum(), expanded)[0] for hidden in (found, expected)]
    leaks = torch.zeros(9, 96, dtype=bool)  # a clipped gate's gradient is not 0, on purpose
    leaks[:, 32:64] = (gates < 0) | (gates > 1)
    assert torch.allclose(gradients[0][~leaks], gradients[1][~leaks], atol=1e-5)
    assert (gradients[0][leaks] * expanded[leaks] >= 0).all()


def decoded(recipe, text, opinions):
    """What the decoder makes of these opinions' tags, with each target on its nearest phrase."""
    annotations, decoding, examples, _, _ = recipe

    def span(words):
        return words and (text.index(words), text.index(words) + len(words))

    labelled = [annotations.Annotation(span(target), span(phrase), own) for target, phrase, own in opinions]
    (example,) = examples.to_examples([annotations.Annotated(text, labelled, "")], WEIGHTS.vocabulary)
    decoder = Decoder(
        Thresholds(*[0.5] * len(Thresholds._fields)), 0.0, -1 - np.arange(POSITIONS, dtype=np.float32)
    )
    (found,) = decoding.opinions_of(
        [(example.tokens, example.tags, np.zeros((len(example.tags), 32)))], decoder
    )
    return [(target and text[slice(*target)], text[slice(*phrase)], own) for target, phrase, own in found]


@pytest.mark.parametrize(
    ("text", "given", "expected"),
    [
        ("Café good, bed too hard", [("Café", "good", POSITIVE), ("bed", "too hard", NEGATIVE)], None),
        ("No soap", [("soap", "No", NEGATIVE)], None),
        ("No soap", [(None, "No", NEGATIVE)], []),
        ("Good cheap", [(None, "Good", POSITIVE), (None, "cheap", POSITIVE)], None),
        ("It broke", [("It", "broke", NEGATIVE)], [(None, "broke", NEGATIVE)]),
        ("My old bed was awful", [("bed", "awful", OTHER)], []),
        ("The bed. Awful", [("bed", "Awful", NEGATIVE)], [(None, "Awful", NEGATIVE)]),
        ("The mp3 died", [("mp", "died", NEGATIVE)], [("mp3", "died", NEGATIVE)]),
        ('So "very bad", yes', [(None, '"very bad",', NEGATIVE)], [(None, "very bad", NEGATIVE)]),
        ("Cost $5 more, up 50%", [(None, "$5 more", NEGATIVE), (None, "up 50%", NEGATIVE)], None),
        ("So" + " " * 400 + "bad", [(None, "So" + " " * 400 + "bad", NEGATIVE)], []),
    ],
)
def test_the_decoder(recipe, text, given, expected):
    assert decoded(recipe, text, given) == (given if expected is None else expected)


def test_a_phrase_judges_only_so_many_targets(recipe):
    given = [(letter * 2, "Good", POSITIVE) for letter in "abcdefghijk"]
    assert decoded(recipe, "Good " + ", ".join(own[0] for own in given), given) == given[:MAX_TARGETS]


def test_a_spliced_sentence_keeps_its_labels(recipe):
    from recipes.opinions.splicing import spliced

    annotations, _, examples, _, _ = recipe
    praise = [
        annotations.Annotation((0, 4), (5, 9), POSITIVE),
        annotations.Annotation((11, 15), (16, 20), POSITIVE),
    ]
    rows = [
        annotations.Annotated("Food good. Room nice.", praise, ""),
        annotations.Annotated("Bed hard.", [annotations.Annotation((0, 3), (4, 8), NEGATIVE)], ""),
    ]
    orders = set()
    for example in spliced(examples.to_examples(rows, WEIGHTS.vocabulary), {POSITIVE: 0, NEGATIVE: 20}, 0):
        assert example.links["target"].tolist() == [[0, 1], [3, 4], [6, 7]]
        orders.add(tuple(example.tags[1::3, PHRASE].argmax(axis=1) - BEGIN))
    assert orders == {(POSITIVE, NEGATIVE, POSITIVE), (POSITIVE, POSITIVE, NEGATIVE)}


def test_a_student_learns_its_examples(recipe):
    annotations, _, examples, student, train_student = recipe
    rows = [
        annotations.Annotated(
            f"The {target} was {phrase}",
            [annotations.Annotation((4, 4 + len(target)), (9 + len(target), 9 + len(target + phrase)), own)],
            "",
        )
        for target in ("room", "food")
        for phrase, own in (("green", NEGATIVE), ("round", POSITIVE))  # no pretrained model would say so
    ]
    taught = examples.to_examples(rows, WEIGHTS.vocabulary)
    model = student.Student(
        np.zeros((len(WEIGHTS.network.embeddings), 4), np.float32), student.Sizes(blocks=1)
    )
    train_student.train(model, taught, train_student.TrainConfig(tokens=10_000, batch_tokens=64), 0)
    weights = WEIGHTS._replace(
        network=model.export(*train_student.features_of([example.tokens for example in taught])),
        decoder=WEIGHTS.decoder._replace(position_bias=model.position_bias.detach().numpy()),
    )
    _, opinions = Tagger(weights, english()[0]).tag(to_spans([row.text for row in rows]))
    found = [(target[:2], phrase[:2], own) for target, phrase, _, own in opinions.tolist()]
    assert found == [row.opinions[0] for row in rows]
