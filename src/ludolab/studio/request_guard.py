"""Keeps other web sites out. Any page in the user's browser can send requests to a local port."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 8 * 2**20
# With any port, since a tunnel has its own.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_HEADERS = {
    # The editor writes styles as it goes, and brings its worker and its icon font as URLs of its own.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "font-src 'self' data:; worker-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class RequestGuard:
    """Middleware that lets through only requests of a bounded size from the studio's own page."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":  # the page opens none
            await send({"type": "websocket.close", "code": 1008})
        elif refusal := _refusal(Headers(scope=scope), scope["path"]):
            await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send_with_headers)
        else:
            await self.app(scope, receive, send_with_headers)


def _refusal(headers: Headers, path: str) -> tuple[int, str] | None:
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return 403, "the studio answers only at 127.0.0.1 and localhost"
    # A link may lead here from anywhere. An image or a script tag sends no Origin, but says where it is from.
    is_embedded = path != "/" and headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if headers.get("origin", f"http://{host}") != f"http://{host}" or is_embedded:
        return 403, "the studio answers only its own page"
    if "transfer-encoding" in headers:
        return 411, "a request must state its length"
    if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return 413, f"this game is over the studio's limit of {MAX_REQUEST_BYTES >> 20} MB a request"
    return None
