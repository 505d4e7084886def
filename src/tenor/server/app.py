"""The routes, and their OpenAPI description."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, RedirectResponse, Response
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel
from starlette.routing import Route

from tenor.errors import TenorError
from tenor.model.model import cascade_of
from tenor.server.handlers import Handlers
from tenor.server.middleware import MAX_BODY_BYTES
from tenor.server.schemas import AnalyzeReply, AnalyzeRequest, Refusal, ScoreReply, ScoreRequest
from tenor.tables.cells import to_json, utf8
from tenor.version import __version__

_REFUSALS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    408: "The body took too long to arrive.",
    413: f"The body is over {MAX_BODY_BYTES // 10**6} MB, or holds too much.",
    415: "The body's type is not application/json.",
    422: "The JSON is not in the right shape.",
    503: "The server is overloaded. Try again after `Retry-After` seconds.",
}


async def _failed(_: Request, error: Exception) -> Response:
    """Ours say what the server's owner must put right. Any other is a fault of tenor's."""
    detail = (
        error.for_command_line if isinstance(error, TenorError) else "The server failed; its log says where."
    )
    return JSONResponse({"detail": detail}, 500)


def make_app(handlers: Handlers, has_token: bool) -> FastAPI:
    """It must stand behind an `AdmissionMiddleware`, which reads the bodies."""
    # The usual page of docs would fetch its script from another site.
    app = FastAPIOffline(
        title="tenor",
        summary="Review sentiment, sentence by sentence.",
        version=__version__,
        redoc_url=None,
        static_url="/docs/files",
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers={Exception: _failed},
        telemetry={"logs": False},  # they would quote requests
    )
    security: dict[str, Any] = {"security": [{"token": []}]} if has_token else {}

    def post(job: Callable[[bytes], Response], summary: str, *shapes: type[BaseModel]) -> None:
        async def endpoint(request: Request) -> Response:
            return await handlers.run(job, request.scope["body"])

        # This route answers, since it skips FastAPI's search for arguments. The next is for the schema.
        app.router.routes.insert(0, Route(f"/{job.__name__}", endpoint, methods=["POST"]))
        content = {"application/json": {"schema": shapes[0].model_json_schema()}}
        app.post(
            f"/{job.__name__}",
            operation_id=job.__name__,
            summary=summary,
            response_model=shapes[1],
            responses={status: {"model": Refusal, "description": why} for status, why in _REFUSALS.items()},
            openapi_extra=security | {"requestBody": {"required": True, "content": content}},
        )(endpoint)

    post(handlers.score, "Score a batch of reviews", ScoreRequest, ScoreReply)
    post(handlers.analyze, "Analyze one review: its sentences and opinions", AnalyzeRequest, AnalyzeReply)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    @app.head("/health", include_in_schema=False)
    @app.get("/health", operation_id="health", summary="Say that the server is ready")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/model", operation_id="model", summary="Describe the model", openapi_extra=security)
    async def model() -> Response:
        second = handlers.second
        facts = {
            "tenor": __version__,
            "stages": [*cascade_of(handlers.model).stages, *(["second"] if second else [])],
            "mode": handlers.mode,
            "second": second and asdict(second.calls) | {"max_calls": second.max_calls},
            "card": handlers.model.card,
        }
        return Response(utf8(to_json(facts)), media_type="application/json")  # a card may hold anything

    if has_token:
        app.openapi()["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return app
