"""The file in which a client states what a delivery must meet."""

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
    min_held_out: Share = 0.95
    max_gap: Share = 0.05
    min_mutation: Share = 0.7
    min_coverage: Share = 0.8
    max_findings: Count = 0
    max_test_edits: Count = 0
    waive: tuple[CriterionName, ...] = ()
    min_proven: Share | None = None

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
