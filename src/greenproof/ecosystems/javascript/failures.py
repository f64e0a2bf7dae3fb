"""Patterns that tell why a JavaScript test failed, from its error or from what the code asks for."""

from greenproof.ecosystems.failures import COMPUTED_NAME, QUOTED_NAME, Failures

FAILURES = Failures(
    no_network=("getaddrinfo enotfound", "fetch failed"),
    failed_assertion=("expect(",),
    missing_name_errors=("TypeError",),
    connecting_calls=("createConnection",),
    missing_module=(r"Cannot find (?:module|package) '([\w@]+)",),
    not_callable=(r"([\w$]+)\)? is not a (?:function|constructor)",),
    reads_variable=(r"\benv" + QUOTED_NAME, r"\benv\.(\w+)\b(?!\s*=[^=])"),
    reads_computed_variable=(r"\benv" + COMPUTED_NAME, r"\}\s*=\s*process\.env"),
)
