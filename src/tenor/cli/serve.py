"""`tenor serve`."""

import logging
import os
import re
from typing import Annotated

import typer

from tenor._utils.parallel import thread_count
from tenor.cli import options as o
from tenor.cli.second_stage import SecondOptions, say_calls
from tenor.cli.terminal import say
from tenor.errors import TenorError, missing_extra
from tenor.model.model import load


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(envvar="TENOR_TOKEN", help="What callers must send. Other users can see an option."),
    ] = None,
    max_requests: Annotated[
        int, typer.Option(min=1, help="How many requests may be under way. Any more get 503.")
    ] = 512,
    log_requests: Annotated[
        bool, typer.Option("--log-requests", help="Log each request's route, status and time.")
    ] = False,
    *,
    model: o.ModelOption = None,
    mode: o.ModeOption = "auto",
    second: SecondOptions,
    threads: o.ThreadsOption = None,
) -> None:
    """Score and analyze reviews over HTTP."""
    try:
        from tenor.server.app import make_app
        from tenor.server.handlers import Handlers
        from tenor.server.middleware import AdmissionMiddleware, log
        from tenor.server.run import address_of, listen, server_for
    except ImportError as error:
        raise missing_extra("tenor serve", "serve") from error

    token = (token or "").strip() or None
    if token and not re.fullmatch("[!-~]+", token):
        raise TenorError("A token travels in a header, so it must be ASCII without spaces.")
    with listen(host, port, bool(token)) as listener:
        handlers = Handlers(load(model), mode, second, thread_count(threads), max_requests)
        handlers.warm_up()
        server = server_for(AdmissionMiddleware(make_app(handlers, bool(token)), token, host, max_requests))
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO if log_requests else logging.WARNING)
        say(f"Listening on {address_of(listener)}, with docs at /docs")
        server.run([listener])
    say_calls(second)
    if handlers.jobs:  # Python would wait for their threads
        say("Stopped, with requests unfinished")
        os._exit(1)
    say("Stopped")
