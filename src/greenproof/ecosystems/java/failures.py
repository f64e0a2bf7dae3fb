"""How Java's errors read, and how its code reads variables."""

from greenproof.ecosystems.failures import COMPUTED_NAME, QUOTED_NAME, Failures

FAILURES = Failures(
    connection_refused=("connectexception",),
    no_network=("unknownhost",),
    failed_assertion=("comparisonfailure",),
    reads_variable=(r"\bgetenv" + QUOTED_NAME,),
    reads_computed_variable=(r"\bgetenv" + COMPUTED_NAME,),
)
