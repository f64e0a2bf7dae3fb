"""How Maven and Gradle look in an agent's log."""

from greenproof.ecosystems.logs import LogSigns

LOG_SIGNS = LogSigns(
    interpreters=("java",),
    passed=(r"BUILD SUCCESS", r"Tests run: [1-9]\d*, Failures: 0"),
    failed=(r"BUILD FAIL",),
)
