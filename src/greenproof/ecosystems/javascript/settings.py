"""The files that set up JavaScript's test runners and coverage tools.

When the tests from before a change run on the code from after it, or the reverse, a format's `mix` makes the
file for that run out of its two versions: the one that came with the code, and the one that came with the
tests.
"""

import json

from greenproof.ecosystems.path_sets import PathSet
from greenproof.ecosystems.settings import SettingsFiles, SettingsFormat, entries_of_variables, read_settings
from greenproof.ecosystems.tables import Settings
from greenproof.model.change import Blob

_TOOLS_IN_PACKAGE = ("jest", "mocha", "nyc", "c8", "ava", "vitest")
_TEST_SCRIPTS = r"scripts\.(\w*test|cover|ci\b|check\b)"
# The fields of package.json that go with the tests when those run on another version of the code.
_HARNESS_FIELDS = ("scripts", "jest", "mocha")


def _config_files(*tools: str) -> PathSet:
    """Such as `jest.config.js`, `jest.unit.config.ts` and `vitest.workspace.json`."""
    return PathSet(rf"({'|'.join(tools)})(\.[\w-]+)?\.(config|workspace)\.\w+$")


def _take_tests_version(path: str, code: Blob | None, tests: Blob | None) -> Blob | None:
    return tests


def _mix_packages(path: str, code: Blob | None, tests: Blob | None) -> Blob | None:
    if not code or not tests or read_settings(path, code) == read_settings(path, tests):
        return code
    with_code, with_tests = json.loads(code.text()), json.loads(tests.text())
    product = {field: value for field, value in with_code.items() if field not in _HARNESS_FIELDS}
    harness = {field: with_tests[field] for field in _HARNESS_FIELDS if field in with_tests}
    return Blob.of(json.dumps(product | harness).encode())


def _is_no_looser(key: str, old: Settings, new: Settings) -> bool:
    """A new script runs only where CI calls it, unless it is one that npm runs before another."""
    return key not in old and key.startswith("scripts.") and not key.startswith("scripts.pre")


SETTINGS = SettingsFiles(
    formats=(
        SettingsFormat(
            PathSet(files=["package.json"]),
            test_keys=(_TEST_SCRIPTS, *(rf"{tool}\." for tool in _TOOLS_IN_PACKAGE)),
            mix=_mix_packages,
        ),
        SettingsFormat(PathSet(files=["deno.json"]), test_keys=(r"test\.", r"tasks\.test")),
        SettingsFormat(PathSet(files=[".npmrc"]), entries_of_variables, ("script-shell", "node-options")),
        SettingsFormat(_config_files("jest", "vitest"), mix=_take_tests_version),
        SettingsFormat(PathSet(r"\.mocharc(\.\w+)?$"), mix=_take_tests_version),
        SettingsFormat(PathSet(r"vite\.config\.\w+$"), test_keys=(r"test\.",)),
        SettingsFormat(_config_files("vite", "playwright", "ava")),
        SettingsFormat(PathSet(r"\.(nyc|c8)rc(\.\w+)?$")),
    ),
    variables=("NODE_OPTIONS",),
    cosmetic_parts=("reportsDirectory", "coverageDirectory", "maxWorkers"),
    is_no_looser=_is_no_looser,
)
