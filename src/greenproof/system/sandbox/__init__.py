"""The one way in which a checked project's code is started: in the best sandbox that works here.

The back ends are bubblewrap and Landlock on Linux, and Seatbelt on macOS. Each must first pass the "canary",
a script that tries to read and write files that it should not reach.
"""

import os
import shutil
import sys
from collections.abc import Mapping
from functools import cache

from greenproof.model.errors import CannotCheck
from greenproof.model.policy import Isolation, SandboxMode
from greenproof.system.sandbox import canary
from greenproof.system.sandbox.backend import Sandbox
from greenproof.system.sandbox.running import Sandboxed

__all__ = ["KEY_VARIABLE", "Sandbox", "Sandboxed", "available", "choose", "environment"]

# The key to the tests that the change's author must not see. It reaches no run, whatever the policy says.
KEY_VARIABLE = "GREENPROOF_HOLDOUT_KEY"
# Whatever else is in greenproof's environment may be a secret.
_HARMLESS_VARIABLES = (
    *("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "TERM", "CI", "USER", "LOGNAME", "SHELL"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"),
    *("PYTHONPATH", "PYTHONUTF8", "PYENV_ROOT", "PYENV_VERSION", "DJANGO_SETTINGS_MODULE"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT"),
)


def choose(mode: SandboxMode, *, wanted: bool = True) -> Sandbox:
    """The first back end that passes the canary. Raises `CannotCheck` if none does.

    `wanted` is false if the user has asked to run without one.
    """
    if mode == "required" and not wanted:
        raise CannotCheck(
            'no code was run without a sandbox, since the policy has sandbox.mode = "required"',
            hint="Leave out --no-sandbox, or pass another policy with --policy.",
        )
    if mode == "off" or not wanted:
        return Sandbox()
    faults = []
    candidates = {"linux": (_bubblewrap, _landlock), "darwin": (_seatbelt,)}.get(sys.platform, ())
    for candidate in candidates:
        try:
            return candidate()
        except CannotCheck as error:
            faults.append(error.message)
    way_out = 'set sandbox.mode = "off" in the policy'
    if mode == "auto":
        way_out = f"pass --no-sandbox (sandbox=False in Python) or {way_out}"
    install = "Install bubblewrap. " if sys.platform == "linux" else ""
    raise CannotCheck(
        f"no code was run, since no sandbox works here ({'; '.join(faults) or sys.platform + ' has none'})",
        hint=f"{install}If you trust the change, or the machine is a throwaway one, {way_out}.",
    )


def available() -> bool:
    try:
        return choose("auto").isolates
    except CannotCheck:
        return False


def _bubblewrap() -> Sandbox:
    return _bubblewrap_at(shutil.which("bwrap"))


@cache
def _bubblewrap_at(program: str | None) -> Sandbox:
    from greenproof.system.sandbox import bubblewrap

    if program is None:
        raise CannotCheck("bubblewrap: it is not installed")
    *preferred, plainest = bubblewrap.variants(program)
    for variant in preferred:
        if canary.fault(variant) is None:
            return variant
    return _checked_by_canary(plainest)


def _landlock() -> Sandbox:
    from greenproof.system.sandbox.landlock import Landlock

    return _checked_by_canary(Landlock())


def _seatbelt() -> Sandbox:
    from greenproof.system.sandbox.seatbelt import Seatbelt

    return _checked_by_canary(Seatbelt())


def _checked_by_canary(sandbox: Sandbox) -> Sandbox:
    if (fault := canary.fault(sandbox)) is not None:
        raise CannotCheck(f"{sandbox.name}: {fault}")
    return sandbox


def environment(isolation: Isolation) -> Mapping[str, str]:
    """The variables that a run inherits. The sandbox's own process gets no others either."""
    names = (name for name in (*_HARMLESS_VARIABLES, *isolation.pass_env) if name != KEY_VARIABLE)
    passed = {name: os.environ[name] for name in names if name in os.environ}
    return passed | isolation.env
