"""Mocha. Its reporter, inside/greenproof_mocha.cjs, finds the report's path in GREENPROOF_REPORT."""

from greenproof.ecosystems.javascript.tools.options import DroppedOptions
from greenproof.ecosystems.javascript.tools.tool import Invocation, Tool, started_from_node_modules


def _options(invocation: Invocation) -> list[str]:
    return [f"--reporter={invocation.helpers}/greenproof_mocha.cjs", "--no-bail"]


TOOL = Tool(
    name="mocha",
    start_pattern=started_from_node_modules("mocha"),
    dropped_options=DroppedOptions(
        switches=("-b", "-w", "--bail", "--watch"),
        with_value=(
            "-R",
            "-O",
            "--reporter",
            "--reporterOption",
            "--reporterOptions",
            "--watchFiles",
            "--watchIgnore",
        ),
    ),
    options=_options,
    programs=("mocha", "_mocha"),
)
