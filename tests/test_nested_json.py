"""JSON as APIs return it: where its rows are, and fields under dotted names."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.conftest import OURS
from tests.test_choosing import DAYS, OTHER_PROSE, REVIEWS, STARS, offered

SENTIMENTS = ["positive", "negative"] * 3
ROWS = [{"text": text, "stars": int(stars)} for text, stars in zip(REVIEWS, STARS, strict=True)]
REPLIES = [{"text": text} for text in OTHER_PROSE]
NESTED = [
    {
        "id": number,
        "review": {**row, "date": day, "author": {"email": "a@mail.example", "created_at": "2001-01-01"}},
        "product": {"name": f"Kettle {number % 2}", "rating": 4.2, "description": OTHER_PROSE[number]},
    }
    for number, (row, day) in enumerate(zip(ROWS, DAYS, strict=True))
]


def lines(values):
    return "\n".join(map(json.dumps, values))


SHAPES = {
    "App Store Connect": {
        "data": [
            {"type": "customerReviews", "attributes": {"title": "My title", "body": text}} for text in REVIEWS
        ],
        "included": [{"attributes": {"responseBody": text}} for text in OTHER_PROSE],
    },
    "feed": {
        "feed": {
            "entry": [{"title": {"label": "A title for it"}, "content": {"label": text}} for text in REVIEWS]
        }
    },
    "edges": {"data": {"product": {"reviews": {"edges": [{"node": row} for row in ROWS], "total": 6}}}},
    "errors beside": {"errors": [{"message": "One field could not be read"}], "result": {"items": ROWS}},
    "a described product": {"description": OTHER_PROSE[0], "questions": REPLIES, "reviews": ROWS},
    "products": [
        {"body": text, "reviews": ROWS[at : at + 3]} for at, text in zip((0, 3), OTHER_PROSE, strict=False)
    ],
    "reviews with comments": [row | {"comments": REPLIES} for row in ROWS],
    "quoted posts": [
        row | {"quoted": REPLIES[0], "entities": {"hashtags": [{"text": "sale"}]}} for row in ROWS
    ],
    "reviews with a shop's replies": [
        {"details": row["text"], "rating": 3, "comments": REPLIES} for row in ROWS
    ],
    "reviews with photos": [{"description": text, "photos": REPLIES} for text in REVIEWS],
    "a sample of others beside": {"data": ROWS, "includes": {"tweets": REPLIES}},
    "nodes": {"data": {"reviews": {"nodes": [{"details": text} for text in REVIEWS]}}},
    "Google Play": {
        "reviews": [{"comments": [{"userComment": row}, {"developerComment": REPLIES[0]}]} for row in ROWS]
    },
    "two copies of the text": [{"text": {"text": text}, "originalText": {"text": text}} for text in REVIEWS],
    "two shapes of the text": [{"review": row if row["stars"] > 1 else row["text"]} for row in ROWS],
    "a pandas Series": pd.Series(REVIEWS).to_json(),
    "fields beside the text": [{"review": row | {"product": "Blue kettle", "user": "ann b"}} for row in ROWS],
    "keyed by id": {"reviews": {f"-Nx{number}": row for number, row in enumerate(ROWS)}},
    "keyed products": {"B01": {"reviews": ROWS[:3]}, "B02": {"reviews": ROWS[3:]}},
    "strings": {"count": 6, "reviews": REVIEWS},
    "pages in an array": [ROWS[:3], ROWS[3:]],
    "a sheet's values": {
        "range": "A1:B7",
        "values": [["text", "stars"], *(list(row.values()) for row in ROWS)],
    },
    "a page on each line": lines({"message": "Fetched it all", "data": ROWS[at : at + 3]} for at in (0, 3)),
    "an array on each line": lines([ROWS[:3], ROWS[3:]]),
    "objects in a row": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    **{
        f"pandas' {orient}": pd.DataFrame(ROWS).to_json(orient=orient)
        for orient in ("split", "records", "index", "columns", "values", "table")
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_reviews_are_found(score, shape):
    content = SHAPES[shape] if isinstance(SHAPES[shape], str) else json.dumps(SHAPES[shape])
    assert score(content, name="a.json").column("sentiment") == SENTIMENTS


def test_json_under_another_name(score):
    assert score(lines(ROWS), name="a.txt").column("sentiment") == SENTIMENTS


def test_unclear_rows_are_asked_for_with_options_that_work(score):
    content = json.dumps({"data": {"Kettle": ROWS[:2], "Bag": ROWS[2:]}})
    error = score(content, name="a.json").error
    found = {path: score(content, "--rows", path, name="a.json") for _, path in offered(error)}
    assert {path: run.column("text") for path, run in found.items()} == {
        "data.*": REVIEWS,
        "data.Kettle": REVIEWS[:2],
        "data.Bag": REVIEWS[2:],
    }
    assert found["data.*"].column("key") == ["Kettle"] * 2 + ["Bag"] * 4
    assert "Found no list at 'rows'" in score(content, "--rows", "rows", name="a.json").error
    assert "--rows is for JSON" in score("text\nGood\n", "--rows", "data").error


@pytest.mark.parametrize(
    "document",
    [
        {"featured_reviews": ROWS[:1], "results": ROWS},
        [{"content": OTHER_PROSE[0], "comments": ROWS}, {"content": OTHER_PROSE[1], "comments": ROWS}],
    ],
)
def test_lists_that_could_each_be_the_reviews(score, document):
    assert "Which list holds the reviews?" in score(json.dumps(document), name="a.json").error


def test_an_api_s_message_is_no_review(score, cli, tmp_path):
    last = json.dumps({"message": "Reviews fetched successfully", "data": {"reviews": []}})
    assert score(last, name="page2.json").theirs == [["text"]]
    first = score(json.dumps({"product": "Kettle", "data": {"reviews": NESTED}}), name="page1.json")
    assert first.column("parent_product") == ["Kettle"] * 6
    assert cli("score", tmp_path, "--rows", "data.reviews").column("sentiment") == SENTIMENTS
    failed = json.dumps({"error": {"code": 403, "message": "You are not allowed to do that"}})
    assert "only the message 'You are not" in score(failed, name="a.json").error


def test_a_review_s_own_list_can_be_chosen(score):
    run = score(json.dumps(SHAPES["reviews with comments"]), "--rows", "comments", name="a.json")
    assert run.column("text") == OTHER_PROSE * 6 and run.column("parent_text")[::6] == REVIEWS


def test_a_product_s_fields_come_along_but_are_not_its_reviews(score, cli, tmp_path):
    products = [
        {
            "product": "Kettle",
            "id": 1,
            "rating": 4.4,
            "date": DAYS[0],
            "reviews": [row | {"id": 7} for row in ROWS],
        },
        {"product": "Bag", "id": 2, "rating": 3.1, "date": DAYS[0], "reviews": []},
    ]
    run = score(json.dumps(products), "--text", "reviews.text", name="a.json")
    assert run.theirs[:2] == [
        ["product", "parent_id", "rating", "date", "text", "stars", "id"],
        ["Kettle", "1", "4.4", DAYS[0], REVIEWS[0], "5", "7"],
    ]
    assert "nothing under 'reviews': 1." in run.err
    used = json.loads(cli("report", tmp_path / "a.json", "--json").out)["columns"]
    assert used == {"text": "text", "date": None, "group": "product", "stars": "stars"}


@pytest.fixture(params=["jsonl", "parquet"])
def nested(request, tmp_path):
    if request.param == "parquet":
        pq.write_table(pa.Table.from_pylist(NESTED), path := tmp_path / "a.parquet")
    else:
        (path := tmp_path / "a.jsonl").write_text(lines(NESTED))
    return path


def test_dotted_names(cli, nested):
    rows = json.loads(cli("score", nested, "--text", "Review.Text", "--to", "json").out)
    assert [{key: row[key] for key in row.keys() - OURS} for row in rows] == NESTED
    assert [row["sentiment"] for row in rows] == SENTIMENTS
    roles = {"text": "review.text", "date": "review.date", "group": "product.name", "stars": "review.stars"}
    options = [word for role, name in roles.items() for word in (f"--{role}", name)]
    figures = json.loads(cli("report", nested, "--json").out)
    assert figures["columns"] == roles and figures == json.loads(
        cli("report", nested, "--json", *options).out
    )
    assert (
        cli("evaluate", nested, "--json").out
        == cli("evaluate", nested, "--json", "--label", "review.stars").out
    )
    assert "the labels in 'review.stars'" in cli("evaluate", nested).err


def test_an_object_is_never_text(cli, nested):
    assert ["--text", "review.text"] in offered(cli("score", nested, "--text", "review").error)
    assert "--group product.name" in cli("report", nested, "--json", "--group", "product").error


def test_sentences_keep_all_but_the_nested_text(cli, nested, tmp_path):
    rest = [{key: value for key, value in row["review"].items() if key != "text"} for row in NESTED]
    assert [
        row["review"] for row in json.loads(cli("score", nested, "--sentences", "--to", "json").out)
    ] == rest
    cli("score", nested, "--sentences", "-o", tmp_path / "out.parquet")
    assert REVIEWS[0] not in str(pq.read_table(tmp_path / "out.parquet")["review"].to_pylist())


def test_lists_and_stray_objects(score):
    stray = lines([*ROWS, {"text": {"by": "a@mail.example", "says": "Great"}}])
    assert score(stray, name="a.jsonl").column("sentiment_note")[-1] == "empty"
    listed = lines({"id": 1, "pros": ["Lovely sound", "Great value"]} for _ in range(2))
    assert "Which column holds the text?" in score(listed, name="a.jsonl").error
    assert score(listed, "--text", "pros", name="a.jsonl").column("sentiment") == ["positive"] * 2


def test_a_nested_field_that_starts_late(score, small_batches):
    content = lines([{"id": 1, "review": {"stars": 5}}] * 50 + [{"id": 2, "review": ROWS[0]}])
    assert score(content, "--text", "review.text", name="a.jsonl").column("sentiment")[-2:] == [
        "",
        "positive",
    ]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_large_array_is_streamed_to_the_same_rows(score, monkeypatch, small_batches, indent):
    rows = [row | {"x": float("nan"), "y": '\\ud83d": NaN, 😀', "z": 4.5} for row in ROWS] * 9
    content = json.dumps([*rows, {"text": "Cut off \ud83d"}], indent=indent)
    whole = score(content, name="a.json").theirs
    monkeypatch.setattr("tenor.tables.json.values.MAX_ROW_BYTES", 1000)
    *streamed, last = score(content, name="a.json").theirs
    assert streamed == whole[:-1] and last[0] == "Cut off \ufffd"
    assert "not valid JSON" in score(content[:-9], name="a.json").error


def test_a_rating_s_remark_competes_with_a_body(score):
    rows = [{"source": {"body": REVIEWS[1]}, "conversation_rating": {"remark": text}} for text in REVIEWS]
    error = score(json.dumps({"conversations": rows}), name="a.json").error
    assert offered(error) == [["--text", "source.body"], ["--text", "conversation_rating.remark"]]


def test_a_form_s_answers_are_fields_of_one_response(score):
    address = {"field": {"id": "home"}, "text": "1 Invented Street, Leeds"}
    answers = [[address, {"field": {"id": "why"}, "text": text}] for text in REVIEWS]
    answers[2].pop(0)  # a question may be skipped
    content = json.dumps({"items": [{"token": 1, "answers": own} for own in answers]})
    option = ["--text", "answers.why.text"]
    assert offered(score(content, name="a.json").error)[0] == option
    rows = json.loads(score(content, *option, "--to", "json", name="a.json").out)
    assert [row["sentiment"] for row in rows] == SENTIMENTS and [row["answers"] for row in rows] == answers
    first = json.loads(score(content, *option, "--sentences", "--to", "json", name="a.json").out)[0]
    assert first["answers"] == [address, {"field": {"id": "why"}}]
    assert len(score(content, "--rows", "items.answers", name="a.json").column("text")) == 11
