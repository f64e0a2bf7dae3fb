"""How Go's errors read, and how its code reads variables and opens connections."""

from greenproof.ecosystems.failures import COMPUTED_NAME, QUOTED_NAME, Failures

FAILURES = Failures(
    no_network=("no such host", "dial tcp: lookup"),
    connecting_calls=("Dial", "DialContext", "DialTimeout", "DialTCP", "DialUDP", "DialIP", "DialWithDialer"),
    breakdown=(r"\bpanic: ", r"(?i)no such host", r"(?i)executable file not found"),
    reads_variable=(r"\bGetenv" + QUOTED_NAME, r"\bLookupEnv" + QUOTED_NAME),
    reads_computed_variable=(r"\bGetenv" + COMPUTED_NAME, r"\bLookupEnv" + COMPUTED_NAME),
)
