"""The cache of a model's replies."""

import pytest

from greenproof.system.llm import cache


@pytest.mark.parametrize("damage", [b"", b"{", b"[]", b'{"text": "\xff"}', b'{"other": ' + b"[" * 9999])
def test_damaged_reply_is_a_miss_and_is_replaced(damage):
    file, reply = cache.file_for("request"), cache.Reply("yes", 1, 1)
    cache.keep(file, reply)
    file.write_bytes(damage)
    assert cache.recall(file) is None
    cache.keep(file, reply)
    assert cache.recall(file).text == "yes"
