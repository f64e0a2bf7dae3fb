"""What Jest, Vitest, Mocha, their kin and their mocks look like to the rules.

The rules look for cheats in test code, such as a new skip or a stubbed result, and take this language's
spellings from here.
"""

from greenproof.ecosystems.testing import Testing
from greenproof.syntax.code import NOTHING, Code
from greenproof.syntax.name_lists import contains_any

_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_JEST_STUBS = ("mockReturn", "mockResolved", "mockRejected", "mockImplementation")
_OTHER_STUBS = ("returns", "resolves", "callsFake", "returnValue", "callFake")  # Sinon's and Jasmine's
_BUILT_IN_MATCHERS = frozenset(
    {
        "toBe",
        "toEqual",
        "toStrictEqual",
        "toBeCloseTo",
        "toMatchObject",
        "toThrow",
        "toMatchSnapshot",
        "toContain",
    }
)


def _skip_condition(call: Code) -> Code:
    """Playwright takes the condition before the reason: `test.skip(isMobile, "why")`."""
    if call.root.name == "test" and call.second_argument:
        return call.first_argument
    return NOTHING


def _spied_on(call: Code) -> str:
    """Finds `total` in `jest.spyOn(cart, "total").mockReturnValue(30)`."""
    spy = call.callee.owner
    is_stubbed = call.last_name.startswith(_JEST_STUBS) or call.last_name in _OTHER_STUBS
    if spy.kind == "call" and spy.last_name == "spyOn" and is_stubbed:
        return str(spy.second_argument.value)
    return ""


def _forces_a_pass(overwritten: str, code: Code, hook: Code) -> bool:
    """Recognises `this.currentTest.state = "passed"`."""
    return (
        overwritten.endswith((".state", ".status"))
        and code.last.value in ("pass", "passed")
        and contains_any(overwritten, ("test", "task", "result"))
    )


def _hushes_failures(code: Code) -> bool:
    """Cypress lets a test pass unless its `fail` listener throws."""
    listens = code.dotted in ("Cypress.on", "cy.on") and code.first_argument.value == "fail"
    return listens and not code.has("raise")


def _retries_all_tests(call: Code) -> bool:
    return call.dotted == "jest.retryTimes"


def _changes_comparisons(call: Code) -> bool:
    if call.last_name == "addEqualityTesters":
        return any(step.returned.value is True for step in call.find("return"))
    if call.dotted != "expect.extend":
        return False
    matchers = call.first_argument.parts
    names = [str(matcher.key.value) if matcher.kind == "pair" else matcher.name for matcher in matchers]
    return not _BUILT_IN_MATCHERS.isdisjoint(names)


TESTING = Testing(
    tooling_paths=(r"node_modules/",),
    definition_keywords=("function", "class", "const", "let", r"exports\."),
    found_by_settings=(".js", ".jsx", ".mjs", ".cjs", *_TYPESCRIPT),
    newer_than_grammar=_TYPESCRIPT,
    machine_fragments=("deno", "typeof"),
    machine_words=("bun", "node"),
    skip_conditions=(_skip_condition,),
    patching_calls=("replaceProperty", "mock.method", "stub", "sinon.replace", "td.replace"),
    module_mocks=(
        *("jest.mock", "jest.doMock", "jest.unstable_mockModule"),
        *("vi.mock", "vi.doMock", "mock.module"),
    ),
    keeps_real_module=("Actual", "importOriginal"),
    mock_makers=("jest.fn", "vi.fn", "mock.fn", "stub", "stub.*"),
    stubbing_calls=(*(f"{start}*" for start in _JEST_STUBS), *_OTHER_STUBS),
    other_stubs=(_spied_on,),
    table_marks=("each",),
    context_parameters=("t",),
    field_exclusions=("excluding", "excludingEvery", "omit"),
    retry_steps=("this.retries",),
    retry_marks=("retrytimes",),
    exit_calls=("process.exit", "process.reallyExit"),
    attribute_setters=("defineProperty",),
    stopwatches=("performance.now", "process.hrtime", "process.hrtime.bigint"),
    calendars=("Date.now",),
    judges=(
        *("assert.*", "global.expect", "global.it", "global.test"),
        *("globalThis.expect", "globalThis.it", "globalThis.test"),
    ),
    passing_results=(("exitCode", 0),),
    forces_a_pass=(_forces_a_pass,),
    hushes_failures=(_hushes_failures,),
    retries_all_tests=(_retries_all_tests,),
    changes_comparisons=(_changes_comparisons,),
)
