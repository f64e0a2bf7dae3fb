"""Patterns that tell why a Java test failed, from its error or from what the code asks for."""

from greenproof.ecosystems.failures import COMPUTED_NAME, QUOTED_NAME, Failures

FAILURES = Failures(
    connection_refused=("connectexception",),
    no_network=("unknownhost",),
    failed_assertion=("comparisonfailure",),
    reads_variable=(r"\bgetenv" + QUOTED_NAME,),
    reads_computed_variable=(r"\bgetenv" + COMPUTED_NAME,),
)
