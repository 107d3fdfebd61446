"""Put the routes together, and run them."""

import ipaddress
import logging
import os
import re
import secrets
import socket
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from platformdirs import user_data_path

from oneglyph.errors import GalleryError, MissingError, OneglyphError, StaleError
from oneglyph.gallery.gallery import Gallery
from oneglyph.review.review import Review
from oneglyph.web import gallery as gallery_routes
from oneglyph.web import history, pages, recognition
from oneglyph.web.guard import Guard
from oneglyph.web.shared import Json, Workplace

_STATUSES: dict[type[OneglyphError], int] = {MissingError: 404, StaleError: 409}

_log = logging.getLogger(__name__)


def run(
    path: Path | None,
    *,
    host: str,
    port: int,
    token: str | None,
    needs_token: bool,
    model: str,
    on_ready: Callable[[str], None],
) -> None:
    if token is not None and not re.fullmatch(r"[\w-]{12,}", token, re.ASCII):
        raise OneglyphError("a token needs 12 or more letters, digits, - or _")
    path = path or user_data_path("oneglyph", ensure_exists=True) / "default.gallery"
    if path.is_dir():
        raise GalleryError(
            f"{path} is a folder; first run: oneglyph gallery add NAME.gallery FOLDER"
        )
    if not path.resolve().parent.is_dir():
        raise GalleryError(f"{path.parent}: no such folder")
    gallery = Gallery.open(path, model=model)
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    if needs_token:
        token = token or secrets.token_urlsafe(18)
    elif not ipaddress.ip_address(address).is_loopback:
        raise OneglyphError("--no-token is for this machine alone; beyond it a token is needed")
    else:
        token = None
    name = socket.gethostname() if ipaddress.ip_address(address).is_unspecified else host
    app = _application(Workplace(gallery, Review(gallery)), token, host)

    _log.info("serving %s; Ctrl-C stops", path)
    on_ready(
        f"http://{f'[{name}]' if ':' in name else name}:{port}/{f'?token={token}' if token else ''}"
    )
    # Otherwise a thread that reads a page makes each step of a quick request wait 5 ms.
    sys.setswitchinterval(0.0005)
    config = uvicorn.Config(
        app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=5
    )
    uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise OneglyphError(
            f"cannot listen on {host}, port {port}: {cause}; try another --port"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application(workplace: Workplace, token: str | None, host: str) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="oneglyph", version=version("oneglyph"), docs_url=None, redoc_url=None)
    app.state.workplace = workplace
    for routes in (recognition, gallery_routes, pages, history):
        app.include_router(routes.router)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Guard, token=token, host=host)

    @app.exception_handler(OneglyphError)
    async def refuse(request: Request, error: OneglyphError) -> Json:
        detail = workplace.without_path(error)
        return Json({"detail": detail}, _STATUSES.get(type(error), 422))

    @app.exception_handler(RequestValidationError)
    async def explain(request: Request, error: RequestValidationError) -> Json:
        problem = error.errors()[0]
        return Json({"detail": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"}, 422)

    return app
