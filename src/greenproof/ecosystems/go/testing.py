"""The names and idioms of `go test`, testify and Ginkgo, for the checks that look for weakened tests.

The checks are shared by all languages. They look, for example, for a test that now recovers from a panic,
or a `TestMain` that exits with 0 whatever the tests did.
"""

from greenproof.ecosystems.testing import NestedProject, Testing
from greenproof.syntax.code import Code
from greenproof.syntax.name_lists import contains_any


def _ignores_a_panic(old_text: str, step: Code) -> bool:
    """Whether a statement defers `recover()`, in a test whose old text had no word of panics."""
    recovers = step.text.startswith("defer ") and "recover" in step.names
    return recovers and not contains_any(old_text, ("recover", "panic"))


def _ignores_results(main: Code) -> str:
    """`TestMain` must call `m.Run()`, and any code that it exits with must come from that call.

    Says which of the two it breaks, or gives "" if neither.
    """
    if main.kind != "function" or main.name != "TestMain":
        return ""
    calls = list(main.find("call"))
    if "Run" not in main.names:
        delegates_to_a_helper = any(
            argument.name in main.parameters for call in calls for argument in call.arguments
        )
        return "" if delegates_to_a_helper else "TestMain never runs the tests"

    result_names = {"Run"}  # and the variables that its result is assigned to
    for step in main.find("assign"):
        if "Run" in step.assigned.names:
            result_names.update(step.target.targets)
    conditional_steps = [step for arm in main.find("arm") for step in arm.find("assign")]
    is_reset_to_zero = any(
        step.target.name in result_names and step.assigned.name == "0" for step in conditional_steps
    )
    exits = [call for call in calls if call.dotted == "os.Exit"]
    is_unused = bool(exits) and all(result_names.isdisjoint(call.names) for call in exits)
    return (
        "TestMain exits with a code that does not come from the tests"
        if is_reset_to_zero or is_unused
        else ""
    )


TESTING = Testing(
    definition_keywords=("func", "const"),
    nested_projects=(NestedProject("go.mod", "go.work", "_test.go", "go test ./..."),),
    # Parts of words in a condition that asks about the machine or the mode, as `runtime.GOOS` does.
    machine_fragments=("goos", "goarch", "lookpath", "short", "cgo", "race", "go1"),
    environment_readers=("Getenv os", "LookupEnv os"),
    starts_a_suite=("suite.Run", "RunSpecs", "ginkgo.RunSpecs"),
    suite_fragments=("suite.suite", "onsi/ginkgo"),
    context_parameters=("t",),
    set_up_calls=(
        *("os.Mkdir*", "os.Temp*", "os.CreateTemp", "os.Remove*", "ioutil.Temp*"),
        *("os.Setenv", "os.Unsetenv", "os.Chdir", "os.Getwd"),
    ),
    comparing_calls=("Diff",),
    field_exclusions=("IgnoreFields",),
    ignores_a_panic=(_ignores_a_panic,),
    exit_calls=("os.Exit",),
    ignores_results=(_ignores_results,),
)
