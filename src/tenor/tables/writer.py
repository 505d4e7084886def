"""What the writer of every format does."""

from abc import ABC, abstractmethod
from typing import Any

from tenor.tables.stream import ColumnBatch


class Writer(ABC):
    """Any thread may `encode` a batch; one thread must `write` the results, in order."""

    guarded_cells = 0

    @abstractmethod
    def encode(self, batch: ColumnBatch) -> Any: ...

    @abstractmethod
    def write(self, encoded: Any) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Complete the file."""

    def close(self) -> None:  # noqa: B027
        """Let go of what was held, whether or not the file is complete."""
