"""The careful stage's kernels against the PyTorch network that the recipe trains."""

import random
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import tenor
from recipes.batching import EXTRA_INPUTS, embed, lay_out
from recipes.careful_data import Dataset
from tenor._jit.decorators import kernel
from tenor._jit.matvec import ONE
from tenor._jit.references import by_reference
from tenor.model.model import cascade_of
from tenor.stages.careful.bilstm import HIDDEN, WINDOW_TOKENS, padded_units
from tenor.stages.careful.network import encode_clauses
from tenor.stages.careful.vocabulary import fill_table, token_ids_of
from tenor.stages.careful.weights import EMBEDDING_ONE, NetworkConfig
from tenor.text.corpus import scan_corpus
from tenor.training.careful.backward import backpropagate
from tenor.training.careful.finetune import new_step
from tests.test_released import TEXTS
from tests.toy_reviews import toy_reviews

torch = pytest.importorskip("torch", reason="needs the extra 'transformers'")

from recipes.autograd import ClausePooling, ReviewLogits  # noqa: E402
from recipes.network import Network  # noqa: E402
from recipes.train_network import TrainConfig, train  # noqa: E402

BUNDLED = cascade_of(tenor.load())
# The bundled sizes; sizes that fit no vector or block; and layers of more than one block.
CONFIGS = [BUNDLED.careful.config, NetworkConfig(21, 13, 7, 12, 3), NetworkConfig(40, 80, 300, 60, 16)]
each_config = pytest.mark.parametrize("config", CONFIGS, ids=str)
REVIEWS = [text for text in TEXTS[700:1700:20] if tenor.analyze(text).sentiment]
# What the kernel's tanh, which is within 0.002, and its activations in steps of 0.001 leave.
STATE_ERROR, OUTPUT_ERROR = 0.003, 0.003


@cache
def random_network(config):
    """A PyTorch network whose weights fixed point holds exactly, and a cascade with its export."""
    torch.manual_seed(0)
    network, vocabulary = Network(config), BUNDLED.careful.encoder.vocabulary
    for name, weights in network.named_parameters():
        if name.startswith(("lstm", "hidden", "output")):
            weights.data = (2 * weights.data * ONE / 2).round() * 2 / ONE
    vectors = np.random.default_rng(0).normal(
        0, 0.8, (len(BUNDLED.careful.encoder.embeddings), config.embedding_size)
    )
    return network, replace(BUNDLED, careful=network.export(vocabulary, vectors))


def torch_inputs(cascade, text):
    """The text's grid, as the recipe lays it out, and its embeddings."""
    corpus, encoder = scan_corpus([text], cascade.scanner), cascade.careful.encoder
    never = np.zeros(len(corpus.hashes), bool)
    token_ids = token_ids_of(encoder.vocabulary, corpus.hashes)
    grid = lay_out(cascade.careful.config, corpus, token_ids, np.array([0]), never, never, never)
    vectors, no_dropout = (
        encoder.embeddings / np.float32(EMBEDDING_ONE),
        np.ones((1, encoder.embeddings.shape[1])),
    )
    return corpus, grid, torch.from_numpy(embed(vectors, grid.words, no_dropout, np.zeros_like(grid.words)))


def one_passage_states(network, cascade, text):
    corpus, encoder = scan_corpus([text], cascade.scanner), cascade.careful.encoder
    token_ids = token_ids_of(
        encoder.vocabulary, corpus.hashes[corpus.clause_bounds[0] : corpus.clause_bounds[-1]]
    )
    inputs = np.pad(encoder.embeddings[token_ids] / np.float32(EMBEDDING_ONE), ((0, 0), (0, EXTRA_INPUTS)))
    return network.encode(torch.from_numpy(inputs)[:, None]).detach()


def kernel_states(cascade, trace, count):
    config = cascade.careful.config
    states = trace.careful.network.lstm.states[:count].reshape(count, 2, padded_units(config))
    return states[..., : config.lstm_units].reshape(count, -1)


@each_config
def test_token_states(config):
    (network, cascade), text = (
        random_network(config),
        "It is a quixotic palimpsest of xqzzy that we all love 😍",
    )
    expected = one_passage_states(network, cascade, text).numpy()
    assert expected.std() > 30 * STATE_ERROR
    assert kernel_states(cascade, cascade.trace(text, "careful"), len(expected)) == pytest.approx(
        expected, abs=STATE_ERROR
    )


@each_config
def test_clause_outputs(config):
    network, cascade = random_network(config)
    for text in REVIEWS:
        _, grid, inputs = torch_inputs(cascade, text)
        expected = network.clause_head(network.encode(inputs), grid).detach().numpy()
        found = cascade.trace(text, "careful").careful.outputs[: len(expected)]
        assert found == pytest.approx(expected, abs=OUTPUT_ERROR)


def test_a_passage_of_several_windows():
    network, cascade = random_network(CONFIGS[1])
    words = random.Random(0).choices(
        ["the", "room", "was", "clean", "and", "very", "loud"], k=2 * WINDOW_TOKENS + 50
    )
    words[WINDOW_TOKENS - 3] = "but"  # a short way into the second clause, it crosses into another window
    states, trace = (
        one_passage_states(network, cascade, " ".join(words)),
        cascade.trace(" ".join(words), "careful"),
    )
    assert kernel_states(cascade, trace, 50) == pytest.approx(states[-50:].numpy(), abs=STATE_ERROR)
    clauses = states.tensor_split([WINDOW_TOKENS - 3])
    pooled = torch.stack([torch.cat([own.amax(0), own.mean(0)]) for own in clauses])
    expected = network.output(network.hidden(pooled).relu()).detach().numpy()
    assert trace.careful.outputs[:2] == pytest.approx(expected, abs=OUTPUT_ERROR)


@kernel
def _forward_and_backward(step, links):
    encode_clauses(step.network, step.token_ids, step.bounds, links, len(links), step.buffers, step.outputs)
    backpropagate(step.backward, step.bounds, links, len(links), step.buffers)


@each_config
@pytest.mark.parametrize("text", REVIEWS[:30:6], ids=lambda text: text[:20])
def test_the_gradient_in_the_embeddings(config, text):
    network, cascade = random_network(config)
    corpus, grid, inputs = torch_inputs(cascade, text)
    is_token, bounds = grid.words >= 0, np.append(0, grid.sizes.cumsum())
    d_outputs = np.random.default_rng(0).normal(size=(len(grid.sizes), 6)).astype(np.float32)
    step = new_step(cascade.careful, bounds[-1])
    step.inputs[:, : config.embedding_size] = cascade.careful.encoder.embeddings[grid.words[is_token]]
    step.bounds[: len(bounds)], step.backward.d_outputs[: len(d_outputs)] = bounds, d_outputs
    _forward_and_backward(by_reference(step), corpus.links)

    # Rounding can tip a maximum or a ReLU, so PyTorch is made to take the branches that the kernel took.
    taped = step.buffers.lstm.tape[..., HIDDEN * padded_units(config) :][..., : config.lstm_units]
    states = network.encode(inputs.requires_grad_())[is_token.ravel()]
    for clause, (start, stop) in enumerate(pairwise(bounds)):
        largest = states[start + taped[start:stop].argmax(axis=0).ravel(), range(states.shape[1])]
        is_active = torch.from_numpy(step.buffers.clause.tape[clause, : config.hidden_units] > 0)
        hidden = network.hidden(torch.cat([largest, states[start:stop].mean(0)])) * is_active
        network.output(hidden).backward(torch.from_numpy(d_outputs[clause]), retain_graph=True)
    expected = inputs.grad.transpose(0, 1).numpy()[is_token, : config.embedding_size]
    error = step.backward.d_embeddings[:, : config.embedding_size] - expected
    assert np.linalg.norm(error) < 0.002 * np.linalg.norm(expected)


def test_pooling_is_pytorch_s_maximum_and_mean():
    torch.manual_seed(0)
    states, d_pooled = (torch.rand(9, 26) * 2 - 1).requires_grad_(), torch.randn(2, 2, 26)
    found = ClausePooling.apply(states, np.array([0, 4]), np.array([3, 5]))
    expected = torch.stack([torch.stack([own.amax(0), own.mean(0)]) for own in (states[:3], states[4:])])
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(pooled, states, d_pooled) for pooled in (found, expected))
    )


@pytest.mark.filterwarnings("ignore:Input #")  # that they are float32
def test_the_review_logits_gradients_by_finite_differences():
    torch.manual_seed(0)
    inputs = [(0.4 * torch.randn(shape)).requires_grad_() for shape in ((6, 6), (2, 3, 4, 3), (2,))]
    layout = np.array([0, 1, 6]), np.array([0, 0, 2, 1, 0, 2], np.uint8)
    assert torch.autograd.gradcheck(ReviewLogits.apply, (*inputs, *layout), eps=1e-2, atol=2e-4, rtol=1e-3)


@pytest.mark.filterwarnings("ignore::tenor.TrainingWarning")
def test_a_network_of_other_sizes_is_trained_saved_and_fine_tuned(tmp_path):
    (texts, labels), (new_texts, new_labels), config = toy_reviews(400), toy_reviews(100, 1), CONFIGS[1]
    corpus, vocabulary = scan_corpus(texts, BUNDLED.scanner), np.zeros(1024, np.int64)
    hashes = np.unique(corpus.hashes)
    fill_table(vocabulary, hashes, 1 + np.arange(len(hashes)))
    vectors = (
        np.random.default_rng(0).normal(0, 0.4, (1 + len(hashes), config.embedding_size)).astype(np.float32)
    )
    unknown = np.full((len(corpus.links), 3), np.nan, np.float32)
    dataset = Dataset(texts, corpus, unknown, np.float32(labels), np.zeros(400, np.float32), np.ones(400), 0)
    stage = train(
        dataset, vocabulary, vectors, config, TrainConfig(epochs=20, batch_tokens=600, learning_rate=0.02), 0
    )

    tenor.Model(replace(BUNDLED, careful=stage), {}).save(tmp_path / "small.tenor")
    model = tenor.load(tmp_path / "small.tenor")
    assert cascade_of(model).careful.config == config
    assert ((model.score(new_texts, "careful")["sentiment_score"].to_numpy() > 0) == new_labels).mean() > 0.95
    flipped = cascade_of(tenor.train(texts, 1 - labels, base=model)).with_heads(
        **{name: getattr(stage.heads, name) for name in ("stacking_weights", "review_head")}
    )
    scores = tenor.Model(flipped, {}).score(new_texts, "careful")["sentiment_score"].to_numpy()
    assert ((scores < 0) == new_labels).mean() > 0.9
