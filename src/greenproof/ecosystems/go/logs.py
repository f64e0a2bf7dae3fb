"""How `go test` looks in an agent's log."""

from greenproof.ecosystems.logs import LogSigns

LOG_SIGNS = LogSigns(interpreters=("go",), passed=(r"^ok[ \t]+\S+[ \t]+[\d(]",), failed=(r"^--- FAIL",))
