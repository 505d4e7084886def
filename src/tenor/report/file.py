"""Reading the columns of a report from a table, and no others."""

from pathlib import Path

from tenor.report.findings import Columns
from tenor.score_blocks import joined_text
from tenor.score_file import text_columns
from tenor.tables.cells import as_strings
from tenor.tables.columns import ROLES, find_role, listed
from tenor.tables.reading import open_table
from tenor.tables.source import Reading, ReadOptions
from tenor.text.batches import text_list


def read_columns(
    path: Path | None, options: ReadOptions, chosen: dict[str, str | None], reading: Reading
) -> tuple[Columns, dict[str, str | None]]:
    """The cells, and the name of each role's column. `chosen` may name one, or say "none"."""
    with open_table(path, options, reading) as source:
        names, texts = source.schema.names, text_columns(source, options)
        used: dict[str, str | None] = {"text": ", ".join(names[place] for place in texts)}
        places = {}
        for role in ROLES:
            found = [place for place in find_role(names, role, chosen[role]) if place not in texts]
            if len(found) == 1:
                places[role] = found[0]
            elif found:
                reading.notes.append(
                    f"{listed(names[place] for place in found)} could each "
                    f"be the {role} column. Choose with --{role}."
                )
            used[role] = names[places[role]] if role in places else None
        reading.notes.append(
            "Used "
            + ", ".join(f"{listed([name])} for the {role}" for role, name in used.items() if name)
            + "."
        )
        cells: dict[str, list[str]] = {role: [] for role in ("text", *places)}
        for block in source.blocks:
            cells["text"] += text_list(joined_text(block, texts))
            for role, place in places.items():
                cells[role] += text_list(as_strings(block[place]))
    return Columns(cells["text"], cells.get("date"), cells.get("group"), cells.get("stars")), used
