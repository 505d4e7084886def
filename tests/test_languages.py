"""Cue words as data, in any script and of several tokens."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tenor
from tenor.model.model import cascade_of
from tenor.text import kinds
from tenor.text.build import build_scanner, english_scanner
from tenor.text.clauses import CONTRASTING_SENTENCE, NEW_SENTENCE, SAME_SENTENCE
from tenor.text.corpus import scan_corpus
from tenor.text.languages import language_file
from tests.strategies import messy_texts
from tests.test_released import TEXTS

FILES = {
    "pt": 'negators = ["não", "de jeito nenhum"]\ncontrasts = ["porém", "no entanto"]\n'
    'concessions = ["se bem que"]',
    "es": 'negators = ["sin"]\ncontrasts = ["sin embargo"]\ntitles = ["p. ej"]',
    "zh": 'negators = ["不", "没有", "非"]\ncontrasts = ["但", "但是"]\nset_phrases = ["非常"]',
}


def write_language(folder, code, content):
    (path := folder / f"{code}.toml").write_text(content, "utf-8")
    return path


@pytest.fixture(scope="module")
def scanner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("languages")
    return build_scanner(language_file("en"), *(write_language(folder, *file) for file in FILES.items()))


def read(text, scanner):
    """Its tokens, with those that are negated in brackets, and its clauses' links."""
    corpus = scan_corpus([text], scanner)
    inside = slice(corpus.clause_bounds[0], corpus.clause_bounds[-1])
    spans = zip(corpus.starts[inside], corpus.ends[inside], corpus.negated[inside], strict=True)
    words = [
        ("[{}]" if negated else "{}").format(text.encode()[start:end].decode())
        for start, end, negated in spans
    ]
    return "|".join(words), corpus.links.tolist()


ONE, TWO = [NEW_SENTENCE], [NEW_SENTENCE, SAME_SENTENCE]


@pytest.mark.parametrize(
    ("text", "tokens", "links"),
    [
        ("NÃO gostei, PORÉM chegou", "NÃO|[gostei]|,|PORÉM|chegou", TWO),
        ("na\u0303o gostei", "na\u0303o|[gostei]", ONE),
        ("De jeito nenhum recomendo", "De jeito nenhum|[recomendo]", ONE),
        ("de jeito bom", "de|jeito|bom", ONE),
        ("de jeito", "de|jeito", ONE),
        ("caro, no  entanto bom", "caro|,|no  entanto|bom", TWO),
        ("no\nentanto bom", "no|entanto|bom", ONE * 2),
        ("Se bem que caro, adorei", "Se bem que|caro|,|adorei", [CONTRASTING_SENTENCE, SAME_SENTENCE]),
        ("sin ruido sin embargo caro", "sin|[ruido]|sin embargo|caro", TWO),
        ("cosas p. ej. Tazas", "cosas|p. ej|.|Tazas", ONE),
        ("房间好但是没有窗", "房|间|好|但是|没有|[窗]", TWO),
        ("好但吵", "好|但|吵", TWO),
        ("非常好", "非常|好", ONE),
    ],
)
def test_cues_in_other_languages(scanner, text, tokens, links):
    assert read(text, scanner) == (tokens, links)


def test_a_model_file_keeps_its_cues(scanner, tmp_path):
    tenor.Model(replace(cascade_of(tenor.load()), scanner=scanner), {}).save(tmp_path / "model.tenor")
    assert read("好但是吵", cascade_of(tenor.load(tmp_path / "model.tenor")).scanner) == ("好|但是|吵", TWO)


@pytest.mark.filterwarnings("ignore::tenor.TrainingWarning")
def test_a_model_trained_from_scratch_learns_with_its_base_s_cues(scanner):
    base = tenor.Model(replace(cascade_of(tenor.load()), scanner=scanner), {})
    things = ["quarto", "hotel", "café", "serviço", "preço", "lugar", "jantar", "banho"]
    # "bom" is four words after the negator, so no trigram can hold both.
    texts = [f"{start} é um {thing} bom" for thing in things for start in ("isto", "não")]
    model = tenor.train(texts * 5, [5, 1] * 40, base=base, from_scratch=True)
    assert model.analyze("de jeito nenhum é um hotel bom").score < 0 < model.analyze("é um hotel bom").score


@given(
    st.lists(messy_texts | st.sampled_from(["但", "是", " sin ", " embargo", " de jeito ", "nenhum"])).map(
        "".join
    )
)
def test_joined_tokens_stay_in_order(scanner, text):
    corpus = scan_corpus([text], scanner)
    inside = slice(corpus.clause_bounds[0], corpus.clause_bounds[-1])
    assert (corpus.starts[inside][1:] >= corpus.ends[inside][:-1]).all()
    assert (corpus.kinds[inside] != kinds.BREAK).all()


def test_the_english_file_reads_as_the_bundled_model_does():
    built, bundled = (
        scan_corpus(TEXTS, own) for own in (english_scanner(), cascade_of(tenor.load()).scanner)
    )
    assert all((left == right).all() for left, right in zip(built, bundled, strict=True))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('negation = ["nicht"]', "negation"),
        ('negators = ["..."]', "from 1 to 8 tokens"),
        ('negators = ["aber"]\ncontrasts = ["Aber"]', "both a negator and a contrast"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        build_scanner(write_language(tmp_path, "de", content))
