"""Makes Landlock rulesets, which a sandboxed command's first process then applies to itself.

Landlock is the part of Linux by which a process gives up access to files and ports. Python has no binding for
it, so the system calls are made by number. The bits and packed structs are those of `linux/landlock.h`.
"""

import ctypes
import os
import stat
import struct
import weakref
from collections.abc import Collection
from pathlib import Path

# The first version of Landlock's interface that can restrict each of these.
TRUNCATING_ABI, TCP_ABI, DEVICE_CONTROL_ABI, SCOPES_ABI, NAMED_SOCKETS_ABI = 3, 4, 5, 6, 9

_EXECUTE, _WRITE_FILE, _READ_FILE, LIST = 1 << 0, 1 << 1, 1 << 2, 1 << 3
_MOVE, _TRUNCATE, _CONTROL_DEVICE, _CONNECT_SOCKET = 1 << 13, 1 << 14, 1 << 15, 1 << 16
EVERYTHING = (1 << 17) - 1
READ = _EXECUTE | _READ_FILE | LIST | _CONNECT_SOCKET
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONTROL_DEVICE | _CONNECT_SOCKET
ABSTRACT_SOCKETS, SIGNALS = 1 << 0, 1 << 1
_CONNECT_TCP = 1 << 1

_CREATE_RULESET, _ADD_RULE = 444, 445
_ASK_VERSION = 1
_PATH_RULE, _PORT_RULE = 1, 2
_syscall = ctypes.CDLL(None, use_errno=True).syscall


def kernel_abi() -> int:
    """0 if the kernel has no Landlock, or it is switched off."""
    return max(0, int(_syscall(*map(ctypes.c_long, (_CREATE_RULESET, 0, 0, _ASK_VERSION)))))


def file_rights(abi: int) -> int:
    """Those that a kernel can withhold."""
    rights = EVERYTHING
    if abi < NAMED_SOCKETS_ABI:
        rights &= ~_CONNECT_SOCKET
    if abi < DEVICE_CONTROL_ABI:
        rights &= ~_CONTROL_DEVICE
    return rights


class Ruleset:
    """Withholds the given rights, except where a rule allows them."""

    def __init__(self, *, files: int = 0, network: int = 0, scopes: int = 0) -> None:
        self._withheld_file_rights = files
        attributes = struct.pack("QQQ", files, network, scopes)
        self.fd = _call(_CREATE_RULESET, attributes, len(attributes), 0)
        self._closing = weakref.finalize(self, os.close, self.fd)

    def close(self) -> None:
        self._closing()

    def allow(self, path: Path, rights: int) -> None:
        """For all beneath `path`. A link is passed over: where it leads has rules of its own."""
        try:
            fd = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return
        try:
            mode = os.fstat(fd).st_mode
            rights &= self._withheld_file_rights
            if not stat.S_ISDIR(mode):
                rights &= _FOR_FILES
            if rights and not stat.S_ISLNK(mode):
                _call(_ADD_RULE, self.fd, _PATH_RULE, struct.pack("=Qi", rights, fd), 0)
        finally:
            os.close(fd)


def all_ports_but(closed: Collection[int]) -> Ruleset:
    """Landlock can only allow ports, one at a time. So this takes a tenth of a second."""
    # A ruleset that says nothing of moving files between folders forbids it.
    ruleset = Ruleset(files=_MOVE, network=_CONNECT_TCP)
    ruleset.allow(Path("/"), _MOVE)
    rule = (ctypes.c_uint64 * 2)(_CONNECT_TCP, 0)  # the right, and the port
    call, fd, kind, flags = map(ctypes.c_long, (_ADD_RULE, ruleset.fd, _PORT_RULE, 0))
    for port in range(1, 2**16):
        if port not in closed:
            rule[1] = port
            if _syscall(call, fd, kind, rule, flags) < 0:
                raise _error()
    return ruleset


def _call(*arguments: int | bytes) -> int:
    result: int = _syscall(*(ctypes.c_long(word) if isinstance(word, int) else word for word in arguments))
    if result < 0:
        raise _error()
    return result


def _error() -> OSError:
    return OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
