"""Who may ask, and how much: every request passes through here before any work is done for it."""

import asyncio
import hmac
import logging
import re
import time
import traceback
from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 32_000_000
MAX_HELD_BYTES = 4 * MAX_BODY_BYTES
# For a body to arrive, for each piece of a reply to be taken, and for a refused body to stop coming.
TIMEOUT_SECONDS, _LINGER_SECONDS = 60, 5

_WITH_BODY = ("/score", "/analyze")
_LOGGED = (*_WITH_BODY, "/model", "/health")
# These need no token. A browser could not send one for the docs.
_OPEN = re.compile(r"/(?:health|docs|docs/[\w./-]+|openapi\.json)?")
# A web page can point a name of its own at loopback, but not an address or "localhost".
_LOCAL_HOST = re.compile(rb"(?:(?:.+\.)?localhost\.?|[\d.]+|\[[\da-f:.]+\]|)(?::\d*)?", re.IGNORECASE)
_JSON_TYPE = re.compile(rb"application/(?:[\w.-]+\+)?json\s*(?:;.*)?", re.IGNORECASE)

log = logging.getLogger("tenor.server")


def _too_large() -> HTTPException:
    return HTTPException(413, f"The body is over {MAX_BODY_BYTES // 10**6} MB. Send smaller batches.")


def _overloaded() -> HTTPException:
    return HTTPException(503, "The server is overloaded. Try again shortly.", {"Retry-After": "1"})


async def _refuse(refusal: HTTPException, receive: Receive, send: Send) -> None:
    """Answers at once, then lets the rest of the body go by: to close on it would lose the answer."""
    reply = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
    await send({"type": "http.response.start", "status": reply.status_code, "headers": reply.raw_headers})
    await send({"type": "http.response.body", "body": reply.body, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            while (await receive()).get("more_body"):
                pass
    await send({"type": "http.response.body"})


class AdmissionMiddleware:
    """ASGI middleware. It puts a POST's body in `scope["body"]`."""

    def __init__(self, app: ASGIApp, token: str | None, host: str, max_requests: int) -> None:
        self._app, self._token, self._host = app, token and token.encode(), host.lower().encode()
        self._max_requests, self._requests, self._bytes = max_requests, 0, 0

    def _check_caller(self, path: str, headers: dict[bytes, bytes]) -> None:
        if self._token:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            right = scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), self._token)
            if not right and not _OPEN.fullmatch(path):
                detail = "Send the server's token, as the header 'Authorization: Bearer TOKEN'."
                raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        else:
            host = headers.get(b"host", b"")
            if not _LOCAL_HOST.fullmatch(host) and host.lower().partition(b":")[0] != self._host:
                raise HTTPException(403, "Without a token, this server answers only to the host localhost.")

    def _check_body(self, headers: dict[bytes, bytes]) -> None:
        size = int(headers.get(b"content-length", 0))  # the HTTP parser has checked it
        if size > MAX_BODY_BYTES:
            raise _too_large()
        # A web page can send a form to any address without asking, but not JSON.
        if not _JSON_TYPE.fullmatch(headers.get(b"content-type", b"")):
            raise HTTPException(415, "Send JSON, with the header 'Content-Type: application/json'.")
        if headers.get(b"content-encoding", b"identity").lower() != b"identity":
            raise HTTPException(415, "Send the body without compressing it.")
        if self._requests >= self._max_requests or self._bytes + size > MAX_HELD_BYTES:
            raise _overloaded()

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Bytes count as they arrive, so that to announce a large body holds no room."""
        parts, size, more = [], 0, True
        self._requests += 1
        try:
            await asyncio.sleep(0)  # count the requests that came with this one, which may all be quick
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    while more:
                        message = await receive()
                        if message["type"] == "http.disconnect":
                            raise ClientDisconnect
                        parts.append(message["body"])
                        size, more = size + len(parts[-1]), message["more_body"]
                        self._bytes += len(parts[-1])
                        if size > MAX_BODY_BYTES:
                            raise _too_large()
                        if more and self._bytes > MAX_HELD_BYTES:
                            raise _overloaded()
            except TimeoutError:
                detail = f"The body took over {TIMEOUT_SECONDS} s to arrive."
                raise HTTPException(408, detail, {"Connection": "close"}) from None
            scope["body"] = b"".join(parts)
            parts.clear()
            await self._app(scope, receive, send)
        finally:
            self._requests, self._bytes = self._requests - 1, self._bytes - size
            parts.clear()
            scope.pop("body", None)  # the connection keeps its last scope

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status, headers = time.perf_counter(), 0, dict(scope["headers"])

        async def reply(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await send(message)

        try:
            self._check_caller(scope["path"], headers)
            if scope["method"] == "POST" and scope["path"] in _WITH_BODY:
                self._check_body(headers)
                await self._admit(scope, receive, reply)
            else:
                await self._app(scope, receive, reply)
        except HTTPException as refusal:
            await _refuse(refusal, receive, reply)
        except asyncio.CancelledError:
            if not status:
                await JSONResponse({"detail": "The server is stopping."}, 503)(scope, receive, reply)
        except (ClientDisconnect, TimeoutError):
            pass
        except Exception as error:
            # Not its message, which may quote a review.
            log.error("%s%s", "".join(traceback.format_tb(error.__traceback__)), type(error).__name__)
        if log.isEnabledFor(logging.INFO):  # nor any other path, for the same reason
            path = scope["path"] if scope["path"] in _LOGGED else "(other)"
            log.info(
                "%s %s %d %.1f ms", scope["method"], path, status, 1000 * (time.perf_counter() - started)
            )
