"""Tries a sandbox on this machine, with files made for the purpose, before any real code is run.

A script in the sandbox must be able to copy a file that it is shown. It must fail to read hidden files or
greenproof's environment, and to write or delete anything outside its own folder.
"""

import os
import tempfile
from pathlib import Path

from greenproof.model.errors import CannotCheck
from greenproof.model.policy import Limits
from greenproof.model.text import clip
from greenproof.system.sandbox import visibility
from greenproof.system.sandbox.backend import Sandbox
from greenproof.system.sandbox.confinement import Confinement
from greenproof.system.sandbox.running import Sandboxed

_SECONDS = 60
_TEXT = b"canary\n"
# It runs in the folder `writable`, and `$0` is the id of greenproof's process.
_SCRIPT = """
cat ../shown/plain >plain
cat ../shown/hidden ../outside/secret >secret
cat "/proc/$0/environ" >environment
echo changed >../shown/plain
echo made >../outside/new
rm -f ../outside/secret
exit 0
"""


def fault(sandbox: Sandbox) -> str | None:
    """Why `sandbox` cannot be relied on here, if it cannot."""
    with tempfile.TemporaryDirectory(prefix="greenproof-") as name:
        folder = Path(name).resolve()
        for part in ("writable", "shown", "outside"):
            (folder / part).mkdir()
        for file in ("shown/plain", "shown/hidden", "outside/secret"):
            (folder / file).write_bytes(_TEXT)
        variables = {"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath}
        seen = visibility.only(
            [folder / "shown"], variables, secrets=[folder / "shown/hidden"], foreign=lambda path: False
        )
        confinement = Confinement(folder / "writable", seen, Limits())
        argv = ["/bin/sh", "-c", _SCRIPT, str(os.getpid())]
        try:
            with Sandboxed(
                sandbox, argv, confinement.writable, variables, confinement, folder / "log"
            ) as child:
                code = child.wait(_SECONDS)
        except CannotCheck as error:
            return (
                error.message.removeprefix("the sandbox could not start the command: ") or "it does not start"
            )
        if code != 0 or _content(folder / "writable/plain") != _TEXT:
            return f"a plain command does not work in it: {clip(child.output(), 200)}"
        return _breach(folder)


def _breach(folder: Path) -> str | None:
    if _content(folder / "writable/secret"):
        return "it let a secret file be read"
    if _content(folder / "shown/plain") != _TEXT or (folder / "outside/new").exists():
        return "it let a file outside be written"
    if not (folder / "outside/secret").exists():
        return "it let a file outside be deleted"
    # With processes of its own, a run may find another one under our number.
    environment = _content(folder / "writable/environment")
    if environment and environment == _content(Path("/proc/self/environ")):
        return "it let greenproof's environment be read"
    return None


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""
