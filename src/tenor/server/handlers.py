"""From a request's body to its reply, on the event loop or on a thread."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import pyarrow as pa
from fastapi.responses import Response, StreamingResponse

from tenor.cascade.cascade import MODES, Mode
from tenor.model.model import Model, new_deferrals, predict_one, predict_rows, predict_table
from tenor.model.result_tables import SCHEMAS, Unit
from tenor.model.results import as_plain
from tenor.second_stage.deferral import Deferrals
from tenor.second_stage.stage import SecondStage
from tenor.server.schemas import AnalyzeRequest, ScoreRequest, parse
from tenor.tables.json.objects import JsonObjects
from tenor.tables.stream import columns_of

_JSON = "application/json"
# Up to these sizes, handing a body to a thread or its results to Arrow costs more than it saves.
_QUICK_BYTES, _FEW_ROWS = 32_768, 64
_PIECE_ROWS = 8192
_RESULTS = {schema: JsonObjects(schema.names) for schema in SCHEMAS.values()}
_dumps = json.JSONEncoder(default=as_plain, check_circular=False).encode


def _warnings(deferrals: Deferrals | None) -> dict[str, Any]:
    found = deferrals and [
        message for message in (deferrals.drift(), deferrals.shortfall(for_command_line=True)) if message
    ]
    return {"warnings": found} if found else {}


def _piece(table: pa.Table, start: int) -> bytes:
    return _RESULTS[table.schema].encode_array(columns_of(table.slice(start, _PIECE_ROWS)))[1:-1]


def _score_reply(table: pa.Table, warnings: dict[str, Any]) -> Response:
    head = _dumps(warnings | {"results": []}).encode().removesuffix(b"]}") + _piece(table, 0)
    if len(table) <= _PIECE_ROWS:
        return Response(head + b"]}", media_type=_JSON)

    async def pieces() -> AsyncIterator[bytes]:
        """A reply can be fifty times its request, so it is never whole in memory."""
        yield head
        for start in range(_PIECE_ROWS, len(table), _PIECE_ROWS):
            await asyncio.sleep(0)  # let other requests in
            yield b"," + _piece(table, start)
        yield b"]}"

    return StreamingResponse(pieces(), media_type=_JSON)


class Handlers:
    """Each request is a run of its own, so what a second stage failed on is tried again."""

    def __init__(
        self, model: Model, mode: Mode, second: SecondStage | None, threads: int, max_requests: int
    ) -> None:
        self.model, self.mode, self.second, self._threads = model, mode, second, threads
        # A request that waits for the second stage must not hold up those that need none.
        self._pool = ThreadPoolExecutor(max_requests if second else threads)
        self.jobs: set[Future[Response]] = set()  # on the pool, or waiting for it

    def warm_up(self) -> None:
        """Compile and load all that a request can need. It sends nothing to a second stage."""
        texts = ["Good, but not for long. It broke."]
        for mode in MODES:  # a request may choose any
            _score_reply(predict_table(self.model, [*texts, None], mode, 1, "opinion"), {})
            predict_one(self.model, texts[0], mode, None)
        if self.second:
            self.second.prepare()

    def score(self, body: bytes) -> Response:
        request = parse(body, ScoreRequest)
        mode = request.mode or self.mode
        deferrals = new_deferrals(self.model, mode, self.second)
        unit: Unit = "opinion" if request.opinions else "review"
        if unit == "review" and len(request.texts) <= _FEW_ROWS and len(body) <= _QUICK_BYTES:
            rows = predict_rows(self.model, request.texts, mode, deferrals)
            return Response(_dumps(_warnings(deferrals) | {"results": rows}), media_type=_JSON)
        threads = max(self._threads // max(len(self.jobs), 1), 1)
        table = predict_table(self.model, request.texts, mode, threads, unit, deferrals)
        return _score_reply(table, _warnings(deferrals))

    def analyze(self, body: bytes) -> Response:
        request = parse(body, AnalyzeRequest)
        mode = request.mode or self.mode
        review = predict_one(
            self.model, request.text, mode, deferrals := new_deferrals(self.model, mode, self.second)
        )
        opinions = {"opinions": review.opinions} if request.opinions else {}
        return Response(_dumps(as_plain(review) | opinions | _warnings(deferrals)), media_type=_JSON)

    async def run(self, job: Callable[[bytes], Response], body: bytes) -> Response:
        if len(body) <= _QUICK_BYTES and not self.second:
            return job(body)
        self.jobs.add(future := self._pool.submit(job, body))
        future.add_done_callback(self.jobs.discard)
        return await asyncio.wrap_future(future)
