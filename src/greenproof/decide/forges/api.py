"""A forge's JSON API: typed answers, paging, and rate limits."""

import json
import re
import time
import urllib.error
import urllib.request
from collections.abc import Mapping
from email.message import Message
from http.client import HTTPException
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from greenproof.decide.forges.model import ForgeError
from greenproof.model.text import clip
from greenproof.model.version import __version__

T = TypeVar("T")
_TIMEOUT_SECONDS = 30
_MOST_WAITED_SECONDS = 180
_MOST_TRIES = 3
_MOST_PAGES = 100
_MAX_BYTES = 32 * 2**20
_NEXT = re.compile(r'<([^>]+)>\s*;\s*rel="next"')


class Api:
    def __init__(self, root: str, headers: Mapping[str, str]) -> None:
        self._root = root.rstrip("/")
        self._headers = {"User-Agent": f"greenproof/{__version__}", **headers}
        self._waited = 0.0

    def get(self, path: str, kind: type[T]) -> T:
        return self.send("GET", path, None, kind)

    def find(self, path: str, kind: type[T]) -> T | None:
        """None for a 404, which is also the answer about something that the token may not see."""
        try:
            return self.get(path, kind)
        except ForgeError as error:
            if error.status == 404:
                return None
            raise

    def send(self, method: str, path: str, body: object, kind: type[T]) -> T:
        url = path if "://" in path else self._root + path
        answer: T = _decoded(url, self._request(method, url, body)[0], kind)
        return answer

    def every(self, path: str, kind: type[T]) -> list[T]:
        url, found = f"{self._root}{path}{'&' if '?' in path else '?'}per_page=100", []
        for _ in range(_MOST_PAGES):
            data, headers = self._request("GET", url, None)
            found += _decoded(url, data, list[kind])  # type: ignore[valid-type]
            following = _NEXT.search(headers.get("Link", ""))
            if following is None:
                return found
            url = following[1]
            if urlsplit(url)[:2] != urlsplit(self._root)[:2]:
                raise ForgeError(f"the next page of {path} is on another server, which gets no token")
        raise ForgeError(f"{path} has more than {_MOST_PAGES} pages")

    def _request(self, method: str, url: str, body: object) -> tuple[bytes, Message]:
        for tries in range(1, _MOST_TRIES + 1):
            try:
                return self._once(method, url, body)
            except urllib.error.HTTPError as error:
                with error:
                    said = _complaint(error.read(4096))
                pause = _rate_limit(error, said, tries)
                limited = pause is not None
                if not limited and error.code >= 500 and method == "GET":
                    pause = tries
                if pause is None or tries == _MOST_TRIES or self._waited + pause > _MOST_WAITED_SECONDS:
                    denied = error.code in (401, 403, 404) and not limited
                    raise ForgeError(
                        f"{method} {urlsplit(url).path} gave {error.code}: {said or error.reason}",
                        status=429 if limited else error.code,
                        hint="Check the token's permissions." if denied else "Run the job again later.",
                    ) from None
                self._waited += pause
                time.sleep(pause)
            except (OSError, HTTPException) as error:
                raise ForgeError(f"{urlsplit(url).netloc} cannot be reached: {error}") from None
            except ValueError:  # its message would show the token
                raise ForgeError("the token or the forge's address is malformed") from None
        raise AssertionError

    def _once(self, method: str, url: str, body: object) -> tuple[bytes, Message]:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, data, {"Content-Type": "application/json"}, method=method)
        for name, value in self._headers.items():
            request.add_unredirected_header(name, value)  # the token must not follow a redirect
        with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as reply:
            content = reply.read(_MAX_BYTES + 1)
            if len(content) > _MAX_BYTES:
                raise ForgeError(
                    f"the answer to {urlsplit(url).path} is larger than {_MAX_BYTES // 2**20} MiB"
                )
            return content, reply.headers


def _decoded(url: str, data: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(data or b"null", type=kind)
    except (ValueError, RecursionError) as error:
        raise ForgeError(f"the answer to {urlsplit(url).path} is not as documented: {error}") from None


def _complaint(data: bytes) -> str:
    try:
        return clip(str(json.loads(data)["message"]))
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""


def _rate_limit(error: urllib.error.HTTPError, said: str, tries: int) -> float | None:
    """The seconds to wait, if this is a rate limit. GitHub also answers one with 403."""
    headers = error.headers
    if error.code not in (403, 429):
        return None
    if headers.get("Retry-After", "").isdecimal():
        return float(headers["Retry-After"])
    if headers.get("X-RateLimit-Remaining") == "0" and headers.get("X-RateLimit-Reset", "").isdecimal():
        return max(0, int(headers["X-RateLimit-Reset"]) - time.time()) + 1
    return 60 * tries if error.code == 429 or "rate limit" in said.lower() else None
