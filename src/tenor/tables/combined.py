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


def combine(sources: Iterable[tuple[str, TableStream]], reading: ReadStatus, stack: ExitStack) -> TableStream:
    """Columns are matched by name, in any case and order. Each source is read before the next opens."""
    spool, names = Spool(stack, [_FILE]), dict[tuple[str, int] | None, str]()
    files, questions, inherited, rows_path = {}, dict[Any, str](), set(), ""
    for file, source in sources:
        seen, keys = Counter[str](), []
        for name in source.schema.names:
            seen[plain := plain_name(name)] += 1
            names.setdefault(key := (plain, seen[plain]), name)
            keys.append(key)
        for block in source.blocks:
            label = strings([file.encode()]).take(number_array(np.zeros(len(block[0]), np.int32)))
            spool.add({_FILE: label} | dict(zip(keys, block, strict=True)), len(block[0]))
            files[file] = keys
        if file not in files:  # the columns of a file without rows add nothing
            continue
        questions |= {keys[index]: question for index, question in source.questions.items()}
        inherited |= {keys[index] for index in source.inherited}
        rows_path = rows_path or source.rows_path
    if not files:
        spool.kinds |= {key: set() for key in names}
    names[_FILE] = without_clash(["file"], names.values())[0]
    combined, indices = (
        spool.source(names.__getitem__, reading),
        {key: at for at, key in enumerate(spool.kinds)},
    )
    combined.questions = {indices[key]: question for key, question in questions.items()}
    combined.inherited, combined.rows_path = {0, *(indices[key] for key in inherited)}, rows_path
    combined.files = {file: {0, *(indices[key] for key in keys)} for file, keys in files.items()}
    return combined
