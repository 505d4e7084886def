"""`tenor serve` under load, on loopback:  python -m benchmarks.serving

Single reviews are sent by wrk, which must be on the PATH, since a Python client would be the slower side.
"""

import asyncio
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import psutil

import tenor
from benchmarks.common import arguments, duration, export, print_table, seconds

_JSON = {"Content-Type": "application/json"}
_WRK_SCRIPT = """
local requests, turn = {}, 0
function init(files)
  for body in io.lines(files[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request() turn = turn % #requests + 1 return requests[turn] end
function done(all, latency)
  local failed = all.errors.connect + all.errors.read + all.errors.write + all.errors.timeout
  print(string.format("[%f, %d, %d, %d, %d]", all.requests / all.duration * 1e6,
    latency:percentile(50), latency:percentile(99), all.errors.status, failed))
end
"""


@contextmanager
def running_server() -> Iterator[tuple[int, psutil.Process]]:
    line, environment = [sys.executable, "-m", "tenor", "serve", "--port", "0"], {"TENOR_TOKEN": ""}
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            listening = next(line for line in process.stderr if line.startswith("Listening"))
            yield int(re.search(r":(\d+)", listening)[1]), psutil.Process(process.pid)
        finally:
            process.terminate()
            process.communicate()


def _wrk(port: int, route: str, texts: list[str], connections: int, taken: int) -> list[float]:
    """Requests a second, the median and p99 in microseconds, and the counts of refusals and of no replies."""
    bodies = ({"texts": [text]} if route == "score" else {"text": text} for text in texts)
    with tempfile.TemporaryDirectory() as scratch:
        (script := Path(scratch, "load.lua")).write_text(_WRK_SCRIPT)
        (file := Path(scratch, "bodies")).write_text("\n".join(map(json.dumps, bodies)))
        line = ["wrk", "-t1", f"-c{connections}", f"-d{taken}s", "--timeout", "30s", "-s", script]
        printed = subprocess.check_output([*line, f"http://127.0.0.1:{port}/{route}", "--", file])
    return json.loads(printed.splitlines()[-1])


def singles(port: int, texts: list[str]) -> None:
    table = []
    for route, connections in (("score", 1), ("score", 16), ("score", 160), ("analyze", 16)):
        rate, middle, p99, *faults = _wrk(port, route, texts, connections, 15)
        latencies = duration(middle / 1e6), duration(p99 / 1e6)
        table.append([f"`/{route}`", connections, f"{rate:,.0f}", *latencies, sum(faults)])
    print_table(["one review a request", "connections", "requests/s", "median", "p99", "failed"], table)


def crowd(port: int, texts: list[str], server: psutil.Process) -> None:
    table = []
    for minute in range(1, 6):
        rate, _, p99, refused, lost = _wrk(port, "score", texts, 2000, 60)
        counts = (f"{count:,.0f}" for count in (60 * rate - refused, refused, lost))
        table.append([minute, *counts, duration(p99 / 1e6), f"{server.memory_info().rss / 1e6:.0f}"])
    print_table(["minute", "answered", "refused", "no reply", "p99", "MB"], table)


def post(connection: HTTPConnection, body: bytes) -> bytes:
    connection.request("POST", "/score", body, _JSON)
    reply = connection.getresponse()
    assert reply.status == 200
    return reply.read()


def _post_objects(connection: HTTPConnection, texts: list[str]) -> object:
    return json.loads(post(connection, json.dumps({"texts": texts}).encode()))


def batches(port: int, sets: dict[str, list[str]]) -> None:
    table, connection = [], HTTPConnection("127.0.0.1", port)
    for name, texts in sets.items():
        body = json.dumps({"texts": texts}).encode()
        jobs = (
            partial(tenor.score, texts),
            partial(post, connection, body),
            partial(_post_objects, connection, texts),
        )
        rounds = [[seconds(job) for job in jobs] for _ in range(max(9, 100_000 // len(texts) // 2))]
        library, wire, objects = map(statistics.median, zip(*rounds, strict=True))
        table.append(
            [name, duration(library), duration(wire), f"{library / wire:.2f}", f"{library / objects:.2f}"]
        )
    print_table(["one batch", "library", "HTTP", "× the library", "with the client's JSON"], table)


async def _flood(port: int, body: bytes, server: psutil.Process, minutes: float) -> None:
    head = "POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length:"
    request, idle, outcomes = f"{head} {len(body)}\r\n\r\n".encode() + body, [], Counter()

    async def ask() -> None:
        try:
            reader, writer = idle.pop(0) if idle else await asyncio.open_connection("127.0.0.1", port)
            writer.write(request)
            async with asyncio.timeout(30):
                reply = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(re.search(rb"content-length: (\d+)", reply)[1]))
            outcomes[int(reply.split()[1])] += 1
            idle.append((reader, writer))
        except (OSError, EOFError):
            outcomes["other"] += 1

    async def keep_asking(until: float) -> None:
        while time.monotonic() < until:
            await ask()

    await asyncio.gather(*(keep_asking(time.monotonic() + 10) for _ in range(8)))
    capacity, table, sent, started = outcomes[200] / 10, [], 0, time.monotonic()
    async with asyncio.TaskGroup() as group:  # requests start on the clock, whatever became of the others
        for fifth in range(1, 6):
            outcomes.clear()
            memory = []
            while (now := time.monotonic() - started) < fifth * minutes * 12:
                for _ in range(due := int(2 * capacity * now) - sent):
                    group.create_task(ask())
                sent += due
                memory.append(server.memory_info().rss / 1e6)
                await asyncio.sleep(0.005)
            others = outcomes.total() - outcomes[200] - outcomes[503]
            counts = (f"{count:,}" for count in (outcomes[200], outcomes[503], others))
            table.append([f"to {now:.0f} s", *counts, f"{max(memory):.0f}"])
    print_table([f"{2 * capacity:,.0f} requests/s", "answered", "503", "anything else", "peak MB"], table)


if __name__ == "__main__":
    chosen = arguments("Load the server on a quiet machine.", no_overload="skip the ten minutes of overload")
    resource.setrlimit(resource.RLIMIT_NOFILE, (8192, 8192))  # for the crowd's connections
    reviews = export(chosen.data, 100_000)["text"].to_pylist()
    long = [" ".join(reviews[at : at + 6]) for at in range(0, 60_000, 6)]
    with running_server() as (number, process):
        singles(number, reviews[:20_000])
        sizes = {f"{size:,} reviews": reviews[:size] for size in (100, 1000, 10_000, 100_000)}
        batches(number, sizes | {"10,000, six times as long": long})
    if not chosen.no_overload:
        with running_server() as (number, process):
            asyncio.run(_flood(number, json.dumps({"texts": reviews[:500]}).encode(), process, 5))
        with running_server() as (number, process):
            crowd(number, reviews[:20_000], process)
