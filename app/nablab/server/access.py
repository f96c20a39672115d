"""Who may talk to the server: the Host, the Origin and the token are checked on every request and socket."""

import hashlib
import hmac
import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nablab.config import Config, is_loopback

VISITOR_COOKIE, ACCESS_COOKIE = "nablab_visitor", "nablab_access"
YEAR = 365 * 24 * 3600
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class Access:
    def __init__(self, app: ASGIApp, config: Config) -> None:
        self.app, self.config = app, config
        self._names = {name.lower() for name in config.allowed_hosts}
        if not is_loopback(config.host):
            self._names |= {config.host, socket.gethostname().lower(), f"{socket.gethostname().lower()}.local"}
        self._pass = hashlib.sha256(f"access {config.token}".encode()).hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        if refusal := self._foreign(connection) or self._without_token(connection):
            return await refusal(scope, receive, send)
        known = connection.cookies.get(VISITOR_COOKIE, "")
        visitor = connection.state.visitor = known if len(known) >= 32 else secrets.token_urlsafe(24)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if visitor != known:
                    headers.append("Set-Cookie", cookie(connection, VISITOR_COOKIE, visitor))
            await send(message)

        return await self.app(scope, receive, send_with_headers)

    def _foreign(self, connection: HTTPConnection) -> Response | None:
        """A hostile page can point its own name at this address, so the Origin alone proves nothing."""
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        name = hostname_of(host)
        if not (
            is_loopback(name) or name in self._names or (is_address(name) and not is_loopback(self.config.host))
        ):
            return PlainTextResponse(
                f"The host {name!r} is not allowed. Start nablab with --allowed-host {name}", 400
            )
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return PlainTextResponse("Requests from another site's pages are refused.", 403)
        return None

    def _without_token(self, connection: HTTPConnection) -> Response | None:
        token = self.config.token
        if token is None or connection.scope["path"] == "/health":
            return None
        if connection.scope["type"] == "http" and same(connection.query_params.get("token", ""), token):
            # The token is swapped for a cookie, so that it leaves the address bar and never enters a link.
            return RedirectResponse("./", 303, {"Set-Cookie": cookie(connection, ACCESS_COOKIE, self._pass)})
        if same(connection.cookies.get(ACCESS_COOKIE, ""), self._pass):
            return None
        return PlainTextResponse(
            "This server needs its token. Open the link that nablab printed at its start.", 403
        )


def hostname_of(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def cookie(connection: HTTPConnection, name: str, value: str) -> str:
    secure = "; Secure" if connection.scope["scheme"] == "https" else ""
    return f"{name}={value}; Path=/; Max-Age={YEAR}; HttpOnly; SameSite=Lax{secure}"
