"""What this run of pytest was asked to do. ../pytest/runner.py writes the job's file."""

from __future__ import annotations

import json
import os
import sys

with open(os.environ["GREENPROOF_JOB"], encoding="utf-8") as _file:
    JOB = json.load(_file)
ROOT: str = JOB["root"]  # the top of the scratch copy
SCRATCH: str = os.path.dirname(os.path.dirname(JOB["out"]))  # holds the copy, and our own files
_MEMORY_BYTES = 2 * 2**30


def relative(path: object) -> str:
    """From the top of the scratch copy. A path outside it stays absolute."""
    full = str(path)
    if not (full + os.sep).startswith(ROOT + os.sep):
        full = os.path.realpath(full)
    inside = (full + os.sep).startswith(ROOT + os.sep)
    return full[len(ROOT) + 1 :].replace(os.sep, "/") if inside else full


def cap_memory() -> None:
    """Let this process grow by a fixed amount only. Other systems than Linux do not enforce it."""
    if sys.platform == "linux":
        import resource

        with open("/proc/self/statm") as statm:
            pages_in_use = int(statm.read().split()[0])
        _lower_limit(resource.RLIMIT_AS, pages_in_use * resource.getpagesize() + _MEMORY_BYTES)
        _lower_limit(resource.RLIMIT_FSIZE, _MEMORY_BYTES)


def _lower_limit(kind: int, most: int) -> None:
    import resource

    _, hard = resource.getrlimit(kind)
    is_unlimited = hard < 0
    resource.setrlimit(kind, (most if is_unlimited else min(most, hard), hard))
