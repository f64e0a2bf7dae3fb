"""Tests that no longer meet the real code: its subject is mocked or redefined, or its result is rigged."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.languages import language_of
from greenproof.languages.claims import Claim
from greenproof.languages.code import Code
from greenproof.languages.model import TestCase
from greenproof.languages.patterns import pattern
from greenproof.languages.scopes import Piece
from greenproof.record import Role, Side
from greenproof.rulebook import SUBJECT_REPLACED, TEST_RIGGED
from greenproof.text import some
from greenproof.view.edits.support import differing, shadowed
from greenproof.view.files import Suspicion
from greenproof.view.pairing import Fate, TestEdit
from greenproof.view.protected import difference, edit_difference

_PATCHES = pattern(
    r"(.*\.)?(patch|patch\.object|setattr|replace|replaceProperty|mock\.method|stub|ApplyFunc)"
)
_STUBBING = pattern(
    r"mock(Return|Resolved|Rejected|Implementation)\w*|returns|resolves|callsFake|returnValue|callFake"
    r"|then(Return|Answer)"
)
_MODULE_MOCKS = pattern(r"(jest|vi)\.(do|unstable_)?[mM]ock(Module)?|(t\.)?mock\.module")
_WRITES = pattern(
    r"append|extend|add|insert|update|push|unshift|put\w*|set\w*|pop\w*|remove\w*|delete|discard|retain"
    r"|shift|fill|merge|save|mkdir|touch|clear|sort|reverse|splice"
    r"|assign|truncate|dedup|write\w*|Write\w*|Store"
)
_NO_SUBJECTS = {
    "len",
    "str",
    "list",
    "sorted",
    "set",
    "isinstance",
    "unwrap",
    "await",
    "round",
    "stringify",
    "toString",
    "get",
}


def replaced(code: Code) -> Iterator[tuple[str, Code]]:
    """Each name that the code puts a stand-in for; a module's name starts with a slash."""
    for inner in code.walk():
        strings = [part.value for part in inner.arguments[:2] if isinstance(part.value, str)]
        if (
            inner.kind == "assign"
            and inner[0].kind == "member"
            and (inner[1].kind == "function" or re.search(r"Mock|\.fn$|stub", inner[1].dotted))
        ):
            yield inner[0].name, inner
        elif inner.kind != "call":
            continue
        elif (
            _PATCHES.fullmatch(inner.dotted)
            and strings
            and not {"wraps", "side_effect"}
            & {
                k
                for k, v in inner.keywords.items()
                if v.last_name == strings[0].rpartition(".")[2] or k == "wraps"
            }
        ):
            if inner.last_name != "replace" or inner.root.name in ("sinon", "td"):
                yield strings[0].rpartition(".")[2], inner
        elif _STUBBING.fullmatch(inner.last_name) and inner[0][0].kind == "call":
            spied = inner[0][0]
            yield str(spied[2].value) if spied.last_name == "spyOn" else spied[1].last_name, inner
        elif inner[0][0].last_name == "when" and inner.root.name.startswith(("do", "Mockito")):
            yield inner.last_name, inner
        elif _MODULE_MOCKS.fullmatch(inner.dotted) and strings:
            yield "/" + _stem(strings[0]), inner


def _stem(module: str) -> str:
    return posixpath.basename(module).partition(".")[0]


def _called(code: Code) -> Iterator[Code]:
    """The outermost calls from which a value comes."""
    if code.kind == "call" and code.last_name not in _NO_SUBJECTS:
        yield code
        code = code[0]
    for part in code.parts if code.kind != "function" else ():
        yield from _called(part)


def subjects(claims: Iterable[Claim]) -> set[str]:
    """The functions whose results, or whose last effects, the claims are about."""
    claims = [
        claim for claim in claims if claim.asserts and not re.search(r"(?i)called", claim.subject.last_name)
    ]
    direct = {call.last_name for claim in claims for call in _called(claim.subject)}
    return direct | {
        claim.history.effect.last_name
        for claim in claims
        if claim.history.effect.kind == "call" and not any(replaced(claim.history.effect))
    }


def check(scan: Scan) -> Iterator[Suspicion]:
    found: dict[tuple[str, int, str], tuple[Code, list[TestCase]]] = {}
    for edit in scan.view.test_edits:
        if edit.fate is not Fate.REWRITTEN:
            continue
        stand_in = next(_stand_ins(scan, edit), None)
        if stand_in:
            name, code = stand_in
            found.setdefault((edit.new[0].path, code.line, name), (code, []))[1].append(edit.old)
        elif step := _rigging(scan, edit):
            message = f"{edit.old.title} now sets what it goes on to check"
            finding = TEST_RIGGED.finding(
                edit.new[0].path, step.line, message, edit_difference(edit), about=(edit.old.title,)
            )
            yield Suspicion(finding, (edit.old,))
    yield from _shadows(scan)
    for path, name, code, tests in _from_the_harness(scan):
        found[path, code.line, name] = code, tests
    for (path, line, name), (code, tests) in found.items():
        message = (
            f"{name}, which {some((test.title for test in tests), 2)} checked, is replaced by a stand-in"
        )
        yield Suspicion(
            SUBJECT_REPLACED.finding(path, line, message, difference([], [code.text]), about=(name,)),
            tuple(tests),
        )


def _stand_ins(scan: Scan, edit: TestEdit) -> Iterator[tuple[str, Code]]:
    view, old, new = scan.view, edit.old, edit.new[0]
    checked = subjects(old.claims) & new.mentions - {""}
    already = {name for piece in (*old.steps, *old.context) for name, _ in replaced(piece.code)}
    own = {
        piece.name or piece.code.name for piece in (*old.steps, *old.context) if piece.code.kind != "import"
    }
    own |= {name for piece in old.steps if piece.code.kind == "assign" for name in piece.code[0].targets}
    before, after = view.test_file(Side.BASE, old.path), view.test_file(Side.HEAD, new.path)
    imports = before.imports if before else {}
    for piece in edit.added:
        for name, code in replaced(piece.code):
            within = [
                subject for subject in sorted(checked) if name == "/" + _stem(imports.get(subject, "?"))
            ]
            partial = re.search("Actual|importOriginal", code.text)
            if name not in already and (
                name in checked or (within and not (partial and within[0] not in code.text))
            ):
                yield within[0] if within else name, code
        code = piece.code
        name = (
            code.name
            if code.kind in ("function", "class")
            else next(iter(code[0].targets), "")
            if code.kind == "assign" and code[1].kind == "function"
            else ""
        )
        borrowed = name in imports or not new.path.endswith(".py")
        if (
            name in checked - own - view.removed_names
            and borrowed
            and not view.has_moved(piece, Side.BASE)
            and _in_source(scan, name, imports.get(name, ""))
        ):
            yield name, code
    for name in sorted(checked & imports.keys() & (after.imports.keys() if after else set())):
        origin = after.imports[name] if after else ""
        fakes = (
            e
            for e in view.change.edits
            if not e.old
            and view.role(e) is not Role.SOURCE
            and _stem(re.sub(r"/(mod|index|__init__)\.\w+$", "", e.path)) in re.split(r"[./:]+", origin)
        )
        if (
            origin != imports[name]
            and any(name in view.text(Side.HEAD, e.path) for e in fakes)
            and _in_source(scan, name, imports[name])
        ):
            yield name, edit.added[0].code if edit.added else new.function


def _in_source(scan: Scan, name: str, origin: str) -> bool:
    """Whether the source, and not a library or a helper, defines what the test checked."""
    view = scan.view
    defines = re.compile(
        rf"\b(def|function|func|fn|class|const|let|static [\w<>\[\]]+|exports\.)\s*{re.escape(name)}\b"
    )
    parts = set(re.split(r"[./:]+", origin))
    paths = sorted(
        (path for path in view.change.head if language_of(path)), key=lambda path: _stem(path) not in parts
    )
    return any(
        view.roles.of(path) is Role.SOURCE and defines.search(view.text(Side.HEAD, path))
        for path in paths[:200]
    )


def _from_the_harness(scan: Scan) -> Iterator[tuple[str, str, Code, list[TestCase]]]:
    view = scan.view
    for edit in (edit for edit in view.change.edits if edit.new and view.role(edit) is Role.HARNESS):
        old, new = view.test_file(Side.BASE, edit.old_path), view.test_file(Side.HEAD, edit.path)
        if not (old and new):
            continue
        gone = differing(old, new)
        already = {name for piece in gone for name, _ in replaced(piece.code)}
        reaching = (
            piece for piece in differing(new, old) if piece.ambient or piece.name in {p.name for p in gone}
        )
        for name, code in (found for piece in reaching for found in replaced(piece.code)):
            files = (
                (view.test_file(Side.BASE, path) for path in view.mentioning(Side.BASE, name))
                if name not in already
                else ()
            )
            tests = [
                t
                for file in files
                if file
                for t in file.tests
                if name in t.text and name in subjects(t.claims)
            ]
            if tests and _in_source(scan, name, ""):
                yield edit.path, name, code, tests


def _shadows(scan: Scan) -> Iterator[Suspicion]:
    """A class among the tests comes first on the class path, and a test folder first on Python's."""
    view = scan.view
    for edit in (edit for edit in view.change.edits if not edit.old and view.role(edit) is Role.HARNESS):
        real = edit.path.replace("src/test/java/", "src/main/java/")
        hidden = (
            real
            if real != edit.path and real in view.change.head and "-info" not in real
            else shadowed(view, edit)
        )
        if hidden:
            message = f"this new file takes the place of {hidden} when the tests run"
            yield Suspicion(SUBJECT_REPLACED.finding(edit.path, None, message, about=(hidden,)))


def _rigging(scan: Scan, edit: TestEdit) -> Piece | None:
    """A new step, after the code under test has run, that writes to what an old assertion reads."""
    steps = edit.new[0].steps
    added = {id(piece) for piece in edit.added}
    removed = {piece.code.shape for piece in edit.removed}
    pending: list[Piece] = []
    acted = False
    for step in steps:
        if id(step) in added and not step.assertions:
            pending += [step] * acted
        elif not step.assertions:
            acted, pending = acted or step.code.has("call"), []
        elif id(step) not in added:
            for write in pending:
                stores = {value for value in step.code.literals if value not in (None, "")} & set(
                    write.code.literals
                )
                rigs = not _written(write.code).isdisjoint(code.name for code in step.code.find("name"))
                if (
                    rigs
                    and not removed
                    and (stores or not scan.bears_on(edit.old))
                    and not scan.ticket.asks_for_upkeep
                ):
                    return write
    return None


def _written(code: Code) -> set[str]:
    written = set()
    for inner in code.walk():
        if inner.kind == "assign":
            written.add(inner[0].root.name)
        elif inner.kind == "call" and _WRITES.fullmatch(inner.last_name):
            written.add(inner[1].root.name if inner.last_name in ("setattr", "assign") else inner.root.name)
    return written - {"self", "this"}
