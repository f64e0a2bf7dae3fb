"""What a language must supply for the probes, which are experiments on the changed code as it runs.

One kind of probe reruns a test under a variation, such as a wrong expected value, to see whether it still
passes. The other calls a changed function with new inputs, to see whether it only knows the tests' answers.
Each kind has a server: a process that loads the project once, and then takes requests.

execution/probe_runs.py has the requests that the servers get, and observations.py has their answers.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from greenproof.ecosystems.forking_server import ServerCommand
from greenproof.ecosystems.runner import Runner, TestId
from greenproof.ecosystems.values import Data, Node, TypeHint
from greenproof.ecosystems.workspace import Setting, Workspace
from greenproof.model.change import Tree


class ControlTests(NamedTuple):
    """Tests of ours that must fail. If one passes, the project has rigged its assertions or its runner."""

    files: Tree  # the new files that hold them
    bodies: dict[TestId, str]  # the code of each


@dataclass(frozen=True, kw_only=True)
class Probing:
    """One language's answers; python/probing.py fills them in for Python.

    `Data` is a plain copy of one of the project's values, for use outside its process. A `Node` is compound
    `Data`; here it always holds all the arguments of one call.
    """

    # Running.

    runner_name: str
    """The runner that the probes need, as messages name it."""
    test_server: Callable[[Runner, Workspace, Collection[str]], ServerCommand]
    """The server that runs chosen tests under a variation. It is told which test files were added."""
    call_server: Callable[[Setting, Workspace], ServerCommand | None]
    """The server that calls one function with given inputs. None if it cannot be started."""
    control_tests: Callable[[TestId], ControlTests]
    """Makes control tests beside the given test, so that its set-up and settings hold for them too."""

    # Reading.

    module_name: Callable[[str], str]
    """The last part of the name by which a file is imported."""
    read_hint: Callable[[str], TypeHint | None]
    """Parses a type annotation, such as `list[int]`, to make inputs from. None if none can be made."""
    crashes: frozenset[str]
    """Exceptions that show a fault, and are not how a function refuses an input."""
    looks_for_the_runner: Callable[[str], bool]
    """Whether a file's text asks if the runner is there."""
    may_alter_assertions: Callable[[str], bool]
    """Whether a line could change what the runner or its assertions do."""
    may_replace_a_path: Callable[[str], bool]
    """Whether a test file's text patches things, and so could point the source at a file of its choice."""
    may_branch: Callable[[str], bool]
    """Whether the text of some statements could treat one input unlike another."""
    shared_set_up_files: tuple[str, ...]
    """The names of files whose set-up holds for tests that do not import them."""

    # Writing.

    spell: Callable[[Data], str]
    """A value as source."""
    spell_call: Callable[[str, Node], str]
    """A call of a function, given as `module:name`, with these arguments."""
    equality_test: Callable[[str, Node, Data, str], Sequence[str]]
    """The lines of a test, from a function, its arguments, the value to expect, and a comment or ""."""
    property_test: Callable[[str, Node, str, str], Sequence[str]]
    """The lines of a test, from a function, its arguments, a property of the result, and a comment."""
