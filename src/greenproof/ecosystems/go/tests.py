"""Finds the tests of a Go file: test functions, the methods of testify's suites, and Ginkgo's specs.

Whatever is not a test goes into a `Scope`, the definitions that tests can use. One that is `ambient` acts
on tests that never mention it. A `Setting` is what surrounds a test: the names of its groups, its scopes,
and markers such as a skip.
"""

from collections.abc import Iterator, Sequence

from greenproof.ecosystems.go.vocabulary import VOCABULARY
from greenproof.syntax.code import Code, named, op
from greenproof.syntax.module import Module
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece, Scope, first_line, marker
from greenproof.syntax.tests import Setting, TestCase, TestFile

_TEST_PREFIXES = ("Test", "Example", "Fuzz")
# These run by themselves, around the tests.
_SET_UP_FUNCTIONS = frozenset(
    (
        "TestMain",
        "init",
        "SetupTest",
        "SetupSuite",
        "TearDownTest",
        "TearDownSuite",
        "BeforeTest",
        "AfterTest",
    )
)

_GINKGO_SPECS = ("It", "Specify")
_GINKGO_GROUPS = ("Describe", "Context", "When")
_GINKGO_PENDING = ("P", "X")  # a prefix that turns a spec or a group off
_GINKGO_PREFIXES = ("", "F", *_GINKGO_PENDING)  # "F" focuses on one, as in `FIt`
_GINKGO_NAMES = frozenset(
    prefix + name for prefix in _GINKGO_PREFIXES for name in (*_GINKGO_SPECS, *_GINKGO_GROUPS)
)

_BUILD_CONSTRAINT = pattern(r"(?m)^//\s*(?:go:build|\+build) (.+)")
_BUILD_TAG = pattern(r"!?[\w.]+")
_RARE_PLATFORMS = ("windows", "darwin", "plan9", "freebsd", "js", "wasm", "arm", "386")


def read_tests(module: Module) -> TestFile:
    scope = Scope({}, VOCABULARY)
    scopes = [scope]
    imports: dict[str, str] = {}
    tests: list[TestCase] = []
    file = Setting((), (scope,)).with_markers(*_build_constraints(module))
    for code in module.code.parts:
        is_discarded = code.target.name == "_"  # `var _ = ...` runs when the package is loaded
        if code.kind == "import":
            imports[code.name] = str(code.origin.value)
        elif code.kind == "function" and _is_test_name(code.name):
            tests.append(TestCase(module.path, code, _in_suite(file, code).within(code.name)))
        elif is_discarded and code.assigned.last_name in _GINKGO_NAMES:
            tests += _ginkgo_specs(module.path, [code.assigned], file, scopes)
        else:
            runs_on_load = is_discarded and code.assigned.has("function")
            scope.add(code, ambient=runs_on_load or code.name in _SET_UP_FUNCTIONS)
    return TestFile(tests, scopes, imports)


def _is_test_name(name: str) -> bool:
    """`TestAdd` and `Test_add` are tests. `Testify` is not, since its prefix runs on in lower case."""
    for prefix in _TEST_PREFIXES:
        if name.startswith(prefix):
            next_letter = name.removeprefix(prefix)[:1]
            return name != "TestMain" and not "a" <= next_letter <= "z"
    return False


def _in_suite(file: Setting, test: Code) -> Setting:
    """A method's only mark is its receiver, which holds a variable and then a type."""
    if not test.marks:
        return file
    receiver_type = test.marks[0].second
    return file.within(receiver_type.name)


def _build_constraints(module: Module) -> list[Piece]:
    """A marker for the tags without which the file is not built. Old and new spellings count as one."""
    header = module.code.text.partition("\npackage ")[0]
    lines = _BUILD_CONSTRAINT.findall(header)
    platforms = _platforms_in_name(module.path)
    if platforms:
        lines.append(" ".join(platforms))
    tags = sorted({tag for line in lines for tag in _BUILD_TAG.findall(line)})
    if not tags:
        return []
    conditions = [op("not", named(tag[1:])) if tag.startswith("!") else named(tag) for tag in tags]
    return [
        marker("skipunless", Code("other", at=module.code.at), *conditions, text=f"//go:build {lines[0]}")
    ]


def _platforms_in_name(path: str) -> list[str]:
    """`disk_windows_test.go` is built only for Windows."""
    if not path.endswith("_test.go"):
        return []
    _, *suffixes = path.rpartition("/")[2].removesuffix("_test.go").split("_")
    return [suffix for suffix in suffixes if suffix in _RARE_PLATFORMS]


def _ginkgo_specs(
    path: str, statements: Sequence[Code], outer: Setting, scopes: list[Scope]
) -> Iterator[TestCase]:
    """The specs among the statements of one group. The group's scope is added to `scopes`."""
    scope = Scope({}, VOCABULARY)
    scopes.append(scope)
    outer = outer.with_scopes(scope)
    for code in statements:
        name, function = code.last_name, code.last
        if function.kind != "function" or name not in _GINKGO_NAMES:
            scope.add(code)
            continue
        title = code.first_argument
        setting = outer.within(str(title.value or title.text))
        if name.startswith(_GINKGO_PENDING) or any(
            argument.last_name == "Pending" for argument in code.arguments
        ):
            setting = setting.with_markers(marker("skip", code, text=first_line(code)))
        if name.endswith(_GINKGO_SPECS):
            yield TestCase(path, Code("function", "", function.parts, code.at), setting)
        else:
            yield from _ginkgo_specs(path, function.body, setting, scopes)
