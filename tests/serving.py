"""The real `tenor serve`, on a free port of this machine."""

import os
import re
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.conftest import TENOR


def request_head(size, more=""):
    head = f"POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n{more}"
    return f"{head}Content-Length: {size}\r\n\r\n".encode()


class Served(httpx.Client):
    def __init__(self, process, log):
        self.process, self._log = process, log
        while not (found := re.search(r"Listening on \S+:(\d+)", self.log)):
            assert process.poll() is None, self.log
            time.sleep(0.02)
        self.port = int(found[1])
        super().__init__(base_url=f"http://127.0.0.1:{self.port}", trust_env=False, timeout=60)

    @property
    def log(self):
        return self._log.read_text("utf-8")

    def score(self, texts, **more):
        reply = self.post("/score", json={"texts": texts, **more})
        assert reply.status_code == 200, reply.text
        return reply.json()["results"]

    def begin(self, size, start=b"", more=""):
        """A connection on which a body of `size` bytes has been announced."""
        line = socket.create_connection(("127.0.0.1", self.port), 60)
        line.sendall(request_head(size, more) + start)
        return line


@contextmanager
def served(*words, folder=None, **environment):
    with tempfile.TemporaryDirectory() as scratch, (log := Path(scratch, "log")).open("wb") as file:
        process = subprocess.Popen(
            [*TENOR, "serve", "--port", "0", *map(str, words)],
            stdout=file,
            stderr=file,
            cwd=folder,
            env=os.environ | {"TENOR_TOKEN": ""} | environment,
        )
        try:
            with Served(process, log) as server:
                yield server
        finally:
            process.kill()
            process.wait()
