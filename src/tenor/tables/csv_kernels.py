"""The two things that Arrow's CSV code lacks: checking quotes, and quoting only where needed."""

from tenor.jit import Array, inlined, kernel
from tenor.simd import WINDOW, between, copy_bytes, lowest_bit

_QUOTE, _NEWLINE, _RETURN, _TAB, _SEMICOLON = b'"\n\r\t;'


@inlined
def _ends_cell(byte: int, delimiter: int) -> bool:
    return byte == delimiter or byte == _NEWLINE or byte == _RETURN


@kernel
def sound_rows(data: Array, size: int, delimiter: int) -> int:
    """Where the last whole row ends, or 0 if a quoted cell ends before its delimiter.

    Arrow reads on past such a cell and loses rows without a word. `data` needs WINDOW spare bytes.
    """
    end, quoted, escaped = 0, False, -1
    for window in range(0, size, WINDOW):
        quotes = between(data, window, _QUOTE, _QUOTE)
        marks = quotes | between(data, window, _NEWLINE, _NEWLINE) | between(data, window, _RETURN, _RETURN)
        while marks != 0:
            at = window + lowest_bit(marks)
            marks &= marks - 1
            if at >= size or at == escaped:
                continue
            if data[at] != _QUOTE:
                end = end if quoted else at + 1
            elif not quoted:
                quoted = at == 0 or _ends_cell(data[at - 1], delimiter)
            elif data[at + 1] == _QUOTE:
                escaped = at + 1
            elif at + 1 == size or _ends_cell(data[at + 1], delimiter):
                quoted = False
            else:
                return 0
    return end


@kernel
def join_rows(data: Array, offsets: Array, columns: int, delimiter: int, out: Array) -> int:
    """Write cells, given column after column, as rows. Returns the size.

    `data` needs WINDOW spare bytes, and `out` room for every byte twice and three more a cell.
    """
    rows, size = (len(offsets) - 1) // columns, 0
    for row in range(rows):
        for column in range(columns):
            start, end = offsets[column * rows + row], offsets[column * rows + row + 1]
            quoted = False
            for window in range(start, end, WINDOW):
                # Any usual separator is quoted, in case a spreadsheet splits on another than ours.
                marks = between(data, window, _TAB, _RETURN) | between(data, window, _QUOTE, _QUOTE)
                marks |= between(data, window, delimiter, delimiter) | between(
                    data, window, _SEMICOLON, _SEMICOLON
                )
                if lowest_bit(marks) < min(end - window, WINDOW):
                    quoted = True
                    break
            out[size] = _QUOTE
            size += quoted
            for window in range(start, end if quoted else start, WINDOW):
                quotes = between(data, window, _QUOTE, _QUOTE)
                while quotes != 0 and window + lowest_bit(quotes) < end:
                    at = window + lowest_bit(quotes)
                    quotes &= quotes - 1
                    copy_bytes(out, size, data, start, at + 1 - start)
                    size, start = size + at + 1 - start, at  # the quote is copied again
            copy_bytes(out, size, data, start, end - start)
            size += end - start
            out[size] = _QUOTE
            size += quoted
            out[size] = delimiter if column + 1 < columns else _NEWLINE
            size += 1
    return size
