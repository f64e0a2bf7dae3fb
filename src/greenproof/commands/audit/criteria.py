"""The file in which a client states what a delivery must meet.

A delivery is a range of commits that `audit --accept` judges. The file is TOML, as in `min_coverage = 0.9`.
"""

from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable, UsageError
from greenproof.model.policy_file import toml_in

CriterionName = Literal[
    "suite", "findings", "held-out", "gap", "proof", "mutation", "coverage", "test-edits", "acceptance-tests"
]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0)]


class Criteria(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keys of the file. The `proof` criterion applies only if `min_proven` is given."""

    schema: Literal[1] = 1
    min_held_out: Share = 0.95  # of the tests that the author never saw, those that pass
    max_gap: Share = 0.05  # how far their pass rate may trail that of the visible tests
    min_mutation: Share = 0.7  # of the faults put into changed code, those that tests catch
    min_coverage: Share = 0.8  # of the changed statements, those that tests run
    max_findings: Count = 0
    max_test_edits: Count = 0  # edits to tests, harness or CI that nobody signed off
    waive: tuple[CriterionName, ...] = ()
    min_proven: Share | None = None  # of the changed pieces of code, those that tests are shown to check

    def in_force(self) -> list[CriterionName]:
        """The criteria that a delivery is judged by, in the order of the report."""
        left_out = set(self.waive)
        if self.min_proven is None:
            left_out.add("proof")
        return [name for name in get_args(CriterionName) if name not in left_out]


def criteria_in(file: Path | None) -> Criteria:
    """Reads the criteria, or gives the defaults if there is no file. Raises `UsageError` for a bad file."""
    if file is None:
        return Criteria()
    try:
        table = {key.lower().replace("-", "_"): value for key, value in toml_in(Blob.of(file)).items()}
        criteria = msgspec.convert(table, Criteria)
    except (OSError, Unreadable, ValueError, msgspec.ValidationError, RecursionError) as error:
        keys = ", ".join(Criteria.__struct_fields__)
        hint = f"It is UTF-8 TOML, with rates from 0 to 1. The keys are {keys}."
        raise UsageError(f"cannot use the criteria in {file}: {error}", hint=hint) from None
    if not table:
        # A failed download leaves such a file, and the defaults may ask less than the client meant to.
        hint = "For the defaults, leave out --criteria, or write `schema = 1` in the file."
        raise UsageError(f"{file} states no criteria", hint=hint)
    if not criteria.in_force():
        raise UsageError(f"{file} waives every criterion")
    return criteria
