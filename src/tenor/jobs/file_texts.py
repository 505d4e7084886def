"""The reviews in a file: which fields hold them, and their texts."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from tenor.errors import TableError
from tenor.jobs.score_batch import join_texts
from tenor.model.model import load
from tenor.tables.columns import FieldFinder
from tenor.tables.fields import Field
from tenor.tables.stream import ColumnBatch, ReadOptions

# A spreadsheet's error values, which it also saves to CSV: in English, German, French and Spanish.
_ERROR_VALUE = (
    r"^#(?:N/A|NV|N/D|GETTING_DATA|(?:NAME|NOM|¿NOMBRE)\?|¡?(?:DIV/0|VALUE|WERT|VALEUR|VALOR|REF|BEZUG|NUM|ZAHL"
    r"|NOMBRE|NULL|NULO?|SPILL|CALC|DATA|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|PYTHON|ERROR)!)$"
)
# On training splits, the model finds opinions in 93% or more of whole reviews and 66% or more of their
# sentences. In model-written addresses, job titles, searches and delivery notes it finds 2% to 37%.
# Tweets, at 38%, cannot be told from those, so under an unusual name they are asked about.
_MIN_OPINIONS, _MIN_COMPLAINTS = 0.5, 0.1


def _are_opinions(texts: list[str], must_complain: bool) -> bool:
    """Text in a language that the model does not know gets the benefit of the doubt."""
    sentiments: list[str | None] = load().score(texts, "fast", threads=1)["sentiment"].to_pylist()
    if must_complain and sentiments.count("negative") < _MIN_COMPLAINTS * len(texts):
        return False
    return len(texts) - sentiments.count("neutral") >= _MIN_OPINIONS * len(texts)


def find_text(finder: FieldFinder, options: ReadOptions, others: Sequence[Field] = ()) -> list[Field]:
    """The fields that hold the text, which are not among the `others`."""
    stage_fields = [field for field in finder.fields if field.name == "sentiment_stage"]
    if stage_fields and (unscored := finder.files_without(stage_fields)):
        scored = next(name for name in finder.table.files if name not in unscored)
        raise TableError(
            f"{scored} was written by tenor and {unscored[0]} was not, so reviews may count twice. "
            "Move it away, or name the files to read."
        )
    return finder.text(options.text, _are_opinions, others)


def _without_errors(texts: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(texts, "#")).as_py():
        return texts
    return pc.if_else(pc.match_substring_regex(texts, _ERROR_VALUE), pa.nulls(len(texts), texts.type), texts)


def texts_of(batch: ColumnBatch, fields: Sequence[Field]) -> pa.Array:
    return join_texts([_without_errors(field.texts(batch)) for field in fields])
