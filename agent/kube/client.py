"""Requests to the API server."""

from __future__ import annotations

import json
import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import urlencode

import urllib3

from volready import __version__
from volready.agent.common.errors import UnavailableError
from volready.agent.common.masking import redact
from volready.agent.common.objects import Object, mapping_at, text_at
from volready.agent.kube.budget import Budget
from volready.agent.kube.channel import Channel
from volready.agent.kube.credentials import Credentials
from volready.agent.kube.errors import ApiError, TooLargeError
from volready.agent.kube.transport import describe, open_pool
from volready.checks.host.errand import Errand
from volready.checks.text import shorten

__all__ = ["ApiError", "Client", "Params", "Stream"]

Params = Mapping[str, str | int | Sequence[str]]

PAGE_SIZE = 250
PAGE_BYTES = 2 << 20  # JSON takes about ten times its size once parsed
BODY_LIMIT = 256 << 20
EVENT_LIMIT = 16 << 20
SILENCE = 75.0  # of a watch, before it is opened anew; the server sends a bookmark about every minute
_CHUNK = 64 << 10
_JSON = "application/json"
# A plain merge patch would replace a Node's whole list of conditions, the kubelet's included.
_STRATEGIC_MERGE = "application/strategic-merge-patch+json"
_NO_ANSWER = (urllib3.exceptions.HTTPError, OSError, ValueError)


class _Request(NamedTuple):
    method: str
    path: str
    params: Params | None = None
    body: Object | None = None
    accept: str | None = None
    lasts: float = 0  # for a watch: how long its body may take
    most_bytes: int = 0  # of its answer, if less than BODY_LIMIT
    seconds: float = 0  # in place of the client's timeout
    upgrade: Mapping[str, str] | None = None  # the headers that ask for another protocol
    content_type: str = _JSON


class _Answer(NamedTuple):
    response: urllib3.BaseHTTPResponse
    data: bytes | bytearray


class _Overflow(ValueError):
    pass


def _decode(data: bytes | bytearray) -> Object:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise ValueError("its answer is not a JSON object")
    return document


def _read(response: urllib3.BaseHTTPResponse, deadline: float, limit: int) -> bytearray:
    data = bytearray()
    try:
        while chunk := response.read1(_CHUNK, decode_content=True):
            data += chunk
            if len(data) > limit:
                raise _Overflow(f"its answer is larger than {limit >> 20} MiB")
            if time.monotonic() > deadline:
                raise TimeoutError
    except BaseException:
        response.close()
        raise
    finally:
        response.release_conn()
    return data


def _slim(item: Object) -> Object:
    """Drop the record of who wrote which field: it is often half of an object, and nothing here reads it."""
    if isinstance(metadata := item.get("metadata"), dict):
        metadata.pop("managedFields", None)
    return item


class Stream:
    """The events of one watch."""

    def __init__(self, response: urllib3.BaseHTTPResponse, lasts: float, what: str) -> None:
        self._response, self._what = response, what
        self._deadline = time.monotonic() + lasts
        self._may_fall_silent = lasts > SILENCE
        self.fell_silent = False

    def __iter__(self) -> Iterator[tuple[str, Object]]:
        try:
            for line in self._lines():
                event = _decode(line)
                if not isinstance(event.get("object"), dict):
                    raise ValueError("an event holds no object")
                yield str(event.get("type")), _slim(event["object"])
        except _NO_ANSWER as error:
            # Either nothing has changed, or a proxy has dropped the watch and still answers keep-alives.
            self.fell_silent = self._may_fall_silent and isinstance(
                error, urllib3.exceptions.ReadTimeoutError
            )
            if not self.fell_silent:
                raise ApiError(0, f"{self._what} broke off: {describe(error)}") from None

    def _lines(self) -> Iterator[bytearray]:
        rest = bytearray()
        while chunk := self._response.read1(_CHUNK):
            rest += chunk
            if b"\n" in chunk:
                *lines, rest = rest.split(b"\n")
                yield from filter(bytearray.strip, lines)
            if len(rest) > EVENT_LIMIT:
                raise ValueError(f"an event is larger than {EVENT_LIMIT >> 20} MiB")
            if time.monotonic() > self._deadline:
                raise TimeoutError

    def interrupt(self) -> None:
        """From another thread: make the reader return."""
        with suppress(OSError, ValueError, RuntimeError):  # it has ended already
            self._response.shutdown()


class Client:
    """Thread-safe. Each call returns within `timeout` seconds, retries included, or raises ApiError.

    A credential plugin has a deadline of its own. Redirects are never followed. Reads first wait for `reads`.
    With `page_bytes`, a list whose page is larger is asked for again in shorter pages.
    """

    def __init__(
        self,
        credentials: Credentials,
        *,
        timeout: float = 30.0,
        reads: Budget | None = None,
        page_bytes: int = 0,
    ) -> None:
        self._reads, self._page_bytes = reads, page_bytes
        self.credentials = credentials
        self.timeout = timeout
        self.kubectl_flags: list[str] = []  # without which kubectl could reach another cluster
        self._lock = threading.Lock()
        self._current: tuple[Channel, urllib3.PoolManager] | None = None

    def get(
        self, path: str, params: Params | None = None, accept: str | None = None, *, seconds: float = 0
    ) -> Object:
        """`seconds` takes the place of the client's timeout."""
        return self._call(_Request("GET", path, params, accept=accept, seconds=seconds))

    def read_text(self, path: str, params: Params, seconds: float) -> str:
        """An answer that is not JSON, such as a log."""
        request = _Request("GET", path, params, accept="*/*", most_bytes=EVENT_LIMIT, seconds=seconds)
        return self._send(request).data.decode(errors="replace")

    def create(self, path: str, body: Object) -> Object:
        return self._call(_Request("POST", path, body=body))

    def replace(self, path: str, body: Object) -> Object:
        return self._call(_Request("PUT", path, body=body))

    def patch(self, path: str, body: Object) -> Object:
        """A strategic merge patch. With metadata.resourceVersion, it fails with 409 on a changed object."""
        return self._call(_Request("PATCH", path, body=body, content_type=_STRATEGIC_MERGE))

    def merge(self, path: str, body: Object) -> Object:
        """A plain merge patch, which custom resources take too."""
        return self._call(_Request("PATCH", path, body=body, content_type="application/merge-patch+json"))

    def delete(self, path: str, preconditions: Object | None = None) -> Object:
        """With a uid or a resourceVersion in `preconditions`, it fails with 409 on any other object."""
        body = {"preconditions": preconditions} if preconditions else None
        return self._call(_Request("DELETE", path, body=body))

    def list(
        self, path: str, params: Params | None = None, *, on_version: Callable[[str], None] | None = None
    ) -> Iterator[Object]:
        """Every item, with its kind and apiVersion, holding one page in memory at a time."""
        query: dict[str, Any] = {"limit": PAGE_SIZE, **(params or {})}
        while True:
            try:
                page = self._page(path, query)
            except ApiError as error:
                if error.status != 410 or error.resume in ("", query.get("continue")):
                    raise
                query["continue"] = error.resume  # the same place in a newer snapshot
                continue
            metadata, items = mapping_at(page, "metadata"), page.pop("items", True) or []
            if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
                raise ApiError(0, f"the answer to GET {path} is not a list")
            if on_version and "continue" not in query:
                on_version(text_at(metadata, "resourceVersion"))
            kind = {"kind": text_at(page, "kind").removesuffix("List"), "apiVersion": page.get("apiVersion")}
            items.reverse()
            while items:
                yield _slim(kind | items.pop())
            if not metadata.get("continue"):
                return
            if metadata["continue"] == query.get("continue"):
                raise ApiError(0, f"the list {path} does not end: a page was sent twice")
            query.pop("resourceVersion", None)
            query["continue"] = metadata["continue"]

    def _page(self, path: str, query: dict[str, Any]) -> Object:
        """Changes `query`, so that later pages are as short as this one had to be."""
        while self._page_bytes and (size := int(query["limit"])) > 1:
            try:
                return self._call(_Request("GET", path, query, most_bytes=self._page_bytes))
            except TooLargeError:
                # The server's cache, which a resourceVersion of 0 asks for, ignores the limit.
                if query.pop("resourceVersion", None) is None:
                    query["limit"] = max(1, size // 4)
        return self.get(path, query)

    @contextmanager
    def watch(self, path: str, params: Params, seconds: int) -> Iterator[Stream]:
        """One watch, which the server is asked to end after `seconds`. Most callers want watch.follow."""
        query = {**params, "watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": seconds}
        request = _Request("GET", path, query, lasts=seconds + self.timeout)
        response = self._send(request).response
        stream = Stream(response, request.lasts, f"the watch of {path}")
        try:
            yield stream
        finally:
            response.close()
            response.release_conn()
            if stream.fell_silent:
                self._drop_idle_connections()

    @contextmanager
    def upgrade(
        self, path: str, params: Params, headers: Mapping[str, str]
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """A response whose connection now speaks the protocol that `headers` ask for."""
        response = self._send(_Request("GET", path, params, accept="*/*", upgrade=headers)).response
        try:
            yield response
        finally:
            response.close()
            response.release_conn()

    def _drop_idle_connections(self) -> None:
        """What silenced one connection may have silenced the others, and each would cost a timeout."""
        with self._lock:
            if self._current:
                self._current[1].clear()

    def close(self) -> None:
        with self._lock:
            if self._current:
                self._current[1].clear()
            self._current = None

    def _pool(self, channel: Channel) -> urllib3.PoolManager:
        with self._lock:
            if self._current is None or self._current[0] != channel:
                try:
                    # Requests under way keep the old pool, which closes with its last user.
                    self._current = channel, open_pool(channel)
                except ValueError:
                    # A certificate and its key in two files do not change at the same instant.
                    if self._current is None or self._current[0].server != channel.server:
                        raise
            return self._current[1]

    def _call(self, request: _Request) -> Object:
        data = self._send(request).data
        try:
            return _slim(_decode(data))
        except ValueError as error:
            raise ApiError(0, f"{request.method} {request.path} reached no API server: {error}") from None

    def _send(self, request: _Request) -> _Answer:
        left = request.seconds or self.timeout
        may_log_in = True
        may_repeat = request.method != "POST"
        while True:
            if self._reads and request.method == "GET":
                self._reads.spend()
            try:
                access = self.credentials.current()
            except UnavailableError as error:
                raise ApiError(0, str(error)) from None
            started = time.monotonic()
            try:
                answer = self._exchange(request, access.channel, access.headers, left)
            except _NO_ANSWER as error:
                # A connection kept from an earlier request may have been dropped on the way.
                if not (may_repeat and isinstance(error, urllib3.exceptions.ProtocolError)):
                    what = f"{request.method} {request.path}"
                    if isinstance(error, (TimeoutError, urllib3.exceptions.TimeoutError)):
                        self._drop_idle_connections()
                    raise (TooLargeError if isinstance(error, _Overflow) else ApiError)(
                        0, f"no answer from {access.channel.server} to {what}: {describe(error)}"
                    ) from None
                may_repeat, pause = False, 0.0
            else:
                if answer.response.status in ((101,) if request.upgrade else range(200, 300)):
                    return answer
                pause = _retry_after(answer.response)
                if answer.response.status == 401 and may_log_in:
                    self.credentials.refused()
                    may_log_in, pause = False, 0.0
                elif time.monotonic() - started + pause >= left * 0.9:
                    raise _refusal(request, access.channel.server, answer)
            time.sleep(pause)
            left = max(left - (time.monotonic() - started), 0.01)

    def _exchange(
        self, request: _Request, channel: Channel, identity: tuple[tuple[str, str], ...], seconds: float
    ) -> _Answer:
        pool, deadline = self._pool(channel), time.monotonic() + seconds
        headers = urllib3.HTTPHeaderDict(identity)
        headers.update({"Accept": request.accept or _JSON, "User-Agent": f"volready/{__version__}"})
        headers.update(request.upgrade or {})
        if not request.lasts:
            headers["Accept-Encoding"] = "gzip"
        if request.body is not None:
            headers["Content-Type"] = request.content_type

        query = urlencode(request.params or {}, doseq=True)

        def exchange() -> _Answer:
            response = pool.urlopen(
                request.method,
                channel.server + request.path + (f"?{query}" if query else ""),
                body=None if request.body is None else json.dumps(request.body).encode(),
                headers=headers,
                timeout=urllib3.Timeout(
                    connect=min(seconds, 10), read=min(request.lasts, SILENCE) or seconds
                ),
                redirect=False,
                preload_content=False,
            )
            streams = response.status == 101 if request.upgrade else request.lasts and response.status == 200
            return _Answer(
                response, b"" if streams else _read(response, deadline, request.most_bytes or BODY_LIMIT)
            )

        # Socket timeouts cover neither a name look-up nor a trickle.
        return Errand("api-request").run(seconds, exchange)


def _retry_after(response: urllib3.BaseHTTPResponse) -> float:
    """How long the server asks us to wait, spread out so that its clients do not return together."""
    asked = response.headers.get("Retry-After", "")
    if (response.status == 429 or response.status >= 500) and asked.isdecimal():
        return max(float(asked), 0.1) * random.uniform(1, 1.5)
    return float("inf")


def _refusal(request: _Request, server: str, answer: _Answer) -> ApiError:
    status, resume = answer.response.status, ""
    try:
        document = _decode(answer.data)
        said, resume = str(document["message"]), document.get("metadata", {}).get("continue", "")
    except (ValueError, KeyError, AttributeError):
        said = " ".join(answer.data[:1000].decode(errors="replace").split())
    if status == 401:
        said = "the credentials are wrong or have expired"
    elif 300 <= status < 400:
        said = "a redirect, which is not followed"
    said = redact(said[:2000])  # a proxy or a webhook may echo a token
    message = f"{server} refused {request.method} {request.path} with {status}: {shorten(said, 600)}"
    return ApiError(status, message.removesuffix(": "), resume=resume)
