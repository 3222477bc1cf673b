"""Serves a page on loopback, and answers the questions that it asks over a WebSocket.

Nothing is pushed. A tab asks again once it has shown the last answer, so a slow, hidden or closed
one costs nothing and has no backlog.
"""

import asyncio
import contextlib
import hmac
import re
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Protocol

import msgspec
from aiohttp import BasicAuth, WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Handler, Middleware

from bridge.address import LOOPBACK, socket_cause
from bridge.errors import BridgeError

STATIC = Path(__file__).with_name("static")
MAX_MESSAGE = 262_144
"""Bytes from a page. The longest that ours send is a session's name."""

# Any port will do, so that a tunnel can lead here.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?", re.IGNORECASE)
# Not left to the system's table, which on Windows may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class LivePage(Protocol):
    """The server's end of one web page."""

    name: str
    """Its folder under `static`."""

    async def answer(self, message: str) -> object:
        """What to send back as JSON, or None. Raises `msgspec.DecodeError` at a bad message."""


@contextlib.asynccontextmanager
async def serve_page(
    page: LivePage,
    port: int,
    on_tabs: Callable[[int], None] = lambda _: None,
    *,
    token: str | None = None,
) -> AsyncIterator[str]:
    """Serves on the running loop for the length of the block, and gives the page's address.

    `on_tabs` hears how many tabs are open, hidden ones too, whenever that changes. A browser asks
    for the `token` as a password.
    """
    sockets: set[web.WebSocketResponse] = set()
    files = {
        f"/{path.relative_to(STATIC).as_posix()}": (path.read_bytes(), _TYPES[path.suffix])
        for folder in ("shared", page.name)
        for path in (STATIC / folder).iterdir()
        if path.suffix in _TYPES
    }
    files["/"] = files.pop(f"/{page.name}/index.html")

    async def send_file(request: web.Request) -> web.Response:
        body, kind = files[request.path]
        return web.Response(body=body, content_type=kind, charset="utf-8", headers=_HEADERS)

    async def talk(request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(compress=False, max_msg_size=MAX_MESSAGE, timeout=1)
        await socket.prepare(request)
        sockets.add(socket)
        on_tabs(len(sockets))
        try:
            with contextlib.suppress(ConnectionError):
                await _converse(page, socket)
        finally:
            sockets.remove(socket)
            on_tabs(len(sockets))
        return socket

    async def dismiss(_: web.Application) -> None:
        for socket in list(sockets):
            await socket.close(code=WSCloseCode.GOING_AWAY, drain=False)

    app = web.Application(middlewares=[_refuse_strangers, *([_require(token)] if token else [])])
    app.add_routes([web.get(f"/{page.name}/live", talk), *(web.get(p, send_file) for p in files)])
    app.on_shutdown.append(dismiss)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await _listen(runner, port)
        yield f"http://{LOOPBACK}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, port: int) -> None:
    try:
        await web.TCPSite(runner, LOOPBACK, port).start()
    except OSError as error:
        raise BridgeError(
            f"Cannot serve the page on {LOOPBACK}:{port} ({socket_cause(error)}); "
            "give --web another port, or 0 for a free one."
        ) from error


async def _converse(page: LivePage, socket: web.WebSocketResponse) -> None:
    async for message in socket:
        if message.type is not WSMsgType.TEXT:
            await socket.close(code=WSCloseCode.UNSUPPORTED_DATA)
            return
        try:
            answer = await page.answer(message.data)
        except msgspec.DecodeError:
            await socket.close(code=WSCloseCode.POLICY_VIOLATION)
            return
        if answer is not None:
            await socket.send_str(msgspec.json.encode(answer).decode())
        await asyncio.sleep(0)  # ticks get their turn between questions that came together


def _require(token: str) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            password = BasicAuth.decode(request.headers.get("Authorization", ""), "utf-8").password
        except ValueError:
            password = ""
        if not hmac.compare_digest(password.encode(), token.encode()):
            raise web.HTTPUnauthorized(
                headers={"WWW-Authenticate": 'Basic realm="tickbridge", charset="UTF-8"'},
                text="Give the daemon's token as the password, with any user name.\n",
            )
        return await handler(request)

    return check


@web.middleware
async def _refuse_strangers(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Another site can make a browser come here, but cannot make it lie about Host or Origin."""
    host = request.headers.get("Host", "")
    own_origin = f"http://{host}"
    if not _OWN_HOST.fullmatch(host) or request.headers.get("Origin", own_origin) != own_origin:
        raise web.HTTPForbidden(text=f"Open this page at its own address, on {LOOPBACK}.\n")
    return await handler(request)
