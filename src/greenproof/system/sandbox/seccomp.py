"""The filter of system calls that sandboxed commands get on Linux, as a classic BPF program.

The kernel runs the program at each call, and it answers: allow the call, fail it with an error, or ask the
supervisor, which is our process outside the sandbox. The numbers are those of the kernel's headers.
"""

import errno
import os
import platform
import socket
import struct
import sys
from contextlib import ExitStack

# Each call's number on x86-64, and on 64-bit ARM.
_NUMBERS = {
    "add_key": (248, 217),
    "bpf": (321, 280),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "perf_event_open": (298, 241),
    "request_key": (249, 218),
    "seccomp": (317, 277),
    "sendmmsg": (307, 269),
    "sendmsg": (46, 211),
    "sendto": (44, 206),
    "setsockopt": (54, 208),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "userfaultfd": (323, 282),
}
_MACHINES = ("x86_64", "aarch64")
_ARCHITECTURES = (0xC000003E, 0xC00000B7)
# The user's keyrings hold secrets, io_uring goes round this filter, and the rest mostly serve exploits.
_REFUSED_CALLS = (
    "add_key",
    "keyctl",
    "request_key",
    "io_uring_setup",
    "bpf",
    "perf_event_open",
    "userfaultfd",
)

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in what the kernel gives the filter
_ALLOW, _ASK_SUPERVISOR, _ERROR = 0x7FFF0000, 0x7FC00000, 0x00050000
_X32_CALLS = 0x40000000
_NEW_LISTENER, _MSG_FASTOPEN, _AF_VSOCK = 8, 0x20000000, 40
_JOIN_MULTICAST_OPTIONS = (35, 39, 42, 46)
_ALL_BITS, _SOCKET_TYPE = 0xFFFFFFFF, 0xF


def supported() -> bool:
    return platform.machine() in _MACHINES and sys.maxsize > 2**32


def number(call: str) -> int:
    return _NUMBERS[call][_MACHINES.index(platform.machine())]


def open_filter(held: ExitStack, *, supervised_sockets: bool = False, datagram_pairs: bool = True) -> int:
    """A descriptor from which the filter can be read. It stays open until `held` closes."""
    steps = [
        # Calls of another architecture, or of x32, have other numbers, and would slip past the rules.
        _step(_LOAD, _ARCHITECTURE),
        _step(_IF_EQUAL, _ARCHITECTURES[_MACHINES.index(platform.machine())], skip_if_true=1),
        _step(_RETURN, _ERROR | errno.ENOSYS),
        _step(_LOAD, _CALL),
        _step(_IF_AT_LEAST, _X32_CALLS, skip_if_false=1),
        _step(_RETURN, _ERROR | errno.ENOSYS),
        *(_rule(call, _ERROR | errno.ENOSYS) for call in _REFUSED_CALLS),
        # A virtual machine's line to its host belongs to no network namespace.
        _rule("socket", _ERROR | errno.EAFNOSUPPORT, argument=0, mask=_ALL_BITS, value=_AF_VSOCK),
    ]
    if supervised_sockets:
        steps.append(_rule("socket", _ASK_SUPERVISOR))
        # Otherwise a run that outlived its supervisor could appoint its own.
        steps.append(
            _rule("seccomp", _ERROR | errno.EPERM, argument=1, mask=_NEW_LISTENER, value=_NEW_LISTENER)
        )
        # Fast Open connects without connect(), which is where Landlock checks the port.
        for call, flags_argument in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
            steps.append(
                _rule(
                    call, _ERROR | errno.EOPNOTSUPP, flags_argument, mask=_MSG_FASTOPEN, value=_MSG_FASTOPEN
                )
            )
        # To join a multicast group is to announce it on the machine's network.
        for option in _JOIN_MULTICAST_OPTIONS:
            steps.append(_rule("setsockopt", _ERROR | errno.EPERM, argument=2, mask=_ALL_BITS, value=option))
    if not datagram_pairs:  # one of such a pair can still send to any named socket
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
            steps.append(
                _rule("socketpair", _ERROR | errno.EACCES, argument=1, mask=_SOCKET_TYPE, value=kind)
            )
    steps.append(_step(_RETURN, _ALLOW))
    reading, writing = os.pipe()
    held.callback(os.close, reading)
    with open(writing, "wb") as pipe:
        pipe.writelines(steps)
    return reading


def _rule(call: str, action: int, argument: int = 0, mask: int = 0, value: int = 0) -> bytes:
    """Take `action` on `call` if the bits `mask` of an argument are `value`. By default, always."""
    steps = (
        _step(_LOAD, _CALL),
        _step(_IF_EQUAL, number(call), skip_if_false=4),
        _step(_LOAD, _ARGUMENTS + 8 * argument),
        _step(_AND, mask),
        _step(_IF_EQUAL, value, skip_if_false=1),
        _step(_RETURN, action),
    )
    return b"".join(steps)


def _step(operation: int, operand: int, *, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, skip_if_true, skip_if_false, operand)
