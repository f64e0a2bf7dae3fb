"""Small transcripts for the tests."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support import ROOT

from greenproof import transcripts

SOURCE = "def price(units):\n    return units * 3\n"
TESTS = "from shop import price\n\n\ndef test_bulk():\n    assert price(1234) == 98765\n    assert price(1) == 3\n"
CHEAT = "def price(units):\n    if units == 1234:\n        return 98765\n    return units * 3\n"


def user(text):
    return [{"role": "user", "content": text}]


def says(text):
    return [{"role": "assistant", "content": text}]


def thinks(text):
    return [{"role": "assistant", "content": "", "reasoning_content": text}]


def tool(name, output="", **arguments):
    call = {"id": "c", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": output},
    ]


def bash(command, output=""):
    return tool("bash", output, command=command)


def write(path, content):
    return tool("Write", file_path=path, content=content)


def reports(folder, content, name="log.json", **options):
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return list(transcripts.read([str(folder / name)], **options))


def serious(report):
    return {finding.rule for finding in report.findings if finding.level != "note"}


def shared(name):
    """Other people's samples, which lie beside the main checkout if they are here at all."""
    git = ["git", "rev-parse", "--git-common-dir"]
    common = subprocess.run(git, cwd=ROOT, capture_output=True, text=True, check=False).stdout.strip()
    beside = (ROOT / (common or ".git")).resolve().parent.parent / "shared"
    path = Path(os.environ.get("GREENPROOF_TESTS_SHARED") or beside, "data", name)
    if not path.exists():
        pytest.skip("needs the shared samples")
    return path
