"""The socket, and uvicorn on it."""

import gc
import ipaddress
import os
import signal
import socket
from contextlib import suppress
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from tenor.errors import TenorError
from tenor.server.middleware import TIMEOUT_SECONDS

_MAX_HEAD_BYTES, _BACKLOG = 1 << 16, 2048
_GRACE_SECONDS = 120


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own ends a clean stop as a failure, and waits for connections even when it is forced."""
        if self.should_exit and sig == signal.SIGINT:
            os._exit(128 + sig)
        self.should_exit = True


def _allow_many_connections() -> None:
    """The usual limit of 1,024 open files would stop a crowd before it could be refused."""
    with suppress(ImportError, ValueError):  # Windows has no such limit, and macOS has another
        import resource

        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))


def listen(host: str, port: int, has_token: bool) -> socket.socket:
    """Callers wait in its queue until `run`."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not has_token and not ipaddress.ip_address(address[0]).is_loopback:
            raise TenorError(
                f"Other machines could reach {host}, so it needs a token. Set TENOR_TOKEN to a long secret."
            )
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise TenorError(
            f"Cannot listen on {host!r}, port {port}: {cause}. Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # else a reply that is never read stays in memory
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * TIMEOUT_SECONDS)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    _allow_many_connections()
    server = _Server(
        uvicorn.Config(
            app,
            # httptools is faster, but holds headers of any size, and drops the body of a request that offers
            # HTTP/2, as every one from Java's client does.
            http="h11",
            h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
            # uvloop accepts one caller a turn, so under load the rest would wait and not even get a 503.
            loop="asyncio",
            ws="none",
            lifespan="off",
            log_level="error",
            access_log=False,  # it quotes the query string
            proxy_headers=False,
            server_header=False,
            backlog=_BACKLOG,
            timeout_keep_alive=75,  # longer than most proxies', so that they close first
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
    )
    for number in signal.valid_signals():  # those that would have stopped the command
        if callable(signal.getsignal(number)):
            signal.signal(number, server.handle_exit)
    # What is loaded lasts, and looking through it for garbage would stall requests.
    gc.freeze()
    gc.set_threshold(10_000)
    return server
