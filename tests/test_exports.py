"""Model-written files in the shapes of real exports, each of a kind that is easy to misread."""

import json

import pytest

from tests.conftest import ROOT

EXPORTS = ROOT / "tests" / "exports"
SIX = ["positive"] * 3 + ["negative"] * 3
FOUR = ["positive"] * 2 + ["negative"] * 2


@pytest.mark.parametrize(
    ("name", "text", "sentiments"),
    [
        ("nested.jsonl", "review.text", SIX),
        ("envelope.json", "text", SIX),
        ("graphql.json", "text", SIX),
        ("per-product.json", "text", SIX * 2),
        ("address.csv", "Response", ["negative", "positive", "negative"]),
        ("forms-time.csv", "Tell us about your time with us", SIX),
        ("header-lost.csv", "Details", ["negative", "negative", "positive", "negative"]),
        ("survey-header-rows.csv", "Q4", FOUR),
        ("survey-subheader.csv", "Do you have any other comments, questions, or concerns?", SIX),
        ("heading-column.csv", "Review Body", FOUR),
        ("xlsx-styles.xlsx", "review", ["positive", "negative"]),
        ("xlsx-error-cells.xlsx", "review", ["positive", ""]),
        ("sheet.ods", "review", SIX),
        ("sheet.xls", "review", SIX),
        ("one-file.zip", "Review", SIX),
    ],
)
def test_the_right_text_is_scored(cli, name, text, sentiments):
    run = cli("score", EXPORTS / name)
    assert run.column("sentiment") == sentiments
    assert f"Scored the text in {text!r}." in run.err
    assert cli("score", "-", stdin=(EXPORTS / name).read_bytes()).table == run.table
    figures = json.loads(cli("report", EXPORTS / name, "--json").out)
    assert (figures["columns"]["text"], figures["rows"]) == (text, len(sentiments))


@pytest.mark.parametrize(
    ("name", "column", "cells"),
    [
        ("per-product.json", "product", ["Harbor Deluxe Electric Kettle"] * 12),
        ("xlsx-emoji.xlsx", "review", ["It came today 😡", "Love it 😍"]),
        ("xlsx-asian-dates.xlsx", "date", ["2023-03-15", "2023-06-23"]),
        ("xlsx-error-cells.xlsx", "review", ["The kettle boils quickly and looks smart.", "#VALUE!"]),
        ("sheet.ods", "product", ["Kettle"] * 3 + ["Earbuds"] * 3),
        ("sheet.xls", "product", ["Kettle"] * 3 + ["Earbuds"] * 3),
        ("sheet.xls", "date", [f"2026-03-0{day}" for day in range(1, 7)]),
    ],
)
def test_cells(cli, name, column, cells):
    assert cli("score", EXPORTS / name).column(column) == cells


@pytest.mark.parametrize(
    ("name", "private"), [("nested.jsonl", "example.invalid"), ("address.csv", "Example Street")]
)
def test_no_other_field_reaches_the_page(cli, tmp_path, name, private):
    cli("report", EXPORTS / name, "-o", page := tmp_path / "report.html")
    assert "waste of money" in page.read_text("utf-8") and private not in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "said"), [("survey-header-rows.csv", "rows 2 and 3"), ("survey-subheader.csv", "row 2")]
)
def test_the_summary_names_extra_header_rows(cli, name, said):
    assert f"Left out {said}," in cli("score", EXPORTS / name).err


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("seventy-titles.csv", "--header-row 71"),
        ("html-table.xls", "a web page"),
        ("stray-byte.csv", "Line 12 has bytes that are not UTF-8"),
        ("deep.jsonl", "nested too deeply"),
    ],
)
def test_refusals_name_the_cause(cli, name, cause):
    assert cause in cli("score", EXPORTS / name).error
    assert cause in cli("report", EXPORTS / name, "--json").error


def test_the_suggested_options_work(cli):
    assert cli("score", EXPORTS / "seventy-titles.csv", "--header-row", 71).column("id") == ["1", "2"]
    run = cli("score", path := EXPORTS / "stray-byte.csv", "--encoding", "utf-8")
    assert run.column("review") == path.read_text("utf-8", errors="replace").splitlines()[1:]
    assert "Replaced 1 bad byte," in run.err


def test_a_merged_product_names_all_its_rows(cli):
    products = cli("score", EXPORTS / "merged-cells.xlsx").column("product")
    assert sorted(map(products.count, set(products))) == [170, 211, 219]
    groups = json.dumps(json.loads(cli("report", EXPORTS / "merged-cells.xlsx", "--json").out)["groups"])
    assert all(product in groups for product in set(products))


@pytest.mark.parametrize(
    ("name", "date", "group", "stars"),
    [
        ("role-names.csv", "Review Submit Date and Time", "Package Name", "Star Rating"),
        ("twin-dates.jsonl", "unixReviewTime", "asin", "overall"),
    ],
)
def test_roles(cli, name, date, group, stars):
    figures = json.loads(cli("report", EXPORTS / name, "--json").out)
    assert list(figures["columns"].values())[1:] == [date, group, stars]
    assert figures["over_time"] and figures["stars"]


def test_dates_without_a_year_are_unread(cli):
    figures = json.loads(cli("report", EXPORTS / "no-year.csv", "--json").out)
    assert figures["over_time"] is None
    assert "of 39, so there are no trends. They have no clear year." in figures["notes"][-1]
