"""Several tables as one, with a column that names each row's file."""

from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np

from tenor._utils.arrow import number_array, strings
from tenor.tables.names import plain_name, without_clash
from tenor.tables.spool import Spool
from tenor.tables.stream import ReadStatus, TableStream

_FILE = None  # the key of our own column


def combine(tables: Iterable[tuple[str, TableStream]], status: ReadStatus, stack: ExitStack) -> TableStream:
    """Columns are matched by name, in any case and order. Each table is read before the next opens."""
    spool, names = Spool(stack, [_FILE]), dict[tuple[str, int] | None, str]()
    files, questions, inherited, rows_path = {}, dict[Any, str](), set(), ""
    for file, table in tables:
        seen, keys = Counter[str](), []
        for name in table.schema.names:
            seen[plain := plain_name(name)] += 1
            names.setdefault(key := (plain, seen[plain]), name)
            keys.append(key)
        for batch in table.batches:
            label = strings([file.encode()]).take(number_array(np.zeros(len(batch[0]), np.int32)))
            spool.add({_FILE: label} | dict(zip(keys, batch, strict=True)), len(batch[0]))
            files[file] = keys
        if file not in files:  # the columns of a file without rows add nothing
            continue
        questions |= {keys[index]: question for index, question in table.questions.items()}
        inherited |= {keys[index] for index in table.inherited}
        rows_path = rows_path or table.rows_path
    if not files:
        spool.kinds |= {key: set() for key in names}
    names[_FILE] = without_clash(["file"], names.values())[0]
    combined, indices = (
        spool.table(names.__getitem__, status),
        {key: index for index, key in enumerate(spool.kinds)},
    )
    combined.questions = {indices[key]: question for key, question in questions.items()}
    combined.inherited, combined.rows_path = {0, *(indices[key] for key in inherited)}, rows_path
    combined.files = {file: {0, *(indices[key] for key in keys)} for file, keys in files.items()}
    return combined
