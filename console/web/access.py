"""Who is let in, and what a browser may do with what it gets.

The token is in each address and in no cookie: a browser sends a cookie of 127.0.0.1 to every port,
and so to other users' servers.
"""

import base64
import hashlib
import secrets
from dataclasses import dataclass, field

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ANYONE = ("*",)  # For `framed_by`: a host's sandbox has no origin that could be named.

_LARGEST_BODY = 2**21

# A bookmark has an old token. If this browser has been let in since, it knows the new one.
_RETRY = (
    'const u=new URL(location),t=localStorage.getItem("token");'
    'if(t&&t!==u.searchParams.get("token")){u.searchParams.set("token",t);location.replace(u)}'
)
_RETRY_HASH = base64.b64encode(hashlib.sha256(_RETRY.encode()).digest()).decode()
_LOCKED = f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>Hardwon</title>
<main><h1>Hardwon</h1><p>This address lacks the token of the running console.
Open the one that <code>hardwon web</code> gave you; after that, your bookmarks work again.</p>
<p lang="zh-Hans">此地址缺少当前控制台的令牌。请先打开 <code>hardwon web</code> 给出的地址，\
之后书签即可继续使用。</p></main><script>{_RETRY}</script></html>"""


@dataclass(frozen=True)
class WebAccess:
    port: int = 0  # With 0, any free one.
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    read_only: bool = False
    framed_by: tuple[str, ...] = ()  # The origins that may show it in a frame.

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/?token={self.token}"

    @property
    def headers(self) -> dict[str, str]:
        policy = (
            f"default-src 'none'; script-src 'self' 'sha256-{_RETRY_HASH}'; style-src 'self'; "
            "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
            "require-trusted-types-for 'script'"
        )
        if self.framed_by != ANYONE:  # Even `*` would shut out a parent with no origin.
            policy += "; frame-ancestors " + (" ".join(self.framed_by) or "'none'")
        return {
            "content-security-policy": policy,
            "cache-control": "no-store",
            "referrer-policy": "same-origin",
            "x-content-type-options": "nosniff",
        }

    def refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        # A forwarded port, as through ssh, is opened as localhost.
        if host not in (f"127.0.0.1:{self.port}", f"localhost:{self.port}"):
            return PlainTextResponse("This console answers only as 127.0.0.1.", 403)
        # Chromium names the parent's origin when it loads a frame, which that parent cannot read.
        is_frame = self.framed_by and request.headers.get("sec-fetch-dest") == "iframe"
        if origin not in (None, f"http://{host}") and not (is_frame and request.method == "GET"):
            return PlainTextResponse("This console answers no other site.", 403)
        given = request.query_params.get("token", "").encode(errors="replace")
        if not secrets.compare_digest(given, self.token.encode()):
            return HTMLResponse(_LOCKED, 401)
        if request.method in ("GET", "HEAD"):
            return None
        if self.read_only:
            return PlainTextResponse("This console was started with --read-only.", 403)
        length = request.headers.get("content-length", "")
        if not (length.isdecimal() and len(length) < 9 and int(length) <= _LARGEST_BODY):
            return PlainTextResponse("A form may have 2 MiB, and must say how long it is.", 413)
        return None


@dataclass
class AccessMiddleware:
    app: ASGIApp
    access: WebAccess

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self.access.headers)
            await send(message)

        if scope["type"] == "http":
            refusal = self.access.refusal(Request(scope))
            await (refusal or self.app)(scope, receive, send_with_headers)
        elif scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        else:
            await send({"type": "websocket.close"})
