"""What the tests of hooks and sign-off share: a small project, people's keys, and an agent's calls."""

import json
import shutil
import subprocess

from support import CALC, need

TEST = CALC["test_calc.py"]
SKIPPED = {"test_calc.py": "import pytest\n" + TEST.replace("def test", "@pytest.mark.skip\ndef test")}
# A change of behaviour, with the test that follows it.
NEW_RULE = {"calc.py": "def add(a, b):\n    return a + b + 1\n", "test_calc.py": TEST.replace("== 5", "== 6")}


def make_key(folder, name):
    """The private key's path, and the line for the policy's signers."""
    need(shutil.which("ssh-keygen"), "ssh-keygen")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "a key", "-f", folder / name], check=True
    )
    return folder / name, f"{name}@example.com {(folder / f'{name}.pub').read_text().strip()}"


def call_hook(repo, event, agent="claude", **fields):
    payload = {"session_id": "s1", "cwd": str(repo.root), "hook_event_name": event, **fields}
    done = repo.cli("hook", agent, input=json.dumps(payload))
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")
