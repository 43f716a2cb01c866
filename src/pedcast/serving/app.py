"""The routes. They pass bodies on as bytes, and the workers parse them."""

import time
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from pedcast.errors import UserError
from pedcast.serving.access import has_token
from pedcast.serving.gateway import STATIC, Gateway, error_response, read_body
from pedcast.serving.limits import MAX_BODY, MAX_FRAMES_BODY
from pedcast.serving.metrics import Metrics
from pedcast.serving.schemas import Answer, Body, Error, FramesRequest, Settings, TableRequest
from pedcast.serving.service import Service
from pedcast.serving.status import Reply

ANSWERS: dict[int | str, dict[str, Any]] = {200: {"model": Answer}}


def create_app(service: Service, token: str | None) -> FastAPI:
    app = FastAPIOffline(
        title="pedcast",
        summary="Forecasts where pedestrians will walk, from a table of tracks or from a site's live frames.",
        version=version("pedcast"),
        redoc_url=None,
        static_url=STATIC,
        swagger_ui_parameters={"validatorUrl": None},
        responses={"4XX": {"model": Error, "description": "The cause and the cure"}},
    )
    metrics = Metrics(service)
    app.add_middleware(Gateway, token=token, metrics=metrics)

    @app.exception_handler(UserError)
    async def refused(_: Request, error: UserError) -> Response:
        return error_response(str(error), getattr(error, "status", 400))

    @app.exception_handler(HTTPException)
    async def not_routed(_: Request, error: HTTPException) -> Response:
        return error_response(f"{error.detail}. /docs lists the routes.", error.status_code)

    @app.post("/forecast", responses=ANSWERS, openapi_extra=_takes(TableRequest))
    async def forecast(request: Request) -> Response:
        """Forecast everyone in view at the end of a table, as `pedcast predict` does. Nothing is kept."""
        started = time.perf_counter()
        with service.place_in_queue(""):
            reply = await service.tables.call("table", await read_body(request, MAX_BODY))
        metrics.answered("", time.perf_counter() - started, reply)
        return _response(reply)

    @app.post("/sites/{site}/frames", responses=ANSWERS, openapi_extra=_takes(FramesRequest))
    async def add_frames(site: str, request: Request) -> Response:
        """Add frames to a site, which is made if it is new, and forecast everyone in view at the newest."""
        started = time.perf_counter()
        with service.place_in_queue(site):
            reply = await service.add_frames(site, await read_body(request, MAX_FRAMES_BODY))
        metrics.answered(site, time.perf_counter() - started, reply)
        return _response(reply)

    @app.put("/sites/{site}", openapi_extra=_takes(Settings))
    async def set_site(site: str, request: Request) -> Response:
        """Give a site all its settings. New ones drop the people in view, and keep what has been learnt."""
        with service.place_in_queue(site):
            return _response(await service.at_site(site, "configure", await read_body(request, MAX_BODY), create=True))

    @app.get("/sites/{site}")
    async def show_site(site: str) -> Response:
        """A site's settings, the size of its memory, its live figures and its alarms."""
        with service.place_in_queue(site):
            return _response(await service.at_site(site, "describe"))

    @app.delete("/sites/{site}", status_code=204)
    async def delete_site(site: str) -> None:
        """Forget a site, and delete its files."""
        with service.place_in_queue(site):
            await service.delete(site)
        metrics.forget(site)

    @app.delete("/sites/{site}/baseline")
    async def accept_change(site: str) -> Response:
        """Clear a site's alarms, and learn anew what is usual there."""
        with service.place_in_queue(site):
            return _response(await service.at_site(site, "relearn"))

    @app.get("/health")
    async def health(request: Request) -> Response:
        """The status: ok; degraded, which still answers; or down, with 503. Without the token there is no more."""
        found = service.health()
        shown = found if has_token(request.headers, token) else {"status": found["status"]}
        return JSONResponse(shown, 503 if found["status"] == "down" else 200)

    @app.get("/metrics", response_class=Response)
    async def prometheus_metrics() -> Response:
        """Latency, people, live error and coverage by site, for Prometheus."""
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    if token:  # this gives /docs its Authorize button
        schema = app.openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
    return app


def _takes(shape: type[Body]) -> dict[str, Any]:
    schema = shape.model_json_schema()
    content = {"schema": schema, "example": schema["examples"][0]}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def _response(reply: Reply) -> Response:
    return Response(reply.body, reply.status, media_type="application/json")
