"""This middleware checks the Host, the Origin and the token of every request and socket."""

import logging
import re
import secrets
import socket
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nablab.hosting.config import Config, address_of, is_loopback
from nablab.hosting.fair_queue import VISITOR
from nablab.web.keys import Keys, same

VISITOR_COOKIE, TEACHER_COOKIE, STUDENT_COOKIE = "nablab_visitor", "nablab_teacher", "nablab_student"
IN_A_ROOM = re.compile(r"/room/([a-z0-9]{10,40})(/.*)?", re.DOTALL)
YEAR = 365 * 24 * 3600
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors {}; base-uri 'none'; form-action 'self'"
)
HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}
log = logging.getLogger("nablab")


class Access:
    """Puts `visitor`, `room` and `is_teacher` in a request's state, and removes the room from its path."""

    def __init__(self, app: ASGIApp, config: Config) -> None:
        self.app, self.config = app, config
        policy = POLICY.format(" ".join(config.embed_origins) or "'none'")
        self._headers = HEADERS | {"Content-Security-Policy": policy}
        self._keys = Keys(config.token) if config.token else None
        self._names = {name.lower() for name in config.allowed_hosts}
        if config.url:
            self._names.add(hostname_of(urlsplit(config.url).netloc))
        if not is_loopback(config.host):
            own = socket.gethostname().lower()
            self._names |= {config.host.lower(), own, f"{own}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        state = connection.state
        known = connection.cookies.get(VISITOR_COOKIE, "")
        state.visitor = known if len(known) >= 32 else secrets.token_urlsafe(24)
        state.room, state.is_teacher = None, False
        VISITOR.set(state.visitor)
        response = self._refuse_foreign(connection) or (self._keys and self._authenticate(connection, self._keys))

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(self._headers)
                if state.visitor != known and message["status"] < 400:
                    headers.append("Set-Cookie", self._cookie(connection, VISITOR_COOKIE, state.visitor))
            await send(message)

        return await (response or self.app)(scope, receive, send_with_headers)

    def _refuse_foreign(self, connection: HTTPConnection) -> Response | None:
        """A hostile page can point its own name at this address, so the Origin alone proves nothing."""
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        name, is_exposed = hostname_of(host), not is_loopback(self.config.host)
        if not (is_loopback(name) or name in self._names or (is_exposed and address_of(name))):
            return refusal(connection, f"The host {name!r:.80} is not allowed: see nablab's --allowed-host.", 400)
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return refusal(connection, "Requests from another site's pages are refused.", 403)
        return None

    def _authenticate(self, connection: HTTPConnection, keys: Keys) -> Response | None:
        scope, state, cookies = connection.scope, connection.state, connection.cookies
        named = IN_A_ROOM.fullmatch(scope["path"])
        room = state.room = named[1] if named else keys.first_room
        if named and not named[2]:
            return RedirectResponse(f"{room}/?{scope['query_string'].decode('latin-1')}".rstrip("?"), 303)
        scope["path"] = named[2] if named else scope["path"]
        if scope["path"] == "/health":
            return None

        # Every request of a page must name its room, so that a proxy can send them all to one server.
        is_page = scope["type"] == "http" and scope["path"] == "/"
        query = urlencode({key: value for key, value in connection.query_params.items() if key != "token"})
        page = f"{'.' if named else f'room/{room}'}/?{query}".rstrip("?")
        # A token is swapped for a cookie, so that it leaves the address bar and never enters a link.
        token = connection.query_params.get("token", "") if is_page else ""
        if same(token, keys.teacher_token):
            return self._swap(page, self._cookie(connection, TEACHER_COOKIE, keys.teacher_cookie))
        if named and same(token, keys.student_token(room)):
            # A cookie with no path applies only to the folder that set it, whatever the prefix is.
            return self._swap(page, self._cookie(connection, STUDENT_COOKIE, keys.student_cookie(room), path=""))

        state.is_teacher = same(cookies.get(TEACHER_COOKIE, ""), keys.teacher_cookie)
        is_student = self.config.is_open or same(cookies.get(STUDENT_COOKIE, ""), keys.student_cookie(room))
        if not (state.is_teacher or is_student):
            words = "This server needs its token. Open the link that your teacher shows, or that nablab printed."
            return refusal(connection, words, 403)
        return RedirectResponse(page, 303) if is_page and (token or not named) else None

    def _swap(self, page: str, cookie: str) -> Response:
        return RedirectResponse(page, 303, {"Set-Cookie": cookie, "Cache-Control": "no-store"})

    def _cookie(self, connection: HTTPConnection, name: str, value: str, path: str = "; Path=/") -> str:
        is_secure = connection.scope["scheme"] == "https" or (self.config.url or "").startswith("https:")
        return f"{name}={value}{path}; Max-Age={YEAR}; HttpOnly; SameSite=Lax" + "; Secure" * is_secure


def refusal(connection: HTTPConnection, words: str, status: int) -> Response:
    """The log never gets the URL, which may hold a token."""
    log.info("Refused %s: %s", connection.client.host if connection.client else "a request", words)
    return PlainTextResponse(words, status)


def hostname_of(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
