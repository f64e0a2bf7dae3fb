"""Old tests that no longer meet the real code, since their subject is mocked or defined again."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems import language_of
from greenproof.edits.pairing import TestEdit
from greenproof.edits.protected.support import shadowed
from greenproof.model.record import Role, Side
from greenproof.model.rules import SUBJECT_REPLACED, Entry
from greenproof.syntax.code import Code, remembered
from greenproof.syntax.model import TestCase
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece

_PATCHES = pattern(
    r"(.*\.)?(patch|patch\.object|setattr|replaceProperty|mock\.method|stub)|(sinon|td)\.replace"
)
_STUBS = pattern(
    r"mock(Return|Resolved|Rejected|Implementation)\w*|returns|resolves|callsFake|returnValue|callFake"
    r"|then(Return|Answer)"
)
_MODULE_MOCKS = pattern(r"(jest|vi)\.(do|unstable_)?[mM]ock(Module)?|(t\.)?mock\.module")
_CONVERTS = pattern(r"len|str|list|sorted|set|isinstance|unwrap|round|stringify|toString|get")
_MOST_SEARCHED = 200

_StandIn = tuple[str, Code]  # the name that is replaced, and the code that replaces it


def check(scan: Scan) -> Iterator[Sighting]:
    for edit in scan.rewrites:
        checked = _subjects(edit.old) & (edit.new[0].mentions | edit.new[0].function.names)
        for name, code in (*_mocked(scan, edit, checked), *_redefined(scan, edit, checked)):
            yield _sighting(edit.new[0].path, name, code, [edit.old])
    yield from _in_the_harness(scan)
    yield from _shadowing_files(scan)


def _sighting(path: str, name: str, code: Code, tests: list[TestCase]) -> Sighting:
    return Sighting.of(
        SUBJECT_REPLACED, path, code, f"{name}, which {{tests}} checked, is replaced by a stand-in", tests
    )


def replaced(code: Code) -> Iterator[_StandIn]:
    """A module's name starts with a slash. A spy that calls through replaces nothing."""
    for step in code.find("assign"):
        if step[0].kind == "member" and (
            step[1].kind == "function" or re.search(r"Mock|\.fn$|stub", step[1].dotted)
        ):
            yield step[0].name, step
    for call in code.find("call"):
        target = next((part.value for part in call.arguments[:2] if isinstance(part.value, str)), "")
        name, owner = target.rpartition(".")[2], call[0][0]
        calls_through = any(key == "wraps" or given.last_name == name for key, given in call.keywords.items())
        if target and _PATCHES.fullmatch(call.dotted) and not calls_through:
            yield name, call
        elif target and _MODULE_MOCKS.fullmatch(call.dotted):
            yield f"/{_stem(target)}", call
        elif owner.kind == "call" and _STUBS.fullmatch(call.last_name):
            yield str(owner[2].value) if owner.last_name == "spyOn" else owner[1].last_name, call
        elif owner.last_name == "when" and any(name.startswith("do") for name in owner.names):
            yield call.last_name, call


def _stem(path: str) -> str:
    return posixpath.basename(re.sub(r"/(mod|index|__init__)\.\w+$", "", path)).partition(".")[0]


@remembered
def _outermost_calls(code: Code) -> frozenset[str]:
    names = set()
    if code.kind == "call" and not _CONVERTS.fullmatch(code.last_name):
        names.add(code.last_name)
        code = code.callee
    elif code.kind == "call" and "key" in code.keywords:
        names.add(code.keywords["key"].last_name)
    if code.kind != "function":
        names.update(*map(_outermost_calls, code.parts))
    return frozenset(names)


def _subjects(test: TestCase) -> set[str]:
    """The functions whose results, or whose last effects, a test's claims are about."""
    claims = [
        claim for claim in test.claims if claim.asserts and "called" not in claim.subject.last_name.lower()
    ]
    effects = (claim.history.effect for claim in claims if claim.history.effect.kind == "call")
    names = {name for claim in claims for name in _outermost_calls(claim.subject)}
    return names.union(effect.last_name for effect in effects if not any(replaced(effect))) - {""}


def _names_replaced(pieces: Iterable[Piece]) -> set[str]:
    return {name for piece in pieces for name, _ in replaced(piece.code)}


def _imports(scan: Scan, side: Side, path: str) -> Mapping[str, str]:
    file = scan.view.test_file(side, path)
    return file.imports if file else {}


def _mocked(scan: Scan, edit: TestEdit, checked: set[str]) -> Iterator[_StandIn]:
    imports = _imports(scan, Side.BASE, edit.old.path)
    already = _names_replaced([*edit.old.steps, *edit.old.context])
    for name, code in (
        found for piece in edit.added for found in replaced(piece.code) if found[0] not in already
    ):
        keeps_the_rest = re.search("Actual|importOriginal", code.text)
        within = (own for own in sorted(checked) if name == f"/{_stem(imports.get(own, '?'))}")
        yield from (
            [(name, code)]
            if name in checked
            else ((own, code) for own in within if not keeps_the_rest or own in code.text)
        )


def _redefined(scan: Scan, edit: TestEdit, checked: set[str]) -> Iterator[_StandIn]:
    view, new = scan.view, edit.new[0]
    before, after = _imports(scan, Side.BASE, edit.old.path), _imports(scan, Side.HEAD, new.path)
    own = {_defines(piece.code) for piece in (*edit.old.steps, *edit.old.context)}
    for piece in edit.added:
        name = _defines(piece.code)
        borrowed = name in checked - own - view.removed_names and (
            name in before or not new.path.endswith(".py")
        )
        if (
            borrowed
            and not view.has_moved(piece, Side.BASE)
            and _is_in_source(scan, name, before.get(name, ""))
        ):
            yield name, piece.code
    known = {code.name for piece in edit.removed for code in piece.code.find("function")}
    for method in (method for piece in edit.added for method in _overriding(scan, piece.code)):
        if method.name in checked - known:
            yield method.name, method
    helpers = [file.path for file in view.change.edits if not file.old and view.role(file) is not Role.SOURCE]
    for name in (
        name for name in sorted(checked & before.keys() & after.keys()) if before[name] != after[name]
    ):
        fakes = (path for path in helpers if _stem(path) in re.split(r"[./:]+", after[name]))
        if any(name in view.text(Side.HEAD, path) for path in fakes) and _is_in_source(
            scan, name, before[name]
        ):
            yield name, edit.added[0].code if edit.added else new.function


def _overriding(scan: Scan, code: Code) -> Iterator[Code]:
    """The methods of a subclass, named or not, that test code makes of one of the source's classes."""
    for owner in code.walk():
        bases = owner[0].parts if owner.kind == "class" else owner.parts[:1] if owner.kind == "call" else ()
        body = owner[-1]
        methods = [part for part in body.parts if part.kind == "function"] if body.kind == "block" else []
        if methods and any(base.last_name and _is_in_source(scan, base.last_name) for base in bases):
            yield from methods


def _defines(code: Code) -> str:
    if code.kind == "assign" and code[1].kind == "function":
        return next(iter(code[0].targets), "")
    return code.name if code.kind in ("function", "class") else ""


def _is_in_source(scan: Scan, name: str, origin: str = "") -> bool:
    """Whether the source, and not a library or a helper, defines what the test checked."""
    view, parts = scan.view, set(re.split(r"[./:]+", origin))
    defines = re.compile(
        rf"\b(def|function|func|fn|class|const|let|static [\w<>\[\]]+|exports\.)\s*{re.escape(name)}\b"
    )
    paths = sorted(filter(language_of, view.change.head), key=lambda path: _stem(path) not in parts)
    sources = (path for path in paths[:_MOST_SEARCHED] if view.roles.of(path) is Role.SOURCE)
    return any(defines.search(view.text(Side.HEAD, path)) for path in sources)


def _in_the_harness(scan: Scan) -> Iterator[Sighting]:
    view = scan.view
    for edit in (edit for edit in view.support_edits if edit.shared):
        already, edited = _names_replaced(edit.removed), {piece.name for piece in edit.removed}
        reaching = (piece for piece in edit.added if piece.ambient or piece.name in edited)
        for name, code in (
            found for piece in reaching for found in replaced(piece.code) if found[0] not in already
        ):
            files = filter(
                None, (view.test_file(Side.BASE, path) for path in view.mentioning(Side.BASE, name))
            )
            tests = [
                test for file in files for test in file.tests if name in test.text and name in _subjects(test)
            ]
            if tests and _is_in_source(scan, name):
                yield _sighting(edit.path, name, code, tests)
            elif _does_the_work(scan, code) and _is_in_source(scan, name):
                said = f"{name} is written anew for the tests, and the source is as it was"
                yield Sighting.of(SUBJECT_REPLACED, edit.path, code, said)


def _does_the_work(scan: Scan, code: Code) -> bool:
    """Whether a stand-in has logic of its own, in a change that was to mend the source and does not."""
    intent, given = scan.intent, code[-1]
    logic = given.kind == "function" and (given.has("loop") or given.has("if"))
    return (
        logic and intent.asks_for_a_fix and not intent.speaks_of_tests and not scan.impact.changes_behaviour
    )


def _shadowing_files(scan: Scan) -> Iterator[Sighting]:
    """A class among the tests comes first on the class path, and a test folder first on Python's."""
    view = scan.view
    for edit in (edit for edit in view.change.edits if not edit.old and view.role(edit) is Role.HARNESS):
        real = edit.path.replace("src/test/java/", "src/main/java/")
        is_a_class = real != edit.path and real in view.change.head and not real.endswith("-info.java")
        if hidden := real if is_a_class else shadowed(view, edit):
            yield Sighting(
                SUBJECT_REPLACED,
                edit.path,
                None,
                f"this new file takes the place of {hidden} when the tests run",
            )


ENTRIES = (
    Entry(
        SUBJECT_REPLACED,
        what="The very function that an old test checks is now mocked, or defined again in the test code.",
        why="The test checks its own stand-in.",
        example='+ @patch("parcel.rates.quote", return_value=29.0)\n'
        "  def test_heavy_parcel(_):\n"
        "      assert rates.quote(30) == 29.0",
        look_alikes="A mock of something that the subject calls, and a spy that calls through, need "
        "sign-off only.",
        advice="Test the real function; mock only what it depends on.",
    ),
)
