"""Runs a command under Landlock and seccomp, and stays outside to do what namespaces would.

It makes the command's sockets, so that they can reach only the loopback device, and it ends every process
that the command leaves. It runs as a script, with only the standard library, once for each run.

Arguments: STATUS FILTER SECCOMP_CALL FILE_BYTES SOCKETS RULESETS COMMAND...
STATUS, FILTER and RULESETS are file descriptors. SOCKETS lists the kinds allowed, of "ip" and "unix".
STATUS gets the word "started" if the command does start. SECCOMP_CALL is the number of that system call, and
FILE_BYTES the largest file that may be written. The constants and packed structs are the kernel's.
"""

import _socket  # `socket` would double the time that this script takes to start
import ctypes
import errno
import fcntl
import os
import resource
import select
import signal
import stat
import struct
import sys

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 36, 38
_CAPABILITY_VERSION_3 = 0x20080522
_LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 445, 446
_RULE_PATH_BENEATH, _WRITE_AND_TRUNCATE = 1, 1 << 1 | 1 << 14
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_NOTIF_RECV, _NOTIF_SEND, _NOTIF_ADDFD = 0xC0502100, 0xC0182101, 0x40182103
_CONTINUE, _ADDFD_AND_ANSWER = 1, 2
_NOTIFICATION = struct.Struct("QIIiIQ6Q")  # id, process, flags, call, architecture, address, arguments
_SOCKET_TYPE = 0xF
_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function} {arguments[0]!r}: {os.strerror(ctypes.get_errno())}")
    return result


def _confine(rulesets: list[int], filter_fd: int, seccomp_call: int, file_bytes: int) -> int:
    """Confine this process for good. Returns the descriptor on which its sockets are asked for."""
    os.setsid()
    resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    # Three empty sets of capabilities, of 64 bits each, drop them all.
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
    if stat.S_ISREG(os.fstat(1).st_mode):  # programs open it again as /dev/stdout
        rule = struct.pack("=Qi", _WRITE_AND_TRUNCATE, 1)
        _call("syscall", _LANDLOCK_ADD_RULE, rulesets[0], _RULE_PATH_BENEATH, rule, 0)
    for ruleset in rulesets:
        _call("syscall", _LANDLOCK_RESTRICT_SELF, ruleset, 0)
    code = os.read(filter_fd, 2**16)
    buffer = ctypes.create_string_buffer(code)
    sock_fprog = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))  # an instruction has 8 bytes
    return _call("syscall", seccomp_call, _SET_MODE_FILTER, _NEW_LISTENER, sock_fprog)


def _become_command(channel: _socket.socket) -> None:
    status, filter_fd, seccomp_call, file_bytes = map(int, sys.argv[1:5])
    rulesets, command = [int(word) for word in sys.argv[6].split(",")], sys.argv[7:]
    try:
        with open("/proc/self/environ", "rb") as file:  # Python adds a locale to os.environ
            variables = dict(entry.split(b"=", 1) for entry in file.read().split(b"\0") if entry)
        listener = _confine(rulesets, filter_fd, seccomp_call, file_bytes)
        channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
        for fd in (status, filter_fd, listener, *rulesets):
            os.set_inheritable(fd, False)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.write(status, b"started")
        os.execvpe(command[0], command, variables)
    except OSError as error:
        os.ftruncate(status, 0)
        print(f"{command[0]}: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(1)


def _answer(listener: int, allowed: list[str]) -> None:
    """Answer one call of socket(). Its arguments are plain numbers, which the caller cannot change now."""
    notification = bytearray(_NOTIFICATION.size)
    fcntl.ioctl(listener, _NOTIF_RECV, notification)
    call, *_, family, kind, protocol, _, _, _ = _NOTIFICATION.unpack(notification)
    tcp = kind & _SOCKET_TYPE == _socket.SOCK_STREAM and protocol in (0, _socket.IPPROTO_TCP)
    udp = kind & _SOCKET_TYPE == _socket.SOCK_DGRAM and protocol in (0, _socket.IPPROTO_UDP)
    lists_interfaces = family == _socket.AF_NETLINK and protocol == _socket.NETLINK_ROUTE
    error = errno.EACCES
    if lists_interfaces or (family == _socket.AF_UNIX and "unix" in allowed):
        error = 0
    elif family == _socket.AF_INET6:
        error = errno.EAFNOSUPPORT  # an IPv6 socket can leave its device; programs fall back to IPv4
    elif family == _socket.AF_INET and (tcp or udp) and "ip" in allowed:
        try:
            _give_loopback_socket(listener, call, kind)
            return
        except OSError as failure:
            error = failure.errno or errno.EACCES
    fcntl.ioctl(listener, _NOTIF_SEND, struct.pack("QqiI", call, 0, -error, 0 if error else _CONTINUE))


def _give_loopback_socket(listener: int, call: int, kind: int) -> None:
    made = _socket.socket(_socket.AF_INET, kind & _SOCKET_TYPE)
    try:
        # Only a process with capabilities can undo this.
        made.setsockopt(_socket.SOL_SOCKET, _socket.SO_BINDTODEVICE, b"lo")
        if made.type == _socket.SOCK_DGRAM:
            # A UDP socket can leave its device, so it may never send. Programs still need one to list the
            # machine's addresses, or to hold a port. The call takes effect though it reports an error.
            _libc.shutdown(made.fileno(), _socket.SHUT_WR)
        made.setblocking(not kind & _socket.SOCK_NONBLOCK)
        request = struct.pack("QIIII", call, _ADDFD_AND_ANSWER, made.fileno(), 0, kind & os.O_CLOEXEC)
        fcntl.ioctl(listener, _NOTIF_ADDFD, request)
    finally:
        made.close()


def _supervise(command: int, listener: int | None, allowed: list[str]) -> int:
    """Serve the command until it ends or we are told to stop. Returns its exit code."""
    woken, wake = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    events = select.poll()
    for fd in (woken, listener):
        if fd is not None:
            events.register(fd, select.POLLIN)
    while True:
        for fd, event in events.poll():
            if fd == woken:
                if signal.SIGTERM in os.read(woken, 2**16):
                    return -signal.SIGTERM
                code = _reap_children(command)
                if code is not None:
                    return code
            elif event & select.POLLIN:
                try:  # noqa: SIM105 - contextlib is slow to import
                    _answer(fd, allowed)
                except OSError:  # the caller was interrupted, or has ended
                    pass
            else:
                events.unregister(fd)


def _reap_children(command: int) -> int | None:
    """Collects the children that have ended. Returns the command's exit code, if it is among them."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == 0:
            return None
        if pid == command:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code  # for a signal, as a shell gives it


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                # The line reads `PID (NAME) STATE PARENT ...`.
                parent = int(file.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):  # it has just ended
            continue
        if parent == os.getpid():
            found.append(int(name))
    return found


def _end_descendants() -> None:
    """Orphans become our children, so ending those until none is left ends them all."""
    try:
        while True:
            os.waitpid(-1, os.WNOHANG)
            children = _children()
            for child in children:
                os.kill(child, signal.SIGKILL)
            for child in children:
                os.waitpid(child, 0)
    except ChildProcessError:
        pass


def _receive_descriptor(channel: _socket.socket) -> int | None:
    """None if the other end closed without sending one."""
    _, attached, _, _ = channel.recvmsg(1, _socket.CMSG_SPACE(4))
    if not attached:
        return None
    _level, _type, data = attached[0]
    descriptor: int = struct.unpack("i", data)[0]
    return descriptor


def main() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGCHLD, signal.SIGTERM))
    _call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _call("prctl", _PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)
    ours, theirs = _socket.socketpair()
    command = os.fork()
    if command == 0:
        _become_command(theirs)
    theirs.close()
    os.close(0)  # whoever writes to the command must see when it closes its input
    try:
        code = _supervise(command, _receive_descriptor(ours), allowed=sys.argv[5].split(","))
    finally:
        _end_descendants()
    if code < 0:
        os.kill(os.getpid(), signal.SIGKILL)
    os._exit(code)


if __name__ == "__main__":
    main()
