"""What every back end of the sandbox offers.

A back end, such as bubblewrap, wraps a command of the checked project in another that confines it. A "run" is
one such command. It works in a scratch copy of the user's checkout.
"""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from greenproof.system.sandbox.confinement import Confinement
from greenproof.system.sandbox.loopback import Loopback

_PROGRAMS = Path(__file__).parent / "programs"


class Launch(NamedTuple):
    argv: list[str]
    keep_fds: Sequence[int] = ()


class Sandbox:
    """This class itself confines nothing: it stands for running without a sandbox."""

    name = "none"
    isolates = False  # a run cannot read the user's secrets, write their files, or reach other machines
    mounts_checkout = False  # the scratch copy is also found at the path of the user's tree
    private_tmp = False  # /tmp is the workspace's own
    ends_descendants = False  # all of a run's processes end with the first one
    # What a run can still reach, in words for the report.
    left_open: tuple[str, ...] = ("everything that you can reach",)

    def wrap(
        self, argv: Sequence[str], cwd: Path, confinement: Confinement, status_fd: int, held: ExitStack
    ) -> Launch:
        """How to start `argv` in `confinement`. What is put in `held` lasts as long as the run."""
        return Launch(list(argv))

    def started(self, status: bytes) -> bool:
        """Whether a run that has ended got as far as its command, given what went to `status_fd`."""
        return True

    def new_loopback(self, held: ExitStack) -> Loopback | None:
        """A private network with only localhost, for runs to share. None if they use the machine's."""
        return None


def program(name: str) -> list[str]:
    """The command for one of our scripts, which no variable, folder or package of a run can sway."""
    return [sys.executable, "-I", "-S", str(_PROGRAMS / f"{name}.py")]
