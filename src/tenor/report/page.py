"""A report, and the files that it is saved as."""

import base64
import hashlib
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa

from tenor._utils.atomic import write_whole
from tenor.cascade.cascade import Mode
from tenor.evaluation.labels import Scale
from tenor.evaluation.metrics import Metrics
from tenor.model.model import Model, as_model
from tenor.report.browser import browsable
from tenor.report.charts import time_chart
from tenor.report.dates import DateOrder
from tenor.report.findings import SECTIONS, Columns, Findings, find
from tenor.report.groups import MAX_GROUPS, MIN_REVIEWS
from tenor.text.batches import encode, text_list
from tenor.version import __version__

_FOLDER = Path(__file__).parent
_THEME_SCHEMA = pa.schema(
    {
        **dict.fromkeys(["section", "theme", "words", "often_with"], pa.string()),
        "reviews": pa.int64(),
        **dict.fromkeys(["share", "share_low", "share_high"], pa.float64()),
        "trend": pa.string(),
        **{
            f"quote_{number}{part}": kind
            for number in "123"
            for part, kind in (("", pa.string()), ("_row", pa.int64()))
        },
    }
)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"


class Report:
    """`figures` holds every number on the page, as plain data."""

    def __init__(self, findings: Findings, title: str, columns: dict[str, Any]) -> None:
        self.findings = findings
        self.figures: Metrics = {"title": title, "columns": columns} | findings.figures

    def _trends(self) -> dict[int, str]:
        changes = self.figures["over_time"]["changes"] if self.figures["over_time"] else []
        return {change["id"]: change["direction"] for change in changes if "id" in change}

    def themes(self) -> pa.Table:
        """One row for each theme in each section of the page."""
        rows, trends = [], self._trends()
        for section in SECTIONS:
            for entry in self.figures[section]:
                value, low, high = entry["share"].values()
                row = entry | {name: ", ".join(entry[name]) for name in ("words", "often_with")}
                row |= {
                    "section": section,
                    "share": value,
                    "share_low": low,
                    "share_high": high,
                    "trend": trends.get(entry["id"]),
                }
                for number, quote in enumerate(entry["quotes"], 1):
                    row |= {f"quote_{number}": quote["text"], f"quote_{number}_row": quote["row"]}
                rows.append(row)
        return pa.Table.from_pylist(rows, _THEME_SCHEMA)

    def html(self) -> str:
        pages = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_FOLDER),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters |= {"percent": _percent, "number": "{:,}".format}
        pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
        script = (_FOLDER / "page.js").read_text("utf-8")
        return pages.get_template("page.html").render(
            **self.figures,
            trends=self._trends(),
            chart=partial(time_chart, self.figures["over_time"]),
            browsable=browsable(self.findings),
            min_reviews=MIN_REVIEWS,
            max_groups=MAX_GROUPS,
            style=(_FOLDER / "page.css").read_text("utf-8"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            version=__version__,
        )

    def save(self, path: str | PathLike[str]) -> None:
        write_whole(Path(path), encode(self.html()))


def make_report(
    texts: Any,
    *,
    dates: Any = None,
    groups: Any = None,
    stars: Any = None,
    title: str = "Reviews",
    model: Model | None = None,
    mode: Mode = "auto",
    date_order: DateOrder | None = None,
    scale: Scale | None = None,
    threads: int | None = None,
) -> Report:
    """What the reviews complain of and praise. Each column is a list, or a pandas, Polars or Arrow column."""
    columns = Columns(
        text_list(texts), *(None if cells is None else text_list(cells) for cells in (dates, groups, stars))
    )
    findings = find(columns, as_model(model), mode, threads, date_order, scale, for_command_line=False)
    return Report(findings, str(title), {})
