"""A client for the JSON API of a forge (GitHub or GitLab): typed answers, paging, and rate limits."""

import json
import re
from collections.abc import Mapping
from contextlib import closing
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import msgspec
import urllib3

from greenproof.decide.forges.model import ForgeError
from greenproof.decide.forges.retrying import ForgeRetry, complaint_in, is_rate_limit
from greenproof.model.version import __version__

T = TypeVar("T")
_TIMEOUT_SECONDS = 30
_MOST_WAITED_SECONDS = 180  # over all the requests of one client
_MOST_REDIRECTS = 5
_MOST_PAGES = 100
_MAX_BYTES = 32 * 2**20
_NEXT_PAGE = re.compile(r'<([^>]+)>\s*;\s*rel="next"')  # in a Link header: <URL>; rel="next"
_PUBLIC_HEADERS = {"User-Agent": f"greenproof/{__version__}", "Content-Type": "application/json"}


class _Answer(NamedTuple):
    content: bytes
    next_page: str | None


class Api:
    """`headers` hold the token. Every method raises `ForgeError` unless the forge gives a usable answer."""

    def __init__(self, root: str, headers: Mapping[str, str]) -> None:
        self._root = root.rstrip("/")
        self._headers = {**_PUBLIC_HEADERS, **headers}
        self._seconds_left: float = _MOST_WAITED_SECONDS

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
        answer: T = _decoded(url, self._request(method, url, body).content, kind)
        return answer

    def every(self, path: str, kind: type[T]) -> list[T]:
        """The items on all the pages of a list."""
        separator = "&" if "?" in path else "?"
        url = f"{self._root}{path}{separator}per_page=100"
        items: list[T] = []
        for _ in range(_MOST_PAGES):
            answer = self._request("GET", url, None)
            items += _decoded(url, answer.content, list[kind])  # type: ignore[valid-type]
            if answer.next_page is None:
                return items
            url = answer.next_page
            if _server_of(url) != _server_of(self._root):
                raise ForgeError(f"the next page of {path} is on another server, which gets no token")
        raise ForgeError(f"{path} has more than {_MOST_PAGES} pages")

    def _request(self, method: str, url: str, body: object) -> _Answer:
        try:
            with _connections_for(url) as connections:
                response = self._open(connections, method, url, body)
                with closing(response):
                    return _answer_in(response, method, url)
        except ValueError:  # its message would show the token
            raise ForgeError("the token or the forge's address is malformed") from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise ForgeError(f"{urlsplit(url).netloc} cannot be reached: {error}") from None

    def _open(
        self, connections: urllib3.PoolManager, method: str, url: str, body: object
    ) -> urllib3.BaseHTTPResponse:
        response = connections.urlopen(
            method,
            url,
            body=None if body is None else json.dumps(body).encode(),
            headers=self._headers,
            redirect=False,
            retries=ForgeRetry.within(self._seconds_left),
            preload_content=False,
        )
        if isinstance(response.retries, ForgeRetry):
            self._seconds_left = response.retries.seconds_left
        location = response.get_redirect_location()
        if not location or method != "GET":
            return response
        # The token follows no redirect. urllib3 would keep it for one that stays on the same server.
        response.close()
        return connections.urlopen(
            "GET",
            urljoin(url, location),
            headers=_PUBLIC_HEADERS,
            retries=urllib3.Retry(
                _MOST_REDIRECTS, connect=False, read=False, respect_retry_after_header=False
            ),
            preload_content=False,
        )


def _server_of(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc


def _connections_for(url: str) -> urllib3.PoolManager:
    """Through the proxy that the environment names, if any, which urllib3 does not look for by itself."""
    scheme, host = _server_of(url)
    proxy = getproxies().get(scheme)
    if not proxy or proxy_bypass(host):
        return urllib3.PoolManager(timeout=_TIMEOUT_SECONDS)
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    address = urllib3.util.parse_url(proxy)
    login = urllib3.make_headers(proxy_basic_auth=unquote(address.auth or "") or None)
    return urllib3.ProxyManager(
        address._replace(auth=None).url, proxy_headers=login, timeout=_TIMEOUT_SECONDS
    )


def _answer_in(response: urllib3.BaseHTTPResponse, method: str, url: str) -> _Answer:
    path = urlsplit(url).path
    if not 200 <= response.status < 300:
        status = 429 if is_rate_limit(response) else response.status
        raise ForgeError(
            f"{method} {path} gave {response.status}: {complaint_in(response) or response.reason}",
            status=status,
            hint="Check the token's permissions."
            if status in (401, 403, 404)
            else "Run the job again later.",
        )
    content = response.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise ForgeError(f"the answer to {path} is larger than {_MAX_BYTES // 2**20} MiB")
    link = _NEXT_PAGE.search(response.headers.get("Link", ""))
    return _Answer(content, link[1] if link else None)


def _decoded(url: str, data: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(data or b"null", type=kind)
    except (ValueError, RecursionError) as error:
        raise ForgeError(f"the answer to {urlsplit(url).path} is not as documented: {error}") from None
