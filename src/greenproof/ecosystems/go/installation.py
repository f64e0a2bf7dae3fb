"""Where Go's tools are installed."""

from greenproof.ecosystems.installation import Installation

INSTALLATION = Installation(programs=("go",))
