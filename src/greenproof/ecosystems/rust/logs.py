"""How `cargo test` looks in an agent's log."""

from greenproof.ecosystems.logs import LogSigns

LOG_SIGNS = LogSigns(interpreters=("cargo",), passed=(r"test result: ok",), failed=(r"test result: FAILED",))
