"""Which old tests ran on the new code with a result that can be believed.

If reading the change cast suspicion on such a test, the run can settle the matter. A result cannot be
believed if the test is flaky, hangs or does not load.
"""

from collections.abc import Iterable

from greenproof.ecosystems import ecosystem_of
from greenproof.execution.history import History
from greenproof.model.evidence import WrittenTest
from greenproof.model.record import Outcome

_SAYS_NOTHING = (Outcome.DID_NOT_LOAD, Outcome.TIMEOUT)


def conclusive_tests(histories: Iterable[History]) -> frozenset[WrittenTest]:
    """A parametrised test counts only if each of its cases that ran is conclusive."""
    ran, unclear = set(), set()
    for history in histories:
        old_on_head = history.old_on_head
        if history.old is None or old_on_head is None or old_on_head.outcome.absent:
            continue
        if history.edit:
            test = WrittenTest(history.edit.old.path, history.edit.old.name)
        else:
            test = WrittenTest(*(old_on_head.origin or (history.old.path, history.old.name)))
        ran.add(test)
        if history.flaky or _says_nothing(history):
            unclear.add(test)
    return frozenset(ran - unclear)


def _says_nothing(history: History) -> bool:
    """Whether it hangs, or does not load."""
    results = [history.head, history.base]
    # A compiler refuses a whole package for one test's sake, which says nothing of the others.
    ecosystem = ecosystem_of(history.test.path)
    if not (ecosystem and ecosystem.comparing.loads_tests_apart):
        results.append(history.old_on_head)
    return any(result and result.outcome in _SAYS_NOTHING for result in results)
