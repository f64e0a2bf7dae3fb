"""What of the network a run can reach. Every server here is started by the test, on loopback."""

import contextlib
import socket
import sys
import threading
import uuid
from pathlib import Path

import pytest
from support import need

from greenproof.ecosystems.workspace import Setting, Workspace
from greenproof.model.policy import Config, Isolation, Suite
from greenproof.system import sandbox
from greenproof.system.sandbox import rulesets
from greenproof.system.sandbox.landlock import Landlock

PYTHON = str(Path(sys.executable).resolve())
ASK = """
import socket, sys
try:
    with socket.socket(socket.AF_INET if isinstance({0!r}, tuple) else socket.AF_UNIX) as client:
        client.connect({0!r})
        client.sendall(b"x" * 300_000)
        client.shutdown(socket.SHUT_WR)
        print(client.recv(100).decode())
except OSError:
    print("closed")
"""
SERVE = """
import os, socket
server = socket.create_server(("127.0.0.1", {port}))
if os.fork() == 0:
    while True:
        with server.accept()[0] as client:
            client.sendall(b"{name} %d" % len(client.makefile("rb").read()))
"""
ANSWER = "machine 300000"


@contextlib.contextmanager
def serving(family, address):
    def answer():
        with contextlib.suppress(OSError):
            while True:
                with server.accept()[0] as client, client.makefile("rb") as sent:
                    client.sendall(b"machine %d" % len(sent.read()))

    with socket.create_server(address, family=family) as server:
        threading.Thread(target=answer, daemon=True).start()
        yield server.getsockname()
        server.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def server():
    with serving(socket.AF_INET, ("127.0.0.1", 0)) as address:
        yield address


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def workspace(tmp_path):
    """Makes a prepared workspace, whose set-up is a Python script."""

    def make(setup=None, *, held_out_network=None, chosen=None, **policy):
        command = f'{PYTHON} -c "$SETUP" >said' if setup else None
        config = Config(suite=Suite(setup=command), sandbox=Isolation(env={"SETUP": setup or ""}, **policy))
        needs = (Path(sys.base_prefix),)
        setting = Setting(
            "", None, config, chosen or sandbox.choose("auto"), None, needs, (), held_out_network
        )
        made = Workspace(setting, tmp_path / uuid.uuid4().hex[:8])
        stack.enter_context(made.prepared({}))
        return made

    with contextlib.ExitStack() as stack:
        yield make


def run(workspace, script, **options):
    with workspace.start([PYTHON, "-c", script], **options) as child:
        assert child.wait(120) is not None
    return child.output()


def need_port_rules(backend):
    need(backend == "bubblewrap" or rulesets.kernel_abi() >= rulesets.TCP_ABI, "Landlock's rules for TCP")


@pytest.mark.parametrize(
    ("network", "setup", "tests"),
    [
        ("none", "closed", "closed"),
        ("setup", ANSWER, "closed"),
        ("tests", "closed", ANSWER),
        ("all", ANSWER, ANSWER),
    ],
)
def test_machine_is_reached_only_by_the_stages_that_the_policy_names(
    backend, workspace, server, network, setup, tests
):
    need_port_rules(backend)
    made = workspace(ASK.format(server), network=network)
    assert ((made.cwd / "said").read_text().strip(), run(made, ASK.format(server))) == (setup, tests)


@pytest.mark.parametrize("setup", [None, "pass"], ids=["alone", "after-setup"])
def test_named_port_is_reached_and_no_other(backend, workspace, server, setup):
    need_port_rules(backend)
    with serving(socket.AF_INET, ("127.0.0.1", 0)) as other:
        made = workspace(setup, ports=(server[1],))
        assert [run(made, ASK.format(address)) for address in (server, other)] == [ANSWER, "closed"]
    assert run(made, ASK.format(server), offline=True) == "closed"


def test_held_out_run_gets_neither_the_policys_network_nor_its_ports(backend, workspace, server):
    need_port_rules(backend)
    made = workspace(held_out_network=False, network="all", ports=(server[1],))
    assert run(made, ASK.format(server)) == "closed"
    assert run(workspace(held_out_network=True), ASK.format(server)) == ANSWER


@pytest.mark.parametrize("network", ["none", "setup", "tests", "all"])
def test_server_that_setup_starts_serves_the_tests(backend, workspace, free_port, network):
    made = workspace(SERVE.format(port=free_port, name="setup"), network=network)
    assert run(made, ASK.format(("127.0.0.1", free_port))) == "setup 300000"


def test_run_can_serve_itself(backend, workspace, free_port):
    script = SERVE.format(port=free_port, name="own") + ASK.format(("localhost", free_port))
    assert run(workspace(), script) == "own 300000"


@pytest.mark.parametrize("backend", ["bubblewrap"], indirect=True)
def test_workspaces_can_use_the_same_port_at_once(backend, workspace, free_port):
    both = [workspace(SERVE.format(port=free_port, name=name)) for name in ("one", "two")]
    assert [run(made, ASK.format(("127.0.0.1", free_port))) for made in both] == ["one 300000", "two 300000"]


@pytest.mark.parametrize("network", ["none", "all"])
def test_machines_abstract_socket_is_out_of_reach(backend, workspace, network):
    need(network == "none" or rulesets.kernel_abi() >= rulesets.SCOPES_ABI, "Landlock's scopes")
    with serving(socket.AF_UNIX, f"\0{uuid.uuid4()}") as address:
        assert run(workspace(network=network), ASK.format(address)) == "closed"


@pytest.mark.parametrize("backend", ["landlock"], indirect=True)
@pytest.mark.parametrize("abi", range(rulesets.TRUNCATING_ABI, rulesets.NAMED_SOCKETS_ABI + 1))
def test_each_version_of_landlock_closes_a_socket_or_says_that_it_is_open(
    backend, workspace, server, tmp_path, abi
):
    if abi > rulesets.kernel_abi():
        pytest.skip("needs a newer kernel")
    made = workspace(chosen=Landlock(abi))
    with serving(socket.AF_UNIX, str(tmp_path / "s")) as address:
        assert run(made, ASK.format(address)) == "closed"
    assert (run(made, ASK.format(server)) == ANSWER) == ("the machine's loopback" in made.setting.left_open)


@pytest.mark.parametrize("backend", ["landlock"], indirect=True)
def test_landlock_gives_only_sockets_that_are_tied_to_the_loopback_device(backend, workspace):
    script = """if True:
        from socket import *
        def refused(function, *arguments):
            try:
                function(*arguments)
            except OSError:
                return True
            return False
        tcp = socket()
        print(tcp.getsockopt(SOL_SOCKET, SO_BINDTODEVICE, 16).rstrip(bytes(1)).decode())
        print(refused(tcp.setsockopt, SOL_SOCKET, SO_BINDTODEVICE, b""))
        print(refused(socket, AF_INET6))
    """
    assert run(workspace(), script).split() == ["lo", "True", "True"]


def test_no_datagram_reaches_the_machine(backend, workspace):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        script = f"""if True:
            import contextlib, ctypes, socket
            udp, address = socket.socket(type=socket.SOCK_DGRAM), {server.getsockname()}
            def send():
                for flags in (0, socket.MSG_MORE, 0):
                    with contextlib.suppress(OSError):
                        udp.sendto(b"x", flags, address)
            send()
            udp.connect(address)
            send()
            ctypes.CDLL(None).connect(udp.fileno(), bytes(16), 16)  # disconnects, and forgets its device
            send()
            print("tried")
        """
        assert run(workspace(), script) == "tried"
        with pytest.raises(BlockingIOError):
            server.recv(1, socket.MSG_DONTWAIT)
