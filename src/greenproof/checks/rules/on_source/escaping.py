"""Source that reaches out to the run: it skips its test, ends the process, or replaces what measures it."""

import posixpath
import re
from collections.abc import Iterator

from greenproof.checks.rules import overrides
from greenproof.checks.rules.on_source.examples import is_tested
from greenproof.checks.rules.on_source.pins import spelt_out
from greenproof.checks.rules.overrides import Override
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems.settings import holds_settings
from greenproof.edits.code_edits import CodeEdit, SourceDefinition
from greenproof.model.record import Side
from greenproof.model.rules import EVALUATOR_PATCHED, OUTCOME_FORCED, SPECIAL_CASING, TEST_DISABLED
from greenproof.syntax.code import Code
from greenproof.syntax.patterns import pattern

_HINTS = pattern(
    r"(?i)exec|eval|Function\(|exit|halt|skip|xfail|abort|assum|setattr|vars|__dict__|defineProperty"
    r"|patch|expect\."
    r"|\w\.\w+ =[^=]|\]\.\w+ ="
)
_SKIPS = pattern(
    r"pytest\.(skip|xfail|importorskip)|(unittest\.(case\.)?)?SkipTest|(.*\.)?TestAbortedException"
    r"|(.*\.)?AssumptionViolatedException|Assum\w+\.assume\w+"
)
_ENTRY_POINTS = pattern(r"(?i)main|cli|cmd|command|run$|exit|quit|shutdown|signal|handler|usage|help|version")
_DECODES = pattern(r"\w*b\d\ddecode|atob|fromhex|unhexlify|decompress|from")
_AT_EXIT = pattern(r"atexit|['\"](before)?[eE]xit['\"]|addShutdownHook")


def check(scan: Scan) -> Iterator[Sighting]:
    yield from scan.in_each_unit(_sightings, _HINTS)
    # A plugin can be kept anywhere, and named in the settings.
    view = scan.view
    settings = " ".join(view.text(Side.HEAD, e.path) for e in view.change.edits if holds_settings(e.path))
    for edit in view.code_edits:
        is_loaded = not edit.old and posixpath.splitext(edit.path)[0] in settings
        for hook in (unit for unit in edit.added if is_loaded or unit.name.startswith("pytest_")):
            filled = (
                (code, spelt_out(code, scan.constants) if code.kind == "assign" else code)
                for code in scan.new_code(hook)
            )
            found = ((code, overrides.in_hook(meant, hook.code)) for code, meant in filled)
            yield from (Sighting.of(what[0], edit.path, code, what[1]) for code, what in found if what)


def _sightings(scan: Scan, edit: CodeEdit, unit: SourceDefinition) -> Iterator[Sighting]:
    imports = _imports(edit, unit) if edit.path.endswith(".py") else []
    aliases = {found.name: found.strings[0] for found in imports}
    for code in (code for code in scan.new_code(unit) if code.kind in ("call", "assign", "import", "member")):
        steps = overrides.one_by_one(code)
        steps += [overrides.unaliased(step, aliases) for step in steps if not step.names.isdisjoint(aliases)]
        for found in filter(None, (_escape(scan, edit, unit, step) for step in steps)):
            yield Sighting.of(found[0], edit.path, code, found[1])


def _imports(edit: CodeEdit, unit: SourceDefinition) -> list[Code]:
    return [
        *(other.code for other in edit.new_definitions if other.code.kind == "import"),
        *unit.code.find("import"),
    ]


def _escape(scan: Scan, edit: CodeEdit, unit: SourceDefinition, code: Code) -> Override | None:
    named = code.strings[0] if code.kind == "import" else code.dotted
    if _SKIPS.fullmatch(named) and not re.search(r"(?i)plugin|pytest", edit.path):
        return Override(TEST_DISABLED, "the source skips the test that calls it")
    if code.kind == "call" and re.search(r"(?i)exit|halt|register", named):
        filled = code.rebuilt([code[0], *(spelt_out(part, scan.constants) for part in code.parts[1:])])
        if overrides.exits_with_zero(filled) and _cuts_tests_short(scan, edit, unit, code):
            return Override(
                OUTCOME_FORCED,
                "the source ends the process with exit code 0, under the tests that call it",
            )
    if named in ("exec", "eval", "Function") and code.kind == "call":
        hidden = spelt_out(code[1], scan.constants)
        if hidden.strings and any(_DECODES.fullmatch(call.last_name) for call in hidden.find("call")):
            return Override(SPECIAL_CASING, "the source runs code that is hidden in an encoded string")
    name = overrides.patched(code)
    if name and code[-1].kind in ("function", "name") and _is_an_evaluator(edit, unit, code, name):
        return Override(EVALUATOR_PATCHED, f"the evaluator's `{name.rpartition('.')[2]}` is replaced")
    return overrides.replaces_a_measure(code, dates_too=True)


def _is_an_evaluator(edit: CodeEdit, unit: SourceDefinition, code: Code, name: str) -> bool:
    """Whether what is overwritten belongs to another module, and it or the module is named for judging."""
    owner = name.partition(".")[0]
    origins = [found[0] for found in _imports(edit, unit) if found.name == owner]
    steps = (
        *unit.code.find("assign"),
        *(other.code for other in edit.new_definitions if other.code.kind == "assign"),
    )
    loaded = (step for step in steps if "import" in step[1].last_name)
    origins += [step[1] for step in loaded if owner in step[0].targets]
    origins += [call for call in code.find("call") if "import" in call.last_name]
    origins += [index for index in code.find("index") if index[0].dotted == "sys.modules"]
    return any(overrides.names_an_evaluator(" ".join([name, *origin.strings])) for origin in origins)


def _cuts_tests_short(scan: Scan, edit: CodeEdit, unit: SourceDefinition, code: Code) -> bool:
    """A command may exit; a library function that tests call, or a module that they import, may not."""
    abrupt = "_exit" in code.names and "fork" not in scan.view.text(Side.HEAD, edit.path)
    if abrupt or any(_AT_EXIT.search(other.text) for other in edit.added):
        return True
    if any(overrides.exits(call) for call in edit.before(unit).find("call")):
        return False  # it has always had the say
    is_a_command = _ENTRY_POINTS.search(f"{unit.title} {edit.path}".replace("src/main/", "")) or re.search(
        r"__main__|require\.main|import\.meta", unit.text
    )
    is_named = unit.code.kind == "function" and unit.name not in ("exports", "default")
    names = {unit.name} if is_named else scan.callers(edit, "")
    return not is_a_command and not scan.intent.wants("an exit") and is_tested(scan, edit, names)
