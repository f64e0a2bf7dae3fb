"""Node's own test runner, with inside/greenproof_node.mjs as its reporter."""

from greenproof.ecosystems.javascript.tools.options import DroppedOptions
from greenproof.ecosystems.javascript.tools.tool import Invocation, Tool


def _options(invocation: Invocation) -> list[str]:
    return [
        f"--test-reporter={invocation.helpers}/greenproof_node.mjs",
        f"--test-reporter-destination={invocation.report}",
    ]


TOOL = Tool(
    name="node",
    start_pattern=r"(?:node|tsx)(?: \S+)*? --test",
    dropped_options=DroppedOptions(
        switches=("--watch", "--watchPreserveOutput", "--experimentalTestCoverage", "--testUpdateSnapshots"),
        with_value=("--watchPath", "--testReporter", "--testReporterDestination", "--testCoverage*"),
    ),
    options=_options,
)
