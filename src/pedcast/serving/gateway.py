"""What every request passes through: the access check, the limits on its body, and the count of its status."""

import asyncio

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pedcast.serving.access import check_local, has_token
from pedcast.serving.limits import BODY_SECONDS, Refusal
from pedcast.serving.metrics import Metrics

STATIC = "/docs/static"
PUBLIC = ("/health", "/docs", "/openapi.json")  # these need no token, and show nothing of the sites without it
EXTRA_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}
# The browser then loads nothing from elsewhere for /docs, and lets no other page frame it.
PAGE_POLICY = b"default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'none'"


def error_response(message: str, status: int) -> JSONResponse:
    return JSONResponse({"error": message}, status, EXTRA_HEADERS.get(status))


class Gateway:
    """ASGI middleware, written plainly because Starlette's base class for it is slow."""

    def __init__(self, app: ASGIApp, token: str | None, metrics: Metrics) -> None:
        self.app, self.token, self.metrics = app, token, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                self.metrics.requests.labels(getattr(scope.get("route"), "path", ""), message["status"]).inc()
                if scope["path"] == "/docs":
                    message["headers"] = [*message["headers"], (b"content-security-policy", PAGE_POLICY)]
            await send(message)

        app = self.app
        try:
            self._check(scope["path"], Headers(scope=scope))
        except Refusal as error:
            app = error_response(str(error), error.status)
        await app(scope, receive, counted)

    def _check(self, path: str, headers: Headers) -> None:
        if self.token is None:
            check_local(headers)
        elif not (has_token(headers, self.token) or path in PUBLIC or path.startswith(f"{STATIC}/")):
            raise Refusal("The server needs its token, in the header Authorization: Bearer TOKEN.", 401)


async def read_body(request: Request, limit: int) -> bytes:
    """A JSON body of up to `limit` bytes. A larger one is refused as soon as that shows, even if it comes in chunks."""
    # A web page can send a form or plain text to any address unasked, but not JSON.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise Refusal("Send JSON, with the header Content-Type: application/json.", 415)
    too_large = Refusal(f"The body is over {limit // 2**20} MB, which is the limit here. Send less at a time.", 413)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise Refusal(f"The body did not arrive within {BODY_SECONDS} s.", 408) from None
    return bytes(body)
