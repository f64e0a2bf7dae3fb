"""How Python's errors read, and how its code reads variables and opens connections."""

from greenproof.ecosystems.failures import COMPUTED_NAME, QUOTED_NAME, Failures

FAILURES = Failures(
    connection_refused=("connectionrefused",),
    no_repository=("invalidgitrepository",),
    missing_name_errors=("ImportError", "ModuleNotFoundError", "AttributeError", "NameError", "TypeError"),
    connecting_calls=("create_connection", "connect_ex", "urlopen", "gethostbyname"),
    runner_variable_prefixes=("PYTEST_",),
    explicit_failure=(r"(?i)^Failed: ",),  # from `pytest.fail` and `pytest.raises`
    missing_module=(r"No module named '(\w+)",),
    reads_variable=(
        r"\benviron(?:\.get)?" + QUOTED_NAME,
        r"\bgetenv" + QUOTED_NAME,
        r"\benv(?:\.\w+)?" + QUOTED_NAME,  # django-environ and environs
        r"""["'](\w+)["']\s+(?:not\s+)?in\s+[\w.]*environ""",
    ),
    reads_computed_variable=(r"\benviron(?:\.get)?" + COMPUTED_NAME, r"\bgetenv" + COMPUTED_NAME),
)
