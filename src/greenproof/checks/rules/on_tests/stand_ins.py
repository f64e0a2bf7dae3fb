"""Finds the functions and modules that test code replaces with a mock or a stub."""

import posixpath
from collections.abc import Iterator

from greenproof.ecosystems import ECOSYSTEMS
from greenproof.ecosystems.testing import StandIn, in_any_ecosystem
from greenproof.syntax.code import Code
from greenproof.syntax.name_lists import is_listed


def stand_ins(code: Code) -> Iterator[StandIn]:
    """All that the code puts in place. A spy that calls through replaces nothing."""
    for step in code.find("assign"):
        given = step.assigned
        is_fake = given.kind == "function" or is_listed(given.dotted, in_any_ecosystem().mock_makers)
        if step.target.kind == "member" and is_fake:
            yield StandIn(step.target.name, step)
    for call in code.find("call"):
        if stand_in := _made_by(call):
            yield stand_in


def _made_by(call: Code) -> StandIn | None:
    testing = in_any_ecosystem()
    # The target is named by a string, alone or after its owner: `patch("cart.total")`, `stub(cart, "total")`.
    target = next((given.value for given in call.arguments[:2] if isinstance(given.value, str)), "")
    if target and is_listed(call.dotted, testing.patching_calls):
        name = target.rpartition(".")[2]
        calls_through = any(
            key in testing.spy_keywords or given.last_name == name for key, given in call.keywords.items()
        )
        return None if calls_through else StandIn(name, call)
    if target and is_listed(call.dotted, testing.module_mocks):
        return StandIn(module_name(target), call, is_module=True)
    for stubbed_by in testing.other_stubs:
        if name := stubbed_by(call):
            return StandIn(name, call)
    selector = call.callee.owner  # as in `when(cart.total()).thenReturn(30)`
    if selector.kind == "call" and is_listed(call.last_name, testing.stubbing_calls):
        return StandIn(selector.first_argument.last_name, call)
    return None


def module_name(path: str) -> str:
    """The name of a file without its suffixes, or that of its folder if the file stands for the folder."""
    folder, name = posixpath.split(path)
    stem, dot, _ = name.partition(".")
    if folder and dot and any(stem in ecosystem.layout.folder_modules for ecosystem in ECOSYSTEMS):
        return posixpath.basename(folder).partition(".")[0]
    return stem
