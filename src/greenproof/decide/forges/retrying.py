"""Tells urllib3 which refusals from GitHub or GitLab are worth another try, and how long to wait first."""

import json
import time
from functools import lru_cache
from typing import Any, Self

from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import MaxRetryError

from greenproof.model.text import clip

_MOST_RETRIES = 2
_RATE_LIMIT_STATUSES = (403, 429)  # GitHub answers a rate limit with either
_SERVER_ERRORS = range(500, 600)
_UNSTATED_WAIT_SECONDS = 60  # GitHub asks for at least this, where no header says how long
_MOST_COMPLAINT_BYTES = 4096


class ForgeRetry(Retry):
    """Waits out rate limits and, for a GET, outages. When it gives up, the last response is returned."""

    seconds_left = 0.0  # how much longer it may wait in all
    _pause_seconds = 0.0

    @classmethod
    def within(cls, seconds: float) -> Self:
        retry = cls(
            total=_MOST_RETRIES,
            connect=False,
            read=False,
            other=0,
            allowed_methods=None,
            status_forcelist={*_RATE_LIMIT_STATUSES, *_SERVER_ERRORS},
            respect_retry_after_header=False,
            raise_on_status=False,
        )
        retry.seconds_left = seconds
        return retry

    def increment(self, method: Any = None, url: Any = None, *args: Any, **details: Any) -> Self:
        """urllib3 calls this after a failed try. It returns the state for the next, or raises to give up."""
        following = super().increment(method, url, *args, **details)
        pause = _pause_seconds(method, details["response"], tries=len(following.history))
        if pause is None or pause > self.seconds_left:
            raise MaxRetryError(details["_pool"], url)
        following._pause_seconds = pause
        following.seconds_left = self.seconds_left - pause
        return following

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        time.sleep(self._pause_seconds)


def _pause_seconds(method: str, response: BaseHTTPResponse, tries: int) -> float | None:
    """None if another try would not help, or could do the same thing twice."""
    if is_rate_limit(response):
        stated = _stated_wait_seconds(response)
        return _UNSTATED_WAIT_SECONDS * tries if stated is None else stated
    if response.status in _SERVER_ERRORS and method == "GET":
        return tries
    return None


def is_rate_limit(response: BaseHTTPResponse) -> bool:
    if response.status == 403:  # which is also the answer to a token that lacks a permission
        return _stated_wait_seconds(response) is not None or "rate limit" in complaint_in(response).lower()
    return response.status == 429


def _stated_wait_seconds(response: BaseHTTPResponse) -> float | None:
    headers = response.headers
    if headers.get("Retry-After", "").isdecimal():
        return float(headers["Retry-After"])
    if headers.get("X-RateLimit-Remaining") == "0" and headers.get("X-RateLimit-Reset", "").isdecimal():
        return max(0, int(headers["X-RateLimit-Reset"]) - time.time()) + 1
    return None


@lru_cache(maxsize=1)  # a response's body can be read only once
def complaint_in(response: BaseHTTPResponse) -> str:
    """The message in the body of an error, or "" if it has none."""
    try:
        return clip(str(json.loads(response.read(_MOST_COMPLAINT_BYTES))["message"]))
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""
