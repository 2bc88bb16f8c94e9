"""Serves the playground on 127.0.0.1, and answers only requests from its own page."""

import secrets
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from pla_flow.errors import WorkflowError
from pla_flow.play.session import Session
from pla_flow.text.formats import json_line

# A browser keeps a drawing for one address. So the same port is used each time, if it is free.
USUAL_PORT = 8765
_MOST_BYTES = 100_000
_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "connect-src 'self'; frame-ancestors 'none'"
)


class _Server(ThreadingHTTPServer):
    allow_reuse_address = sys.platform != "win32"  # on Windows, this would let two servers share a port


def server_for(port: int | None, session: Session) -> ThreadingHTTPServer:
    # Another web site can send a request here. But it cannot read our page, so it does not know the token.
    token = secrets.token_urlsafe()
    one_at_a_time = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        timeout, disable_nagle_algorithm = 10, True

        def do_GET(self) -> None:
            if self._is_ours() and self.path == "/":
                self._send(200, "text/html", session.page(token))
            else:
                self._send(404 if self._is_ours() else 403, "text/plain", "Open the address that plaflow printed.")

        def do_POST(self) -> None:
            size = self.headers.get("Content-Length", "")
            given = self.headers.get("X-Token", "")
            if not self._is_ours() or not secrets.compare_digest(given.encode(), token.encode()):
                self._refuse(403, "This page is from an earlier `plaflow play`. Reload it.")
            elif self.path != "/train" or not size.isdecimal() or int(size) > _MOST_BYTES:
                self._refuse(400, f"Post at most {_MOST_BYTES:,} bytes to /train.")
            else:
                self._answer(self.rfile.read(int(size)))

        def _answer(self, body: bytes) -> None:
            with one_at_a_time:
                answer = session.answer(body)
            self._send(200, "application/json", json_line(answer))

        def _is_ours(self) -> bool:
            """Another site can point its own name at 127.0.0.1 (DNS rebinding). The Host header then has that name."""
            host = self.headers.get("Host")
            _, own_port = self.connection.getsockname()
            is_local = host in (f"127.0.0.1:{own_port}", f"localhost:{own_port}")
            return is_local and self.headers.get("Origin") in (None, f"http://{host}")

        def _refuse(self, status: int, why: str) -> None:
            self._send(status, "application/json", json_line({"error": why}))

        def _send(self, status: int, kind: str, text: str) -> None:
            content = text.encode(errors="replace")
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Content-Security-Policy", _POLICY)
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            with suppress(ConnectionError):  # the page was closed while it waited
                self.wfile.write(content)

        def log_message(self, format: str, *arguments: Any) -> None:
            pass

    if port is None:
        with suppress(OSError):
            return _Server(("127.0.0.1", USUAL_PORT), Handler)
    try:
        return _Server(("127.0.0.1", port or 0), Handler)
    except OSError as error:
        raise WorkflowError(f"cannot listen on port {port}: {error.strerror}. Choose another with --port.") from error
