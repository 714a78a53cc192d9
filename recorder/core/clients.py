"""Keeps Python's HTTP clients from changing a hub, a tracker or a store before the first save.

The shield decides which requests those are, but it cannot read an encrypted request, and can only
fail a plain one. Here such a request is not sent and gets a reply, so that the script goes on.
"""

from __future__ import annotations

import contextlib
import errno
import io
import os
import socket
from typing import Any

from .patching import wrap
from .replies import MADE_UP, reply_to
from .shield import LONGEST_MESSAGE, ask

# A body that decides a reply is short. A longer body is an upload, and is not kept.
LONGEST_BODY = 1 << 20
JSON_HEADERS = {"Content-Type": "application/json"}
# How a request can start, or a GraphQL body that is sent apart from its request.
STARTS = (b"GET ", b"POST ", b"PUT ", b"PATCH ", b"DELETE ", b"MKCOL ", b"MOVE ", b"COPY ", b"{")


def is_refused(start: bytes, host: str = "", port: int = 0) -> bool:
    """Without a host, the server is taken to be outside the build."""
    if host in ("localhost", socket.gethostname()):
        with contextlib.suppress(OSError):
            host = socket.gethostbyname(host)
    return ask(f"request {host} {port} ".encode() + start) == "refused"


def is_answered_here(method: str, target: str, host: str, port: int) -> bool:
    """The real server has never heard of what a reply has made up."""
    return is_refused(f"{method} {target} HTTP/1.1".encode(), host, port) or MADE_UP in target


class AnsweringSocket:
    """Takes the place of a connection's socket for one request."""

    def __init__(self, origin: str, target: str) -> None:
        self.origin, self.target = origin, target
        self.sent = bytearray()
        self.always_ready = io.FileIO(os.devnull)

    def sendall(self, data: bytes) -> None:
        if len(self.sent) < LONGEST_BODY:
            self.sent += memoryview(data).cast("B")[:LONGEST_BODY]

    def makefile(self, *arguments: Any) -> io.BytesIO:
        body = reply_to(self.origin, self.target, bytes(self.sent).partition(b"\r\n\r\n")[2])
        head = f"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {len(body)}\r\n"
        return io.BytesIO(f"{head}Content-Type: application/json\r\n\r\n".encode() + body)

    def fileno(self) -> int:
        """botocore polls the socket before it sends a body."""
        return self.always_ready.fileno()

    def settimeout(self, seconds: float | None) -> None:
        """No call waits."""

    def close(self) -> None:
        self.always_ready.close()


def guard_http_client(module: Any) -> None:
    """urllib, urllib3, requests and botocore all send through this module."""

    def put_request(real: Any, link: Any, method: str, url: str, *args: Any, **more: Any) -> None:
        real(link, method, url, *args, **more)
        if is_answered_here(method, url, link.host, link.port or link.default_port):
            if link.sock is not None:
                link.sock.close()
            scheme = "https" if link.default_port == module.HTTPS_PORT else "http"
            link.sock = AnsweringSocket(f"{scheme}://{link.host}:{link.port}", url)

    wrap(module.HTTPConnection, "putrequest", put_request)


def guard_httpx(httpx: Any) -> None:
    def own_response(request: Any) -> Any:
        url, target = request.url, request.url.raw_path.decode()
        port = url.port or (443 if url.scheme == "https" else 80)
        if not is_answered_here(request.method, target, url.host, port):
            return None
        body = request.read() if isinstance(request.stream, httpx.ByteStream) else b""
        reply = reply_to(f"{url.scheme}://{url.netloc.decode()}", target, body[:LONGEST_BODY])
        return httpx.Response(200, headers=JSON_HEADERS, stream=httpx.ByteStream(reply))

    def handle(real: Any, transport: Any, request: Any) -> Any:
        return own_response(request) or real(transport, request)

    async def handle_later(real: Any, transport: Any, request: Any) -> Any:
        return own_response(request) or await real(transport, request)

    wrap(httpx.HTTPTransport, "handle_request", handle)
    wrap(httpx.AsyncHTTPTransport, "handle_async_request", handle_later)


def guard_ssl(ssl: Any) -> None:
    """Any other client, such as aiohttp, gets the error that the shield gives a plain request."""

    def write(real: Any, channel: Any, data: Any, *args: Any, **more: Any) -> Any:
        start = bytes(memoryview(data).cast("B")[:LONGEST_MESSAGE]) if len(data) else b""
        if start.startswith(STARTS):
            peer = channel.getpeername() if isinstance(channel, ssl.SSLSocket) else None
            if is_refused(start, *(peer[:2] if isinstance(peer, tuple) else ())):
                raise PermissionError(errno.EACCES, "a build with a target may only download")
        return real(channel, data, *args, **more)

    wrap(ssl.SSLSocket, "send", write)
    wrap(ssl.SSLSocket, "write", write)
    wrap(ssl.SSLObject, "write", write)


def guard_wandb(wandb: Any) -> None:
    """A program of its own sends for a run, and a mode in the script overrides WANDB_MODE."""

    def init(real: Any, *args: Any, **more: Any) -> Any:
        is_offline = (more.get("mode") or os.environ.get("WANDB_MODE")) == "offline"
        return real(*args, **more | {"mode": "offline" if is_offline else "disabled"})

    # A script's folder of W&B logs has the library's name, and may be imported in its place.
    if hasattr(wandb, "init"):
        wrap(wandb, "init", init)
