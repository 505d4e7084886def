"""The two things that Arrow's CSV code lacks: checking quotes, and quoting only where needed.

Arrow's writer quotes every string, even in TSV, which breaks `cut` and `awk`. Those that do not are slower
than `join_rows`: Polars by 1.8 times, Arrow's string functions by 5 and Python's csv module by 25.
"""

from tenor._jit.decorators import inlined, kernel
from tenor._jit.simd import WINDOW, between, copy_bytes, lowest_bit, shift_right
from tenor._utils.arrays import Array

_QUOTE, _APOSTROPHE, _NEWLINE, _RETURN, _TAB, _SEMICOLON = b"\"'\n\r\t;"
_SHORT = 32


@inlined
def _ends_cell(byte: int, delimiter: int) -> bool:
    return byte == delimiter or byte == _NEWLINE or byte == _RETURN


@inlined
def _find(data: Array, at: int, byte: int) -> int:
    return between(data, at, byte, byte)  # type: ignore[no-any-return]


@kernel
def sound_rows(data: Array, size: int, delimiter: int) -> int:
    """Where the last whole row ends, or -1 if a quoted cell ends before its delimiter.

    Arrow reads on past such a cell and loses rows without a word. `data` must hold WINDOW bytes or more.
    """
    end, quoted, escaped = 0, False, -1
    for window in range(0, size, WINDOW):
        at = min(window, len(data) - WINDOW)
        marks = shift_right(
            _find(data, at, _QUOTE) | _find(data, at, _NEWLINE) | _find(data, at, _RETURN), window - at
        )
        while marks != 0:
            at = window + lowest_bit(marks)
            marks &= marks - 1
            if at == escaped:
                continue
            if data[at] != _QUOTE:
                end = end if quoted else at + 1
            elif not quoted:
                quoted = at == 0 or _ends_cell(data[at - 1], delimiter)
            elif at + 1 == size or _ends_cell(data[at + 1], delimiter):
                quoted = False
            elif data[at + 1] == _QUOTE:
                escaped = at + 1
            else:
                return -1
    return end


@kernel
def join_rows(data: Array, offsets: Array, guarded: Array, columns: int, delimiter: int, out: Array) -> int:
    """Write cells, given column after column, as rows, with an apostrophe before the guarded.

    Returns the size. `data` needs WINDOW spare bytes, and `out` room for every byte twice
    and four more a cell.
    """
    rows, size = len(guarded) // columns, 0
    for row in range(rows):
        for column in range(columns):
            cell = column * rows + row
            start, end, quoted = offsets[cell], offsets[cell + 1], False
            window = start
            while window < end and not quoted:
                # Any usual separator is quoted, in case a spreadsheet splits on another than ours.
                marks = between(data, window, _TAB, _RETURN) | _find(data, window, _QUOTE)
                marks |= _find(data, window, delimiter) | _find(data, window, _SEMICOLON)
                quoted, window = lowest_bit(marks) < min(end - window, WINDOW), window + WINDOW
            out[size] = _QUOTE
            size += quoted
            out[size] = _APOSTROPHE
            size += guarded[cell]
            window -= WINDOW
            while quoted and window < end:
                quotes = _find(data, window, _QUOTE)
                while quotes != 0 and window + lowest_bit(quotes) < end:
                    at = window + lowest_bit(quotes)
                    quotes &= quotes - 1
                    copy_bytes(out, size, data, start, at + 1 - start)
                    size, start = size + at + 1 - start, at  # the quote is copied again
                window += WINDOW
            if end - start <= _SHORT:  # a copy of fixed size is one instruction
                copy_bytes(out, size, data, start, _SHORT)
            else:
                copy_bytes(out, size, data, start, end - start)
            size += end - start
            out[size] = _QUOTE
            size += quoted
            out[size] = delimiter if column + 1 < columns else _NEWLINE
            size += 1
    return size
