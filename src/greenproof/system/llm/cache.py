"""Remembers models' replies, so that the same request is paid for once."""

import json

import msgspec

from greenproof.system.cache import CacheStore


class Reply(msgspec.Struct, frozen=True):
    text: str
    input_tokens: int
    output_tokens: int
    cached: bool = False


class Replies:
    """A request is any JSON value that holds all that the reply depends on."""

    def __init__(self) -> None:
        self._store = CacheStore("replies-2", days_kept=30)

    def recall(self, request: object) -> Reply | None:
        data = self._store.get(json.dumps(request))
        if data is None:
            return None
        return msgspec.structs.replace(msgspec.json.decode(data, type=Reply), cached=True)

    def keep(self, request: object, reply: Reply) -> None:
        self._store.put(json.dumps(request), msgspec.json.encode(reply))
