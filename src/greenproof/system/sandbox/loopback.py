"""A network namespace that several runs share, with chosen TCP ports relayed to and from the machine's.

Sandboxed commands ("runs") in it have a localhost of their own, so tests can reach a server that an earlier
command started, and nothing else. `bring_in([5432])` lets them reach the machine's PostgreSQL too.
"""

import contextlib
import os
import socket
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from greenproof.model.errors import CannotCheck
from greenproof.system import process

_ADDRESSES = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_START_SECONDS = 60
_CHUNK_BYTES = 2**16

SocketMaker = Callable[[socket.AddressFamily], socket.socket]


class Loopback:
    """`holder` starts programs/namespace.py in a new namespace.

    A socket stays in the namespace where it was made, so the holder makes ours and we do the relaying.
    """

    def __init__(self, holder: Sequence[str]) -> None:
        self._asking = threading.Lock()
        with contextlib.ExitStack() as held:
            self._channel, theirs = socket.socketpair()
            held.enter_context(self._channel).settimeout(_START_SECONDS)
            with theirs:
                child = process.Child(holder, cwd=Path("/"), env=os.environ, stdin=theirs.fileno())
            held.callback(child.stop, descendants=False)
            self.namespace_fd = self._receive()
            held.callback(os.close, self.namespace_fd)
            self._held = held.pop_all()

    def bring_in(self, ports: Iterable[int]) -> None:
        """Let runs in here reach these ports of the machine's loopback."""
        self._relay(ports, listen=self._socket, connect=socket.socket)

    def send_out(self, ports: Iterable[int]) -> None:
        """Let runs on the machine's network reach these ports in here."""
        self._relay(ports, listen=socket.socket, connect=self._socket)

    def close(self) -> None:
        self._held.close()

    def _relay(self, ports: Iterable[int], listen: SocketMaker, connect: SocketMaker) -> None:
        for port in set(ports):
            try:
                self._held.callback(_Relay(socket.AF_INET, port, listen, connect).close)
            except OSError as error:
                raise CannotCheck(f"port {port} cannot be forwarded for the tests: {error}") from None
            with contextlib.suppress(OSError):  # a machine may have no IPv6
                self._held.callback(_Relay(socket.AF_INET6, port, listen, connect).close)

    def _socket(self, family: socket.AddressFamily) -> socket.socket:
        with self._asking:
            self._channel.sendall(bytes([family]))
            return socket.socket(fileno=self._receive())

    def _receive(self) -> int:
        """The next descriptor that the holder sends."""
        _, fds, _, _ = socket.recv_fds(self._channel, bufsize=1, maxfds=1)
        if not fds:
            raise OSError("a network namespace, or a socket in it, could not be made")
        os.set_inheritable(fds[0], False)
        return fds[0]


class _Relay:
    """Passes each connection to a port on to the same port of another namespace."""

    def __init__(
        self, family: socket.AddressFamily, port: int, listen: SocketMaker, connect: SocketMaker
    ) -> None:
        self._port = port
        self._connect = connect
        self._open: set[socket.socket] = set()
        self._listener = listen(family)
        try:
            self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self._listener.bind((_ADDRESSES[family], port))
            self._listener.listen()
        except OSError:
            self._listener.close()
            raise
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def close(self) -> None:
        _shut(self._listener)
        self._accepting.join()
        self._listener.close()
        for end in self._open.copy():
            _shut(end)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):  # the listener was shut
            while True:
                client = self._listener.accept()[0]
                self._open.add(client)
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError), self._server() as server:
            self._open.add(server)
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = threading.Thread(target=_copy, args=(server, client), daemon=True)
            answers.start()
            _copy(client, server)
            answers.join()
            self._open.discard(server)
        self._open.discard(client)

    def _server(self) -> socket.socket:
        for family, address in _ADDRESSES.items():
            server = self._connect(family)
            if server.connect_ex((address, self._port)) == 0:
                return server
            server.close()
        raise ConnectionRefusedError


def _copy(source: socket.socket, target: socket.socket) -> None:
    try:
        while data := source.recv(_CHUNK_BYTES):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
    except OSError:
        _shut(source)
        _shut(target)


def _shut(end: socket.socket) -> None:
    """Unlike closing, this wakes a thread that waits on the socket."""
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
