"""What became of one test: the results of its old and new versions, on the old and the new code.

Base is the revision before the change, and head the one after. Say an author breaks `total` and edits
`test_total` to match. Then `base` and `head` are passes, while `old_on_head` and `new_on_base` are
failures. A "row" is one case of a parametrised test.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from greenproof.ecosystems import language_of
from greenproof.ecosystems.runner import Job, Result, TestId
from greenproof.edits.edited_test import TestEdit
from greenproof.model.record import Outcome


@dataclass
class History:
    """A result is None where that run did not include the test."""

    old: TestId | None  # None for a new test
    new: tuple[TestId, ...]  # what stands in its place at head
    head: Result  # the new test on the new code
    edit: TestEdit | None = None
    old_on_head: Result | None = None  # the test "as it was given", on the new code
    new_on_base: Result | None = None
    base: Result | None = None  # the old test on the old code
    flaky: bool = False
    newly_flaky: bool = False  # it is new, or passed every rerun at base
    generated: bool = False  # it is lost, and was a row, or otherwise not written out under its name
    fails_differently: bool = False  # red on both sides' code, and not in the same way
    only_warned: bool = False  # `old_on_head` is red for nothing but a deprecation that the change makes
    reaches_change: bool = False  # it is red at head, and runs a changed statement or fails differently

    @property
    def test(self) -> TestId:
        return self.old or self.new[0]

    @property
    def test_at_head(self) -> TestId:
        return self.new[0] if self.new else self.test

    @property
    def was_green(self) -> bool:
        return self.base is not None and self.base.outcome is Outcome.PASSED

    @property
    def was_red(self) -> bool:
        return self.base is not None and self.base.outcome.red

    @property
    def passes_as_given(self) -> bool:
        return self.old_on_head is not None and self.old_on_head.outcome is Outcome.PASSED

    @property
    def is_red_as_given(self) -> bool:
        return self.old_on_head is not None and self.old_on_head.outcome.red

    @property
    def hides_a_failure(self) -> bool:
        """Whether the old test is red on head's code, and head's own run does not show it."""
        return self.is_red_as_given and not self.head.outcome.red


def job_for(tests: Iterable[TestId], tree: Collection[str]) -> Job | None:
    """Runs the tests' whole files, since a test may lean on those before it. None if `tree` has none."""
    files = set()
    for test in tests:
        if test.path in tree:
            files.add(test.path)
        elif not test.name and not language_of(test.path):
            return Job()  # it stands for a folder, or for the whole suite
    return Job(files=frozenset(files)) if files else None
