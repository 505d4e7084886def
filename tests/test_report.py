"""The report's figures."""

import datetime
import json
import random

import numpy as np
import pytest
from babel.dates import format_date
from scipy.stats import fisher_exact

import tenor
from tenor.evaluation.significance import fisher, holm
from tenor.report.dates import AmbiguousDatesError, read_dates
from tests.conftest import parse_csv, to_csv

# Model-written.
PRAISE = [
    "I love the comfortable straps.",
    "The fabric is lovely and soft.",
    "Great pockets, highly recommended.",
    "Excellent, I am very happy.",
]
COMPLAINTS = {
    "battery life": [
        "The battery life is terrible.",
        "Battery life is really poor.",
        "Awful battery life, sadly.",
    ],
    "zipper": ["The zipper broke, which is awful.", "Sadly the zippers are useless.", "The zip is terrible."],
}
LEAK = ["It leaks badly.", "The awful thing leaked everywhere.", "Leaking ruined it, terrible."]


def shop(count=600, seed=0):
    """Rows of text, date, product and stars. The Bag has bad zippers, and leaks begin in the last month."""
    draw, rows = random.Random(seed), []
    for row in range(count):
        day, product = (
            datetime.date(2025, 1, 1) + datetime.timedelta(draw.randrange(365)),
            draw.choice(["Bag", "Lamp", "Tent"]),
        )
        happy, parts = draw.random() < 0.6, []
        parts += draw.sample(PRAISE, 3) if happy else ["Terrible product, I hate it."]
        parts += [draw.choice(COMPLAINTS["battery life"])] * (draw.random() < 0.4)
        parts += [draw.choice(COMPLAINTS["zipper"])] * (product == "Bag" and draw.random() < 0.6)
        parts += [draw.choice(LEAK)] * (day.month == 12 and draw.random() < 0.5)
        rows.append(
            [
                " ".join([*parts, f"It is number {row}."]),
                str(day),
                "Rare" if row < 5 else product,
                5 if happy else 1,
            ]
        )
    return rows


def report_of(rows, **options):
    texts, dates, groups, stars = zip(*rows, strict=True)
    return tenor.make_report(texts, dates=dates, groups=groups, stars=stars, **options)


@pytest.fixture(scope="module")
def figures():
    return report_of(shop()).figures


def test_themes_are_named_merged_ranked_and_quoted(figures):
    rows, (battery, zipper, leak) = shop(), figures["complaints"]
    assert (battery["theme"], leak["theme"][:4]) == ("battery life", "leak")
    assert zipper["theme"].startswith("zip")
    for entry, sentences in zip((battery, zipper), COMPLAINTS.values(), strict=True):
        assert entry["reviews"] == sum(any(text in row[0] for text in sentences) for row in rows)
        assert entry["share"]["low"] < entry["reviews"] / 600 < entry["share"]["high"]
        assert sorted(quote["text"] for quote in entry["quotes"]) == sorted(sentences)
        assert all(quote["text"] in rows[quote["row"] - 1][0] for quote in entry["quotes"])
    assert {"straps", "fabric", "pockets"} <= {
        word for entry in figures["praise"] for name in entry["words"] for word in name.split()
    }


def test_hidden_complaints_are_in_positive_reviews(figures):
    texts, hidden = [row[0] for row in shop()], figures["hidden_complaints"][0]
    positive = [
        text
        for text, own in zip(texts, tenor.score(texts)["sentiment"].to_pylist(), strict=True)
        if own == "positive"
    ]
    assert hidden["reviews"] == sum("battery life" in text.lower() for text in positive) > 50
    assert all(texts[quote["row"] - 1] in positive for quote in hidden["quotes"])


def test_only_the_real_change_is_flagged(figures):
    (change,) = figures["over_time"]["changes"]
    assert (change["theme"][:4], change["direction"], change["from"]) == ("leak", "rising", "2025-12")
    assert sum(figures["over_time"]["reviews"]) == 600


def test_groups(figures):
    groups = {group["name"]: group for group in figures["groups"]["compared"]}
    assert (set(groups), figures["groups"]["other_groups"]) == ({"Bag", "Lamp", "Tent"}, 1)
    assert groups["Bag"]["sets_it_apart"][0]["theme"].startswith("zip")
    assert groups["Lamp"]["sets_it_apart"] == []


def test_stars_that_conflict():
    rows = [*shop(60), ["Awful, useless junk. I hate it.", "2025-01-01", "Bag", 5]]
    stars = report_of(rows).figures["stars"]
    assert (stars["conflicts"][0]["row"], stars["conflicts"][0]["stars"]) == (61, "5")
    assert 0.8 < stars["agreement"]["value"] < 1


def test_repeats_count_as_rows_and_make_no_trend():
    rows = shop(200) + [["The battery life is terrible.", "2025-11-05", "Lamp", 1]] * 200
    figures = report_of(rows).figures
    assert figures["repeated"]["value"] == 199 / 400
    assert figures["complaints"][0]["reviews"] > 250
    assert len({quote["text"] for quote in figures["complaints"][0]["quotes"]}) == 3
    assert "battery life" not in [change["theme"] for change in figures["over_time"]["changes"]]


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        ([], "no reviews"),
        (["", None], "No review could be judged"),
        (["Great"], "every share is rough"),
        ([f"I love the straps, number {n}" for n in range(150)], "No complaint theme"),
        (
            ["Das Zimmer war leider sehr schmutzig und laut"] * 9 + ["Good"],
            "language that the model does not know",
        ),
    ],
)
def test_thin_files_say_what_is_missing(texts, said):
    report = tenor.make_report(
        texts, dates=["2025-01-01"] * len(texts), groups=["a"] * len(texts), stars=[5] * len(texts)
    )
    assert said in report.html()
    assert set(report.themes()["section"].to_pylist()) <= {"praise"}


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d", "%Y-%m-%dT23:59:01+02:00", "%Y/%m/%d 01:02", "%d/%m/%Y", "%m/%d/%y 4:05 PM", "%d.%m.%Y",
        "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y 10:00:00 GMT", "Reviewed in Canada on %B %d, %Y",
        "%Y%m%d", "%m %d, %Y", "%d.%m.%Y 10:00 Uhr", "Posted on %d/%m/%Y", "%a %d/%m/%Y - 14h05", "%d %m %Y",
        "14:05 %d/%m/%Y", "%d.%m.%Y kl. 14.05", "%Y年%m月%d日", "%a %b %d 10:00:00 +0000 %Y", "%B %dth, %Y",
        "%d%b%Y:10:00:00", "%Y%m%dT100000Z", "%Y%m%d100000", "%Y/%m/%d 1:02:03 PM GMT+1", "%d %b %Y 10.30",
        "%d %b %y 10.11.12", "%b %d, %Y, 4:05\u202fPM", "%Y %B %d", "10:05 %d.%m.%Y",
        "%d-%b-%y 10.05.00.000000 AM", "%d-%b-%y 10.05.00.000000000 PM +01:00", "%d.%m.%y 10.05.00,123 UTC",
    ],
)  # fmt: skip
def test_date_spellings(spelling):
    days = [datetime.date(2024, 2, 3), datetime.date(2024, 12, 25)]
    others = ["", "3 weeks ago", "1 year 11 months ago", "n/a", "2024 Q3", "Mar-24", "5 Smarch 2024"]
    found = read_dates([day.strftime(spelling) for day in days] + others, None)
    assert found.tolist() == days + [None] * len(others)


@pytest.mark.parametrize("language", ["de", "fr", "es", "pt", "nl", "da", "fi", "pl", "cs", "hr", "hu", "ru"])
@pytest.mark.parametrize("length", ["medium", "long", "full"])
def test_months_in_other_languages(language, length):
    days = [datetime.date(2024, month, 2 * month) for month in range(1, 13)]
    assert read_dates([format_date(day, length, language) for day in days], None).tolist() == days


def test_a_short_year_that_comes_first_is_not_read_as_a_day():
    cells = ["24/02/03", "24/02/13", "24/12/25"]
    with pytest.raises(AmbiguousDatesError, match="date_order='dmy' or 'ymd'") as raised:
        read_dates(cells, None)
    assert "--date-order dmy or ymd" in raised.value.for_command_line
    assert str(read_dates(cells, "ymd")[-1]) == "2024-12-25"


def test_a_full_stop_outside_the_date_says_nothing_of_its_order():
    with pytest.raises(AmbiguousDatesError):
        read_dates(["Tue. 01/02/2024", "Mon. 03/04/2024"], None)


def test_unread_dates_are_counted():
    report = tenor.make_report(["Good"] * 4, dates=["2024-01", "", "soon", "02/2024"])
    assert "could not be read: 1, from row 3." in report.figures["notes"][-1]


def test_dates_as_numbers():
    cells = ["45325", "45325,75", "1706961600", "1706961600000", "1706961600000000", "/Date(1706961600000)/"]
    assert set(read_dates(cells, None).tolist()) == {datetime.date(2024, 2, 3)}


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024", "01/02/2024"]])
def test_ambiguous_dates_name_the_option(cli, cells):
    with pytest.raises(AmbiguousDatesError, match="date_order="):
        read_dates(cells, None)
    assert "date_order=" in tenor.make_report(["Good"] * len(cells), dates=cells).html()
    content = to_csv([["text", "date"], *(["Good", cell] for cell in cells)])
    assert "--date-order dmy or mdy" in cli("report", "-", "--json", stdin=content.encode()).err
    assert [str(read_dates(["01/02/2024"], order)[0]) for order in ("dmy", "mdy")] == [
        "2024-02-01",
        "2024-01-02",
    ]


def test_exact_tests_and_holm():
    expected = 2 * fisher_exact([[9, 21], [10, 190]], "greater").pvalue
    assert fisher(np.array([9, 2]), 30, 10, 200) == pytest.approx([expected, 1])
    assert holm(np.array([[0.03, 0.012], [0.04, 0.016]])).tolist() == [[False, True], [False, True]]


def test_the_command_gives_the_same_numbers_and_leaks_no_other_column(cli, figures, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header = ["Review", "Review Date", "Product name", "Rating", "User name", "Reviewer location"]
    (tmp_path / "in.csv").write_text(
        to_csv([header, *([*row, "Secret Name", "Secret Street"] for row in shop())])
    )
    run = cli("report", "in.csv", "-o", "report.html", "--themes", "themes.csv", "--json")
    assert "'Review Date' for the date, 'Product name' for the group, 'Rating' for the stars" in run.err
    assert json.loads(run.out) | {"title": "Reviews", "columns": {}} == figures
    page, themes = (
        (tmp_path / "report.html").read_text("utf-8"),
        parse_csv((tmp_path / "themes.csv").read_text("utf-8")),
    )
    assert "Secret" not in page + run.out
    assert themes[1][:2] + themes[1][4:5] == [
        "complaints",
        "battery life",
        str(figures["complaints"][0]["reviews"]),
    ]
    assert f"<b>{themes[1][4]}</b> reviews" in page
    assert json.loads(cli("report", "in.csv", "--json", "--group", "none").out)["groups"] is None
    assert "Choose one with --date" in cli("report", "in.csv", "--json", "--date", "when").error
    assert "-o report.html" in cli("report", "in.csv").error


def test_rival_columns_are_not_guessed(cli, tmp_path):
    (tmp_path / "in.csv").write_text("text,product,brand\nGood,a,b\n")
    run = cli("report", tmp_path / "in.csv", "--json")
    assert "'product', 'brand' could each be the group column" in run.err
    assert json.loads(run.out)["groups"] is None


def test_a_database_s_mark_of_a_missing_date_is_no_date():
    cells = ["0001-01-01T00:00:00", "1/1/0001 12:00:00 AM", "01-JAN-0001", "0000-00-00", "2001-01-01"]
    assert read_dates(cells, None).tolist() == [None] * 4 + [datetime.date(2001, 1, 1)]


def test_an_unclear_scale_names_the_keyword_or_the_option(cli):
    assert "scale=(0, 10)" in tenor.make_report(["Good", "Bad"], stars=[3, 2]).figures["notes"][-1]
    assert "--scale 0..10" in cli("report", "-", "--json", stdin=b"text,stars\nGood,3\nBad,2\n").err


def test_unreadable_stars_and_dates_stay_out_of_the_page():
    page = tenor.make_report(
        ["Good", "Bad"] * 10 + ["Fine"],
        stars=[5, 1] * 10 + ["secret@mail.example"],
        dates=["2026-03-01"] * 20 + ["1 Secret Street"],
    ).html()
    assert "secret" not in page.lower() and page.count('"stars":"5"') == 10
