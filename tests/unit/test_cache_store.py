"""The store behind every cache."""

import os
import time

import pytest

from greenproof.system.cache import CacheStore
from greenproof.system.llm.cache import Replies, Reply


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data.replace(b"killed", b"passed")],
    ids=["empty", "cut short", "altered"],
)
def test_damaged_entry_is_a_miss_and_is_replaced(damage):
    store = CacheStore("things", days_kept=1)
    store.put("key", b"killed")
    (file,) = store.folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert store.get("key") is None
    store.put("key", b"killed")
    assert store.get("key") == b"killed"


@pytest.mark.parametrize(
    ("age_seconds", "most_bytes"), [(2 * 86400, 10_000), (60, 1500)], ids=["age", "size"]
)
def test_oldest_entries_go_first(age_seconds, most_bytes):
    store = CacheStore("things", days_kept=1)
    store.put("old", bytes(1000))
    (file,) = store.folder.iterdir()
    os.utime(file, (time.time() - age_seconds,) * 2)
    store.put("recent", bytes(1000))
    CacheStore("things", days_kept=1, most_bytes=most_bytes).put("new", b"1")
    assert [store.get(key) for key in ("old", "recent", "new")] == [None, bytes(1000), b"1"]


def test_reply_comes_back_marked_as_cached():
    Replies().keep(["request"], Reply("yes", 1, 2))
    assert Replies().recall(["request"]) == Reply("yes", 1, 2, cached=True)
    assert Replies().recall(["another"]) is None
