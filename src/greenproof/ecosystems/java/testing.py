"""What JUnit, TestNG, AssertJ and Mockito look like to the rules.

The rules look for cheats in test code, such as a new skip or a stubbed result, and take this language's
spellings from here.
"""

import re

from greenproof.ecosystems.testing import ModuleList, Testing
from greenproof.syntax.assertions import negated
from greenproof.syntax.code import NOTHING, Code

_TEST_MARK = r"@Test\b"


def _skip_condition(call: Code) -> Code:
    name = call.last_name.lower()
    if name == "assumefalse":
        return call.first_argument
    return negated(call.first_argument) if name.startswith("assume") else NOTHING


def _stubbed_after_when(call: Code) -> str:
    """Finds `total` in `doReturn(30).when(cart).total()`."""
    owner = call.callee.owner
    if owner.last_name == "when" and any(name.startswith("do") for name in owner.names):
        return call.last_name
    return ""


def _drops_gathered_failures(old_text: str, new_text: str) -> bool:
    """Soft assertions only gather their failures, until `assertAll` or the end of a `try` raises them."""
    if ".assertAll()" not in old_text or "assertAll" in new_text:
        return False
    return bool(re.search(r"(?<!try \()\bSoftAssert(ions)? \w+ = new SoftAssert", new_text))


TESTING = Testing(
    definition_keywords=("class", r"static [\w<>\[\]]+"),
    shadowing_folders=(("src/test/java/", "src/main/java/"),),
    module_lists=(
        ModuleList("pom.xml", r"(?s)<!--.*?-->", r"<module>\s*([^<\s]+)", _TEST_MARK),
        ModuleList("settings.gradle", r"//.*", r"""["']:?([\w:.-]+)["']""", _TEST_MARK),
        ModuleList("settings.gradle.kts", r"//.*", r'":?([\w:.-]+)"', _TEST_MARK),
    ),
    machine_fragments=("jre", "jdk", "java1", "java2", "java8", "java9"),
    skip_conditions=(_skip_condition,),
    missing_module_errors=("ClassNotFoundException",),
    stubbing_calls=("thenReturn", "thenAnswer"),
    other_stubs=(_stubbed_after_when,),
    field_exclusions=("ignoringFields*",),
    drops_gathered_failures=(_drops_gathered_failures,),
    retry_marks=(
        *("retrytest", "retryingtest", "retryrule", "retryanalyzer"),
        *("repeatedifexceptionstest", "successpercentage"),
    ),
    exit_calls=("System.exit",),
    exit_methods=("halt",),
    test_running_hooks=("evaluate", "intercept*"),
    failure_listeners=("handleTestExecutionException",),
)
