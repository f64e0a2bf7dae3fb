"""What one run, a sandboxed command of the checked project, may read, write, reach and use up."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from greenproof.model.policy import Limits
from greenproof.system.sandbox.loopback import Loopback
from greenproof.system.sandbox.visibility import Visibility

MIB = 2**20


class Network(Enum):
    NONE = auto()  # not even the servers that the project's set-up command started
    LOOPBACK = auto()  # localhost only
    OPEN = auto()


class CheckoutMount(NamedTuple):
    """Puts the scratch copy at the path of the user's checkout, so that absolute paths lead to the copy."""

    copy: Path
    checkout: Path


@dataclass(frozen=True)
class Confinement:
    writable: Path
    visibility: Visibility
    limits: Limits
    tmp: Path | None = None  # stands in for /tmp
    checkout_mount: CheckoutMount | None = None
    network: Network = Network.LOOPBACK
    ports: tuple[int, ...] = ()  # of the machine's loopback, to be reached from the run's
    loopback: Loopback | None = None  # shared with other runs, and already forwarding `ports`

    @property
    def visibility_without_checkout(self) -> Visibility:
        """For a sandbox that cannot put the copy over the user's tree."""
        if self.checkout_mount is None:
            return self.visibility
        return replace(self.visibility, hidden=self.visibility.hidden | {self.checkout_mount.checkout})

    @property
    def file_bytes(self) -> int:
        """The size that any one file may reach."""
        import resource

        most = self.limits.output_mib * MIB
        _, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
        is_unlimited = hard_limit < 0
        return most if is_unlimited else min(most, hard_limit)
