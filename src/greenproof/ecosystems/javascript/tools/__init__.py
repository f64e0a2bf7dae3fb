"""The JavaScript test tools. A new one is one file here, and one line in the table."""

from greenproof.ecosystems.javascript.tools import bun, jest, mocha, node, vitest

# If a package declares several tools and its `test` script starts none, the first of them runs.
_TABLE = (
    vitest.TOOL,
    jest.TOOL,
    mocha.TOOL,
    node.TOOL,
    bun.TOOL,
)
TOOLS = {tool.name: tool for tool in _TABLE}
