"""Who may talk to the server, and how much they may send."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 500_000_000  # A PDF of several hundred scanned pages.
MAX_JSON_BYTES = 2_000_000

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_ASKING = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>oneglyph</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="icon.svg"><link rel="stylesheet" href="style.css">
<main><form class="card empty"><h2>This server needs its token</h2>
<p>{}It follows <code>?token=</code> in the address that <code>oneglyph serve</code> printed.</p>
<input name="token" aria-label="Token" autocomplete="off" autofocus required>
<button class="primary">Open</button></form></main></html>"""


class Guard:
    """Without a token, only loopback's names are served: any other may be a site's own name that
    was pointed at this machine. With one, the token keeps such a site out."""

    def __init__(self, app: ASGIApp, *, token: str | None, host: str) -> None:
        self._app, self._token, self._names = app, token, {*_LOOPBACK_NAMES, host}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        is_upload = request.headers.get("content-type", "").startswith("multipart/form-data")
        limit, received = MAX_UPLOAD_BYTES if is_upload else MAX_JSON_BYTES, 0
        too_large = f"the request is too large: the limit is {limit:,} bytes"

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:  # It did not say its length beforehand.
                raise HTTPException(413, too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._refusal(request)
        if answer is None and int(request.headers.get("content-length", 0)) > limit:
            answer = _error(413, too_large)
        await (answer or self._app)(scope, counted, with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        headers = request.headers
        if self._token is None and _host_name(headers) not in self._names:
            return _error(403, "the Host header must name this machine, as localhost does")
        if _is_from_another_site(request):
            return _error(403, "requests from other sites are refused")
        if self._token is None:
            return None
        # Cookies are shared among a host's ports, so each server has its own.
        cookie = f"oneglyph-{request.scope['server'][1]}"
        if request.scope["path"] == "/" and self._is_token(
            request.query_params.get("token", "").strip()
        ):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return response
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(cookie, "")):
            return None
        if request.scope["path"] == "/":
            is_wrong = "token" in request.query_params
            return HTMLResponse(_ASKING.format("That is not its token. " * is_wrong), 401)
        if request.scope["path"] in ("/style.css", "/icon.svg"):  # For the page that asks.
            return None
        return _error(401, "this server needs its token: open the address that it printed")

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), (self._token or "").encode())


def _host_name(headers: Headers) -> str | None:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname
    except ValueError:
        return None


def _is_from_another_site(request: HTTPConnection) -> bool:
    headers = request.headers
    if "origin" in headers:
        return headers["origin"].partition("://")[2] != headers.get("host")
    # Pictures and scripts are fetched without an Origin. A link to the front page may be followed.
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return is_foreign and (request.scope["path"], headers.get("sec-fetch-dest")) != (
        "/",
        "document",
    )


def _error(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
