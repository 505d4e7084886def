"""Replies that were paid for, kept by a hash of the model and the text. It holds no text."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from tenor.errors import TenorError
from tenor.second_stage.replies import Reply
from tenor.text.batches import encode

FILE_NAME = "second-stage-1.sqlite"


def default_folder() -> Path:
    return platformdirs.user_cache_path("tenor")


class Cache:
    """Without a folder it lasts as long as this object. Threads and processes may share one."""

    def __init__(self, folder: Path | None, identity: str) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._prefix = hashlib.sha256(encode(identity)).digest()
        with self._guarded():
            if folder:
                folder.mkdir(0o700, parents=True, exist_ok=True)
            # SQLite takes "" for a private file, which keeps a server's memory flat.
            path = folder / FILE_NAME if folder else ""
            self._database = sqlite3.connect(path, timeout=60, check_same_thread=False)
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply TEXT NOT NULL) WITHOUT ROWID"
            )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (OSError, sqlite3.Error, json.JSONDecodeError) as error:
            message = f"Cannot use the cache {FILE_NAME} in {self._folder}: {error}. Choose another folder"
            raise TenorError(
                f"{message} with cache=.", for_command_line=f"{message} with --cache."
            ) from error

    def key(self, text: str) -> bytes:
        return hashlib.sha256(self._prefix + encode(text)).digest()

    def get(self, keys: Iterable[bytes]) -> dict[bytes, Reply]:
        """The replies that it holds, of those asked for."""
        with self._guarded():
            cursors = (self._database.execute("SELECT * FROM replies WHERE key = ?", (key,)) for key in keys)
            return {key: json.loads(reply) for cursor in cursors for key, reply in cursor}

    def put(self, replies: dict[bytes, Reply]) -> None:
        with self._guarded(), self._database:
            rows = [(key, json.dumps(reply)) for key, reply in replies.items()]
            self._database.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?)", rows)

    def __del__(self) -> None:
        if hasattr(self, "_database"):
            self._database.close()
