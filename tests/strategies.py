from hypothesis import strategies as st

_WORDS = """good bad not but although I a it's don't Dr etc www com out of sooo see ee br amp 1 2 5 10 10/10
    internationalisation sixteen-lettered abcdefgh abcdefghijklmno <br /> <b> &amp; &#39; :) :// â€™"""
PIECES = [*_WORDS.split(), *".,!?'\"()-/:;<>@#&[]`_=*$\n\t’éßЖ好。😀\u200d\u0301★", *" " * 30]
messy_texts = st.lists(st.sampled_from(PIECES), max_size=120).map("".join)
