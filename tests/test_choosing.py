"""Choosing the header, the text and the report's columns, or asking."""

import json
import re
import shlex
from itertools import permutations

import numpy as np
import pytest

from tenor.report.dates import lack_years, read_dates
from tests.conftest import to_csv

REVIEWS = [
    "I love it and would buy again.",
    "Awful service and it broke at once.",
    "The sound is rich and very clear.",
    "Support never answered my emails.",
    "Great value, and it came early.",
    "The lid cracked within a week.",
]
OTHER_PROSE = [f"Thank you for writing to us, and sorry about order {number}." for number in range(6)]
ADDRESSES = [f"{number} invented road north hill" for number in range(6)]
IDS, STARS = list("123456"), list("515151")
DAYS = [f"2026-03-{day}" for day in range(13, 19)]


def table(**columns):
    return named(columns)


def named(columns):
    return to_csv([list(columns), *zip(*columns.values(), strict=True)])


def offered(error):
    return [shlex.split(paste) for paste in re.findall(r"^  (--.*?)   +['\"(i]", error, re.MULTILINE)]


@pytest.mark.parametrize(
    "beside",
    [
        {"Developer Response": OTHER_PROSE},
        {"Owner comment": OTHER_PROSE},
        {"Shipping address": ADDRESSES},
        {"Deliver to": [address.title() for address in ADDRESSES]},
        {"content": ['{"a": "some words in an object"}'] * 6},
        {"message": ["https://shop.example/reviews/1"] * 6},
        {"Antwort des Inhabers": OTHER_PROSE},
        {"sent": ["Mon Apr 06 22:19:45 PDT 2009"] * 6},
        {"feedback": list("010101")},
        {"Where did you hear of us?": ["From a good friend", "In a shop window"] * 3},
    ],
    ids=lambda beside: next(iter(beside)),
)
@pytest.mark.parametrize("name", ["Review", "Details", "What did you think of it?"])
def test_other_columns_are_passed_over(score, name, beside):
    assert f"Scored the text in {name!r}." in score(named({"id": IDS, **beside, name: REVIEWS})).err


@pytest.mark.parametrize(
    "columns",
    [
        {"where": ADDRESSES},
        {
            "What did you like?": [
                ", ".join(ticks) for ticks in permutations(["Great prices", "Kind staff", "Good food"])
            ]
        },
        {"Comments": [f"Gate code is {number}, ring twice" for number in IDS], "Response": REVIEWS},
        {"How did you find us?": OTHER_PROSE, "Why?": ["Bad", "Great", "Poor", "Awful", "Lovely", "Slow"]},
        {"Body": ["Saloon", "Estate car"] * 3},
        {"Comments": OTHER_PROSE, "Pros": REVIEWS},
        {"Q5": [review[:9] for review in REVIEWS], "Reply": OTHER_PROSE, "Blurb": REVIEWS},
        {"Shipping address": ADDRESSES},
        {"description": REVIEWS[::2] * 2},
        {"How did you hear about us?": ["From a good friend"] * 6},
        {"What did you like?": REVIEWS, "Any other comments?": OTHER_PROSE},
        {"What did you like?": REVIEWS, "Comments": OTHER_PROSE},
        {"Feedback": ["Very good", "Not good"] * 3, "Details": REVIEWS},
        {"review": [""] * 6, "Response": OTHER_PROSE},
        {"Negative_Review": OTHER_PROSE, "Positive_Review": REVIEWS},
        {"Comment": [REVIEWS[1], *[""] * 5], "Thoughts": REVIEWS},
        {"Review": [REVIEWS[1], *[""] * 5], "Details": REVIEWS},
        {"feedback": OTHER_PROSE, "Likes": REVIEWS},
        {"body": REVIEWS[::-1], "Reason for score": REVIEWS},
        {
            "Message": [f"Thanks for order {number}! We would love your feedback." for number in IDS],
            "Story": REVIEWS,
        },
        {
            "Extra": [
                "Do not leave outside",
                "Bell does not work, knock",
                *(f"Gate code is {number}" for number in IDS[2:]),
            ]
        },
        {"-why it's so": REVIEWS, "": OTHER_PROSE},
    ],
    ids=lambda columns: "+".join(columns),
)
def test_an_unclear_text_is_asked_for_with_options_that_work(score, columns):
    content = named({"id": IDS, **columns})
    error = score(content).error
    assert all(repr(cells[0]) in error for cells in columns.values() if cells[0])
    assert len(options := offered(error)) == len(columns)
    assert len({score(content, *option).err.split("\n")[0] for option in options}) == len(columns)
    assert all(score(content, *option).error is None for option in options)


def test_columns_of_one_name_are_chosen_by_number(score):
    content = to_csv([["Why?", "id", "Why?"], *zip(OTHER_PROSE, IDS, REVIEWS, strict=True)])
    assert "column_1 or column_3" in score(content, "--text", "Why?").error
    assert score(content, "--text", "column_3").column("sentiment")[:2] == ["positive", "negative"]


def test_few_answers_far_apart_are_found(score):
    answers = [REVIEWS[1] if row % 500 == 7 else "" for row in range(3000)]
    assert score(table(id=range(3000), Q2=answers)).column("sentiment").count("negative") == 6


def test_a_spreadsheet_s_error_has_no_answer(score):
    run = score(table(id=IDS[:4], review=["#NAME?", "#N/A", "#WERT!", "#awful service"]))
    assert run.column("sentiment_note") == ["empty"] * 3 + [""]


TICKETS = [["Date", "Type", "Details"], *zip(DAYS, ["Bug", "Feedback", "Review"] * 2, REVIEWS, strict=True)]


@pytest.mark.parametrize(
    "above",
    [
        [],
        [["Customer reviews"]],
        [["Reviews"], []],
        [["Exported", "2026-01-02", "by Ops"], []],
        [["Title"]] * 50,
    ],
    ids=["nothing", "title", "title and gap", "details", "many titles"],
)
def test_the_header_is_found_under_titles(score, above):
    assert score(to_csv(above + TICKETS)).theirs == [list(row) for row in TICKETS]


@pytest.mark.parametrize(
    "rows",
    [
        [
            ["Type", "Details", ""],
            ["Bug", REVIEWS[1], ""],
            ["Feedback", "Great", "call back"],
            ["Bug", REVIEWS[3], ""],
        ],
        [["Team", "I feel valued at work.", "Comments"], *(["Ops", "Agree", review] for review in REVIEWS)],
        [["Remark", "2023", "2024"], *([review, "1", "12"] for review in REVIEWS)],
        [["Asiakas", "Palaute"], *([f"Ann{number}", review] for number, review in enumerate(REVIEWS))],
        [["Respondent ID", "Comment"], ["", "Response was slow"], *map(list, zip(IDS, REVIEWS, strict=True))],
        [
            ["id", "kind", "Details"],
            ["1", "Bug", REVIEWS[1]],
            ["N/A", "Comment", "Fine"],
            *[["2", "Bug", REVIEWS[3]]] * 4,
        ],
    ],
)
def test_a_row_of_data_never_replaces_the_header(score, rows):
    assert score(to_csv(rows)).theirs == rows


@pytest.mark.parametrize(
    "first", [["Ann", REVIEWS[0]], ["ann@mail.example", "Great"], ["Would buy it again today"]]
)
def test_a_first_row_of_data_is_kept(score, first):
    rows = [first, *(["Bob", review][-len(first) :] for review in REVIEWS)]
    assert score(to_csv(rows), "--text", f"column_{len(first)}").theirs[1:] == rows


@pytest.mark.parametrize("first", [["Excellent"], ["Ann", "Great product"], ["Why does it crash?"]])
def test_a_first_row_that_could_be_either_is_asked_about(score, first):
    error = score(to_csv([first, *(["Bob", review][-len(first) :] for review in REVIEWS)])).error
    assert offered(error) == [["--header-row", "1"], ["--header-row", "0"]]


ANSWERS = list(zip(DAYS, IDS, REVIEWS, strict=True))


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ([["StartDate", "Progress", "Q1"], ["Start Date", "Progress", "Comments"]], None),
        ([["When", "NPS", "NPS_why"], ["When?", "Would you recommend us?", "Why?"]], None),
        ([["Respondent ID", "Collector ID", "Comments"], ["", "", "Avoin vastaus"]], None),
        ([["day", "nps", "comment"], ["Submitted", "Likelihood to recommend", "Your reason"]], None),
        ([["V1", "V2", "Q1"], ["StartDate", "Finished", "How was your stay?"]], None),
        ([["When", "Respondent", "Your thoughts"], ["", "", "Open-Ended Response"]], None),
        (
            [["When", "Rate us", ""], ["", "Response", "Other (please specify)"]],
            ["When", "Rate us", "Rate us - Other (please specify)"],
        ),
    ],
)
def test_a_survey_s_second_header_is_left_out(score, top, names):
    run = score(to_csv(top + ANSWERS))
    assert run.theirs == [names or top[0], *map(list, ANSWERS)]
    assert "Left out row 2, an extra header row." in run.err


def test_details_as_wide_as_a_table_of_text(score):
    content = table(Name=["Bob"] * 6, Remarks=REVIEWS)
    assert score("Report,Q1 feedback\nExported by,Ann Lee\n\n" + content).column("Remarks") == REVIEWS
    assert ["--header-row", "2"] in offered(score("Report,Q1 feedback\n" + content).error)


def test_a_short_header_over_a_question_s_parts(score):
    top = [["Respondent ID", "Rate us", "", "", "", ""], ["", "Food", "Drink", "Staff", "Price", "Why"]]
    run = score(to_csv(top + [[number, 1, 2, 3, 4, review] for number, review in enumerate(REVIEWS)]))
    assert run.theirs[0][:3] == ["Respondent ID", "Rate us - Food", "Rate us - Drink"]


@pytest.mark.parametrize("titles", [70, 1200])
def test_a_header_far_down_is_suggested(score, titles):
    content = "".join(f"Export note {number}\n" for number in range(titles)) + table(
        id=range(3000), stars=STARS * 500, review=REVIEWS * 500
    )
    assert ["--header-row", str(titles + 1)] in offered(score(content).error)


@pytest.mark.parametrize(
    "start",
    ['<h2 class="a">Reviews</h2>\n<table>\n<tr>', "Reviews\n<table border=1><tr>", "<reviews>\n<review>"],
)
def test_markup_is_refused(score, start):
    assert "a web page or an XML document" in score(start + "\nGood\n" * 3, name="a.xls").error
    assert score("<p><b>Good</b></p>\n<3 love it\n", name="a.txt").column("sentiment") == ["positive"] * 2


def test_a_survey_s_questions_are_shown_and_can_be_named(score):
    top = [["StartDate", "Q1", "Q2"], ["Start Date", "What went well?", "What did not?"]]
    content = to_csv(top + list(zip(DAYS, OTHER_PROSE, REVIEWS, strict=True)))
    assert "What did not? → I love it" in score(content).error
    assert "Scored the text in 'Q2'" in score(content, "--text", "what did not?").err


def test_a_table_of_text_alone_on_standard_input(cli):
    content = named({"Team": ["Ops", "Sales"] * 3, "What did you think of it?": REVIEWS})
    assert cli("score", stdin=content.encode()).column("What did you think of it?") == REVIEWS
    assert cli("score", stdin=b"Good, cheap\nBad, slow\n").column("text") == ["Good, cheap", "Bad, slow"]


def test_exports_joined_end_to_end(score):
    run = score(table(id=IDS, review=REVIEWS).encode("utf-8-sig") * 2)
    assert run.column("review") == REVIEWS * 2 and "1 repeat of the header" in run.err


@pytest.fixture
def report(cli, tmp_path):
    def run(columns, *words):
        (path := tmp_path / "a.csv").write_text(named({"review": REVIEWS, **columns}), "utf-8")
        done = cli("report", path, "--json", *words)
        return json.loads(done.out)["columns"], done.err

    return run


LATER = ["2026-12-30 10:00:00"] * 6


@pytest.mark.parametrize(
    ("columns", "date"),
    [
        ({"timestamp": LATER, "review_date": DAYS}, "review_date"),
        ({"scraped_at": LATER, "date": DAYS, "time": ["10:00"] * 6}, "date"),
        ({"date": DAYS, "created_at": [f"{day}T23:00:00Z" for day in DAYS]}, "date"),
        ({"publishAt": ["3 weeks ago"] * 6, "publishedAtDate": DAYS}, "publishedAtDate"),
        ({"updated_at": LATER, "Review Created (UTC)": DAYS}, "Review Created (UTC)"),
        ({"date": DAYS, "created_at": LATER}, None),
        ({"created_at": LATER, "feedback_submitted_at": DAYS}, None),
        ({"feedback_submitted_at": DAYS}, "feedback_submitted_at"),
        ({"Reply date": DAYS}, None),
    ],
)
def test_the_review_s_own_date_is_used(report, columns, date):
    used, said = report(columns)
    assert used["date"] == date and ("--date" in said) == (date is None)


def test_missing_roles_are_said_aloud(report):
    assert re.search("Found no date column.*\nFound no stars column", report({"id": IDS})[1])
    assert "Found no" not in report({"id": IDS}, "--date", "none", "--stars", "none")[1]
    used, said = report({"Reviewer_Score": STARS, "Average_Score": IDS})
    assert used["stars"] == "Reviewer_Score" and "stars column" not in said
    assert report({"rating": IDS, "review_rating": STARS})[0]["stars"] == "review_rating"
    assert report({"_score": STARS})[0]["stars"] is None
    assert report({"starRating": ["FIVE", "ONE"] * 3})[1].count("stars") == 1


@pytest.mark.parametrize(
    "cell",
    ["January 01 at 3 PM", "Jan 5, 10pm", "5 May at 10", "5. Mai, 15 Uhr", "5 May 10.30", "01/05 11 AM"],
)
def test_an_hour_is_no_year(cell):
    assert np.isnat(read_dates([cell], None)).all() and lack_years([cell])


@pytest.mark.parametrize("cell", ["May 5, 2023 at 3 PM", "5 May 23, 11 pm", "5-May-23", "5 de mayo de 23"])
def test_a_year_beside_an_hour_is_read(cell):
    assert str(read_dates([cell], None)[0]) == "2023-05-05"


@pytest.mark.parametrize("beside", [{"Deliver to": ADDRESSES}, {"Response": OTHER_PROSE}])
def test_few_reviews_beside_fuller_text_of_another_kind_are_chosen(score, beside):
    run = score(named({"id": IDS, "Review": [*REVIEWS[:2], *[""] * 4], **beside}))
    assert "Scored the text in 'Review'." in run.err


def test_very_few_comments_in_a_long_file_do_not_hide_the_reviews(score):
    comments = [REVIEWS[row % 6] if row % 29 == 1 else "" for row in range(6000)]
    error = score(table(id=range(6000), Comments=comments, Thoughts=REVIEWS * 1000)).error
    assert offered(error) == [["--text", "Comments"], ["--text", "Thoughts"]]


@pytest.mark.parametrize(
    ("columns", "stars"),
    [
        ({"hotel": ["Ritz", "Savoy"] * 6, "rating": [4.5, 3.9] * 6}, None),
        ({"rating": [4.3] * 12}, None),
        ({"hotel": ["Ritz", "Savoy"] * 6, "rating": [4.5, 3.9] * 6, "user_score": STARS * 2}, "user_score"),
        ({"hotel": ["Ritz", "Savoy"] * 6, "rating": [4.5, 1.5, 3] * 4}, "rating"),
        ({"hotel": list("abcdefghijkl"), "rating": [4.5, 1.5] * 6}, "rating"),
        ({"score": [1, 2, 0, -3, 1, 5, 3, 1, 14, 27, 160, 2300]}, None),
        ({"score": [90, 20, 85, 40, 100, 65] * 2}, "score"),
        ({"subreddit": ["tea"] * 12, "score": STARS * 2}, None),
    ],
)
def test_averages_and_votes_are_not_stars(report, cli, tmp_path, columns, stars):
    columns = {"review": REVIEWS * 2} | columns
    assert report(columns)[0]["stars"] == report(columns, "--group", "none")[0]["stars"] == stars
    assert report(columns, "--stars", name := list(columns)[-1])[0]["stars"] == name
    if stars is None:
        assert "Which column holds the labels?" in cli("evaluate", tmp_path / "a.csv").error
