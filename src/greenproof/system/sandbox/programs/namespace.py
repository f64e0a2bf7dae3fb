"""Holds or enters a network namespace. It runs as a script, with only the standard library.

The sandbox uses it to give several commands one private network.

hold: sends its namespace over standard input, and then a socket for each address family that it is sent.
enter NAMESPACE RULESET COMMAND...: runs the command in a namespace and under a Landlock ruleset. Each is a
file descriptor, or -1 for none.
"""

import ctypes
import fcntl
import os
import signal
import sys

_NS_GET_USERNS = 0xB701
_PR_SET_NO_NEW_PRIVS = 38
_LANDLOCK_RESTRICT_SELF = 446
_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int) -> None:
    if result < 0:
        sys.exit(f"the run's network cannot be set up: {os.strerror(ctypes.get_errno())}")


def hold() -> None:
    import socket

    # A descriptor cannot be sent without data, so each answer is a dot. A dot alone means failure.
    channel = socket.socket(fileno=0)
    socket.send_fds(channel, [b"."], [os.open("/proc/self/ns/net", os.O_RDONLY)])
    while family := channel.recv(1):
        try:
            with socket.socket(family[0]) as made:
                socket.send_fds(channel, [b"."], [made.fileno()])
        except OSError:
            channel.sendall(b".")


def enter(namespace: int, ruleset: int, command: list[str]) -> None:
    if namespace >= 0:
        # An ordinary user has the right to enter only from the user namespace that owns it.
        owner = fcntl.ioctl(namespace, _NS_GET_USERNS)
        if not os.path.samestat(os.fstat(owner), os.stat("/proc/self/ns/user")):
            _check(_libc.setns(owner, 0))
        _check(_libc.setns(namespace, 0))
        os.close(owner)
        os.close(namespace)
    if ruleset >= 0:
        _check(_libc.prctl(*map(ctypes.c_long, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))))
        _check(_libc.syscall(*map(ctypes.c_long, (_LANDLOCK_RESTRICT_SELF, ruleset, 0))))
        os.close(ruleset)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:  # Python adds a locale to os.environ
        variables = dict(entry.split(b"=", 1) for entry in file.read().split(b"\0") if entry)
    os.execve(command[0], command, variables)


if __name__ == "__main__":
    if sys.argv[1] == "hold":
        hold()
    else:
        enter(int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
