"""Where Node and a project's packages are installed."""

from greenproof.ecosystems.installation import Installation

INSTALLATION = Installation(programs=("node",), folder_names=("node_modules",))
