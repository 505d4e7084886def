import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tenor
from tenor._jit.decorators import kernel
from tenor._jit.references import by_reference
from tenor.text import kinds
from tenor.text.build import english_scanner
from tenor.text.clauses import CONTRASTING_SENTENCE, NEW_SENTENCE, SAME_SENTENCE
from tenor.text.corpus import scan_corpus
from tenor.text.hashing import ascii_hash
from tenor.text.scanner import new_scan, scan_text
from tests.strategies import messy_texts


def scan(text):
    corpus = scan_corpus([text], english_scanner())
    return corpus, slice(corpus.clause_bounds[0], corpus.clause_bounds[-1])


def tokens(text):
    corpus, inside = scan(text)
    return [
        text.encode()[start:end].decode()
        for start, end in zip(corpus.starts[inside], corpus.ends[inside], strict=True)
    ]


def hashes(text):
    corpus, inside = scan(text)
    return corpus.hashes[inside].tolist()


def sentences(text):
    corpus, _ = scan(text)
    bounds = corpus.clause_bounds[np.append(corpus.links != SAME_SENTENCE, True)]
    spans = zip(corpus.starts[bounds[:-1]], corpus.ends[bounds[1:] - 1], strict=True)
    return [text.encode()[start:end].decode() for start, end in spans]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("GREAT Value", "great value"),
        ("ОТЛИЧНО Καλός ΚΑΛΌΣ", "отлично καλός καλός"),
        ("STRASSE İyi", "straße iyi"),
        ("ＧＯＯＤ 𝐛𝐚𝐝 ﬁne", "good bad fine"),
        (unicodedata.normalize("NFD", "café tiếng 한국어 が"), "café tiếng 한국어 が"),
        ("don't don’t don`t don´t don&#39;t don&rsquo;t don&amp;#x27;t donâ€™t", "dont " * 8),
        ("shouldn't've characteristic's", "shouldntve characteristics"),
        ("cafÃ© ðŸ˜Š", "café 😊"),
        ("sooooo goooood, reallyyyy baaad, I looooove it", "so good, really bad, I love it"),
        ("👍🏽 ❤️ 😡😡😡", "👍 ❤ 😡"),
        ("ok :) :-))) :( <3 -_-", "ok 🙂 🙂 🙁 ❤ 😕"),
        ("2/10, 1 out of 5, 20/100, ★☆☆☆☆, 2,0 / 10", "2/10, 2/10, 2/10, 2/10, 2/10"),
        ("5/5 11/10 ⭐⭐⭐⭐⭐ -5/10", "10/10 10/10 10/10 -0/10"),
        ('<b>very</b> <a href="x.html">good</a> [i]buy[/i]', "very good buy"),
        ("fish &amp; chips &quot;ok&quot;", 'fish & chips "ok"'),
        ("see https://a.example/terrible?x=1 now", "see www.b.example/wonderful now"),
        ("#NeverAgain", "# never again"),
        ("un\u00adbelievable\u00a0value", "unbelievable value"),
        ("wow!!!!!! what?!?! hmm…", "wow!! what?? hmm..."),
    ],
)
def test_spellings_that_mean_the_same_get_the_same_hashes(written, plain):
    assert hashes(written) == hashes(plain)


def test_different_words_get_different_hashes():
    words = "good god too to loose lose of off schön schon internationalisation internationalisations AAA a"
    assert len(set(hashes(words))) == len(words.split())


def test_hashes_are_frozen():
    assert hashes("Good") == [ascii_hash("good")] == [2465824676178810833]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("很好吃 good", ["很", "好", "吃", "good"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("$1,299.50 at 10:30", ["$", "1,299.50", "at", "10:30"]),
        ("on 2/10/2024", ["on", "2", "/", "10", "/", "2024"]),
        ("open 24/7", ["open", "24", "/", "7"]),
        ("mail jo.doe@shop.example, or @help.", ["mail", "jo.doe@shop.example", ",", "or", "@help", "."]),
        ("(at shop.com/a-b).", ["(", "at", "shop.com/a-b", ")", "."]),
        ("Pros:Design", ["Pros", ":", "Design"]),
        ("costs <a dollar and > nothing", ["costs", "<", "a", "dollar", "and", ">", "nothing"]),
        ("the dogs' bowls", ["the", "dogs", "'", "bowls"]),
        ("AT&T", ["AT", "&", "T"]),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected


@pytest.mark.parametrize(
    "expected",
    [
        ["Great. ", "Bad! ", "Why? ", "So"],
        ["Great food.", "Terrible service.", "it was cold!", "Never again"],
        ["Dr. Lee and Mr. J. K. Park came at 5 p.m. on time. ", "Good."],
        ["Made in the U.S.A. ", "It shows."],
        ["Pens, pads, etc. were missing, e.g. Bic pens. ", "Cups etc. ", "They were fine."],
        ["It costs 4.99 on shop.com now. ", "See www.shop.example/a.b. ", "Fine."],
        ["Line one\n", "line two\r\n\r\n", "line three<br /><br />", "four</p>", "five"],
        ["Well... it works... ", "Mostly."],
        ['"Wow!" he said. ', 'She said "no." ', "(So it goes.) ", "End"],
        ["Love it! 😍 ", "Shipping was slow."],
        ["1. Cheap\n", "2. Loud"],
        ["房间很好。", "服务差！", "不来了"],
        ["Title\n-----\n", "Body"],
    ],
)
def test_sentences(expected):
    trimmed = [part.split("<")[0].split("\n")[0].strip() for part in expected]
    assert sentences("".join(expected)) == trimmed


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("Not cheap but good. But loud.", [NEW_SENTENCE, SAME_SENTENCE, CONTRASTING_SENTENCE]),
        ("Although it is slow, I love it.", [CONTRASTING_SENTENCE, SAME_SENTENCE]),
        ("It is slow, though.", [NEW_SENTENCE]),
    ],
)
def test_clauses_split_at_words_of_contrast(text, links):
    assert scan(text)[0].links.tolist() == links


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("it isnt very good, sadly", ["very", "good"]),
        ("not cheap but sturdy", ["cheap"]),
        ("not without charm", ["without"]),
        ("never a b c d e f g h", list("abcdef")),
        ("no\nproblem", []),
    ],
)
def test_negation_scope(text, negated):
    corpus, inside = scan(text)
    assert [word for word, flag in zip(tokens(text), corpus.negated[inside], strict=True) if flag] == negated


@kernel
def _scan_one(data, scanner, buffers, use_ascii_path):
    return scan_text(data, scanner, buffers, use_ascii_path)


@settings(max_examples=1500)
@given(messy_texts)
def test_the_ascii_path_agrees_with_the_general_one(text):
    data, found = np.frombuffer(text.encode(), np.uint8), []
    for use_ascii_path in (True, False):
        buffers = new_scan(len(data))
        count = _scan_one(data, by_reference(english_scanner()), by_reference(buffers), use_ascii_path)
        inside = slice(buffers.clauses.firsts[0], buffers.clauses.ends[count - 1]) if count else slice(0)
        found.append(
            [part[inside].tolist() for part in buffers.tokens[:5]]
            + [part[:count].tolist() for part in buffers.clauses]
        )
    assert found[0] == found[1]


@settings(max_examples=300)
@given(messy_texts)
def test_tokens_are_in_order_and_hold_no_line_break(text):
    corpus, inside = scan(text)
    edges = np.column_stack([corpus.starts[inside], corpus.ends[inside]]).ravel()
    assert (np.diff(edges) >= 0).all()
    assert (corpus.kinds[inside] != kinds.BREAK).all()
    assert not any("\n" in sentence for sentence in sentences(text))


@settings(max_examples=300)
@given(messy_texts | st.text(st.characters(exclude_categories=[])))
def test_offsets_count_characters_of_the_original(text):
    text = "This is a very good thing and I like it. " * 4 + text + " It is the best of all."
    review = tenor.analyze(text)
    assert all(
        sentence.text and text[sentence.start : sentence.end] == sentence.text
        for sentence in review.sentences
    )
    assert review.note or review.sentences[-1].end == len(text)
