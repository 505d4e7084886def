"""CSV and TSV as people really save them."""

import gzip
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import OURS, parse_csv, to_csv

ROWS = [
    ["id", "date", "Review", "stars"],
    ["007", "03/04/2026", "Great café, I don’t regret it", "4,5"],
    ["008", "31-Jul-18", 'Broke at once.\nThe "repair" failed; avoid', "1.0"],
    ["008", "31-Jul-18", "", "NA"],
    ["1e3", "", " null ", "5"],
]
CLEAN = to_csv(ROWS, lineterminator="\n")
LINES = [to_csv([row], lineterminator="\n") for row in ROWS]

FORMS = {
    "clean": CLEAN,
    "crlf": to_csv(ROWS),
    "old mac": "".join(line[:-1] + "\r" for line in LINES),
    "no final line end": CLEAN[:-1],
    "semicolons": to_csv(ROWS, delimiter=";"),
    "tabs": to_csv(ROWS, delimiter="\t"),
    "pipes": to_csv(ROWS, delimiter="|"),
    "all quoted": to_csv(ROWS, quoting=1),
    "backslash escapes": to_csv(ROWS, doublequote=False, escapechar="\\"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": to_csv(ROWS, delimiter="\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Reviews\n\n" + CLEAN,
    "padded title": "Customer reviews,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2026-01-02\nRows,4\n" + CLEAN,
    "separator line": "sep=;\n" + to_csv(ROWS, delimiter=";"),
    "blank rows": "\n"
    + "".join(line + blank for line, blank in zip(LINES, ["\n", ",,,\n", "  \n", "", "\n\n"], strict=True)),
    "trailing separators": LINES[0] + "".join(line[:-1] + ",\n" for line in LINES[1:]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(score, form):
    run = score(FORMS[form])
    assert run.theirs == ROWS
    assert run.column("sentiment")[:3] == ["positive", "negative", ""]
    assert "'Review'" in run.err


@pytest.mark.parametrize("form", ["clean", "semicolons", "utf-16", "gzip", "title"])
@pytest.mark.parametrize("name", ["-", "EXPORT.TXT", "export"])
def test_a_table_is_recognised_without_its_extension(cli, score, form, name):
    content = FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode()
    assert (cli("score", "-", stdin=content) if name == "-" else score(content, name=name)).theirs == ROWS


cells = st.text(st.sampled_from('ab ,;\t"\n\r\\é😀\0\ufeff'), max_size=90)


@settings(max_examples=150)
@given(st.lists(st.tuples(cells, cells), max_size=12), st.sampled_from(",;"), st.sampled_from(["csv", "tsv"]))
def test_any_cells_come_back_unchanged(score, small_batches, pairs, delimiter, output):
    rows = [["id", "text", "other"], *([str(number), *pair] for number, pair in enumerate(pairs))]
    run = score(to_csv(rows, delimiter=delimiter), "--verbatim", "--to", output, "--text", "text")
    assert [row[:3] for row in parse_csv(run.out, "\t" if output == "tsv" else ",")] == rows


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "The café isn’t good"),
        ("cp1252", "The café isn’t good"),
        ("cp1252", "It cost £20"),
        ("mac-roman", "The café isn’t good"),
        ("cp1251", "Очень плохое обслуживание, больше не приду"),
        ("koi8-r", "Очень плохое обслуживание, больше не приду"),
        ("gb18030", "房间很干净，服务也很好，下次还会再来"),
    ],
)
def test_the_first_accent_far_down(score, encoding, text):
    rows = [
        ["id", "text"],
        *[["1", "Plain words and nothing else in this row"]] * 60_000,
        ["2", text],
    ]
    assert score(to_csv(rows).encode(encoding)).theirs == rows


def test_a_wrong_encoding_names_the_line_and_the_option(score):
    error = score(CLEAN.encode("cp1252"), "--encoding", "ascii").error
    assert "Line 2 " in error and "--encoding" in error
    assert "Unknown encoding" in score(CLEAN, "--encoding", "klingon").error


def test_a_cell_larger_than_a_block(score):
    rows = [
        ["id", "text"],
        ["1", 'It is "good",\nreally. ' * 150_000],
        ["2", "bad " * 2_600_000],
        ["3", "Awful"],
    ]
    run = score(to_csv(rows))
    assert run.theirs == rows
    assert run.column("sentiment_note") == ["", "too_long", ""]


def test_short_rows_are_padded(score):
    run = score("id,text,stars\n1,Good\n2,Bad,1\nTotal\n")
    assert "fewer cells than the header: 2." in run.err
    assert run.theirs[1:] == [
        ["1", "Good", ""],
        ["2", "Bad", "1"],
        ["Total", "", ""],
    ]


def test_a_space_after_each_separator(score):
    assert score('id, text\n1, "Good, cheap"\n').theirs == [["id", "text"], ["1", "Good, cheap"]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('1,Good\n2,"Never closed\n3,Bad\n', "line 3 has a quotation mark"),
        ('1,"Never closed\n2,"Bad"\n3,Fine\n', "line 2 has a quotation mark"),
        ('1,"Good\nvalue"\n2,Cheap, nasty\n3,Fine\n', "Line 4 has 3 cells"),
    ],
)
def test_rows_that_cannot_be_told_apart_are_refused(score, rows, message):
    assert message in score("id,text\n" + rows).error


@pytest.mark.parametrize(
    "texts", [['"Great" value', "Bad"], ['"Never closed', "Bad"], ['"Opens here', "Bad", 'screen of 15"']]
)
def test_quotes_in_a_tsv_without_quoting_are_text(score, texts):
    rows = [["id", "text"], *([str(number), text] for number, text in enumerate(texts))]
    assert score("".join("\t".join(row) + "\n" for row in rows), name="a.tsv").theirs == rows


def test_a_single_column_keeps_its_commas_and_its_empty_reviews(score):
    run = score('review\nGood, cheap, quick\n\n"Bad,\nslow"\nFine, I suppose\n\n')
    assert run.theirs == [["review"], ["Good, cheap, quick"], [""], ["Bad,\nslow"], ["Fine, I suppose"]]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("5,I like it a lot\n1,It is no good\n", ["5", "I like it a lot"]),
        ("I like it a lot.\nIt is no good.\n", ["I like it a lot."]),
    ],
)
def test_without_a_header_the_first_row_is_data(score, content, first):
    run = score(content)
    assert run.theirs[1] == first
    assert "no header" in run.err


def test_a_data_cell_that_says_review_is_no_header(score):
    rows = [
        ["kind", "remarks", "n"],
        ["question", "Does it come in blue as well?", "x"],
        ["review", "I like it a lot", "y"],
    ]
    assert score(to_csv(rows)).theirs == rows


def test_the_layout_can_be_given(score):
    run = score("a~b~c\nid~words\n1~Good\n", "--delimiter", "~", "--header-row", "2", "--text", "WORDS")
    assert run.theirs == [["id", "words"], ["1", "Good"]]
    assert score("Good\nBad\n", "--header-row", "0").column("sentiment") == ["positive", "negative"]
    assert "one ASCII character" in score(CLEAN, "--delimiter", "ab").error


def test_files_with_no_rows(score):
    assert score("id,text\n").table == [["id", "text", *OURS]]
    assert "empty" in score("").error
    assert "empty" in score(" \n,,\n", "--delimiter", ",").error


def test_a_cut_off_gzip_is_refused(score):
    assert "damaged" in score(gzip.compress(CLEAN.encode())[:-12], name="a.csv.gz").error


def test_formulas_stay_text(score):
    cells = ["=1+1", "+SUM(A1)", "-2+3+cmd|x", "@user thanks", "\t=1", "- too loud"]
    harmless = ["-5", "+3.5", "-1,5", "-1e-3", "-20%", "-", "a=b", ""]
    content = to_csv([["=id", "text"], *(["1", cell] for cell in cells + harmless)])
    run = score(content)
    assert run.column("text") == ["'" + cell for cell in cells] + harmless
    assert run.table[0][0] == "'=id"
    assert "7 cells" in run.err
    assert score(content, "--verbatim").theirs == parse_csv(content)


@pytest.mark.parametrize("bad", [b"\xe9", b"\x92", b"\xf0\x9f"])
@pytest.mark.parametrize("row", [0, 50])
def test_utf8_with_a_bad_byte_is_never_garbled(score, small_batches, bad, row):
    rows = [b"1,Plain words"] * 20 + ["2,It doesn’t work".encode()] * 40
    rows[row] = b"3,Caf" + bad + b" shut"
    content = b"\n".join([b"id,text", *rows])
    assert re.search(f"Line {row + 2} has bytes .* --encoding utf-8", score(content).error)
    run = score(content, "--encoding", "UTF8")
    assert run.column("text").count("It doesn’t work") == 40 - (row > 20)
    assert run.column("text")[row] == f"Caf{chr(0xFFFD) * len(bad)} shut"
    assert f"Replaced {len(bad)} bad byte" in run.err


def test_an_emoji_cut_in_half_is_not_taken_for_a_code_page(score):
    assert "--encoding utf-8" in score(b"id,text\n1,I love it \xf0\x9f\x98\n").error
    assert "--encoding utf-8" in score("text\nIt doesn’t work\n".encode() + b"So\xa0good\n" * 9).error


@pytest.mark.parametrize("before", [1, 40])
@pytest.mark.parametrize("line_break", ["\n", "\r", "\\\n", "\r\n\r\n"])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id\treview\tstars\temail", "7\t{}\t1\tann@mail.example"),
        ("id,stars,review", "7,1,{}"),
        ("name,review,town", "Ann,{},Leeds"),
    ],
)
def test_a_row_cut_by_an_unquoted_line_break_is_refused(
    score, small_batches, header, row, line_break, before
):
    whole, cut = row.format("It broke at once."), row.format(f"It broke.{line_break}Would not buy again.")
    error = score("\n".join([header, *[whole] * before, cut, whole, whole])).error
    assert f"Line {before + 2 + len(line_break.splitlines())} looks like the rest of the row" in error


def test_a_headerless_tsv_with_most_rows_cut_is_refused(score):
    content = "1\t5\tGood,\\\nand cheap.\t2026-01-02\n" * 9 + "2\t1\tIt is bad.\t2026-01-03\n"
    assert "Line 2 looks like the rest" in score(content, name="a.tsv").error


def test_short_rows_in_a_run_and_a_footer_are_not_halves(score):
    run = score(
        "id,stars,text\n1,5,It is very good.\n2,1\n3,4\n4,1,It broke.\nMade by the shop in May.\n,,\n"
    )
    assert run.column("id") == ["1", "2", "3", "4", "Made by the shop in May."]


def test_a_second_export_with_its_columns_in_another_order_is_refused(score):
    second = to_csv([row[::-1] for row in ROWS])
    assert "another order: 'stars', 'Review', 'date', 'id'" in score(CLEAN + "\ufeff" + second).error
    assert score("kind,review\nreview,Good\nreview,review\n").column("review") == ["Good", "review"]


RECORDS = [("ann@mail.example", 5, "It is very good."), ("bo@mail.example", 1, "It broke at once.")] * 3


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ('"email" "stars" "review"\n', '"1" "{}" {} "{}"'),
        ("      email  stars   review\n", "0 {:>18} {:6} {:>20}"),
        ("stars::review\n", "{1}::{2}"),
        ("", "Ann^{1}^{2}"),
        ("", "- stars: {1}\n  review: {2}"),
        ("", "{} {} {}"),
    ],
)
def test_a_table_in_an_unknown_layout_is_not_read_as_lines(score, header, line):
    content = header + "".join(line.format(*record) + "\n" for record in RECORDS)
    assert "--from lines" in score(content, name="a.txt").error
    assert score(content, "--from", "lines", name="a.txt").column("text")[-1] == content.splitlines()[-1]


@pytest.mark.parametrize("line", ["{1}.  {2}", "Pros: {2}\nCons: {2}", 'So "good" ~ {2}', "Review: {2}"])
def test_lines_with_a_pattern_are_still_reviews(score, line):
    content = "".join(line.format(*record) + "\n" for record in RECORDS)
    assert score(content, name="a.txt").column("text") == content.splitlines()


def test_rare_delimiters_are_read_or_offered(score):
    rows = [["email", "stars", "review"], *([str(cell) for cell in record] for record in RECORDS)]
    assert score(to_csv(rows[1:], delimiter="\x01"), name="000000_0").theirs[1:] == rows[1:]
    assert "--delimiter '~'" in score(content := to_csv(rows, delimiter="~"), name="a.txt").error
    assert score(content, "--delimiter", "~", name="a.txt").theirs == rows


@pytest.mark.parametrize(
    ("top", "row", "ruler", "bottom"),
    [
        ("", "{},{},{}", "--,------,-----", "\r\n(3 rows affected)\r\n"),
        ("", " {} | {} | {}", "----+--------+-------", "(3 rows)\n\n"),
        (
            "+----+--------+---+\n",
            "| {} | {} | {} |",
            "+----+--------+---+",
            "+----+--------+---+\n3 rows in set (0.01 sec)\n",
        ),
        ("", "| {} | {} | {} |", "|---|:---|---:|", ""),
    ],
    ids=["sqlcmd", "psql", "mysql", "Markdown"],
)
def test_a_console_s_rulers_and_count_are_not_rows(score, top, row, ruler, bottom):
    rows = [(1, "I love this phone", 5), (2, "It broke in a day", 1), (3, "Terrible battery life", 2)]
    lines = [row.format("id", "review", "stars"), ruler, *(row.format(*cells) for cells in rows)]
    run = score(top + "\n".join(lines) + "\n" + bottom)
    assert run.column("sentiment") == ["positive", "negative", "negative"]
    assert [name.strip() for name in run.theirs[0] if name] == ["id", "review", "stars"]


def test_a_review_that_starts_with_dashes_is_no_ruler(score):
    review = "-" * 200_000 + " Terrible"
    assert score(f"review,id\n{review},1\n{review},2\n").column("sentiment") == ["negative", "negative"]
