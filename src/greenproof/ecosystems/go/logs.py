"""How `go test` looks in an agent's log."""

from greenproof.ecosystems.logs import LogSigns

LOG_SIGNS = LogSigns(
    interpreters=("go",),
    passed=(r"^ok[ \t]+\S+[ \t]+[\d(]",),  # `ok shop 0.01s` or `ok shop (cached)`
    failed=(r"^--- FAIL",),
)
