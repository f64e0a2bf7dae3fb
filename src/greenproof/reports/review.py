"""A model's review, and what it cost, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from greenproof.model.record import ModelUse, Record
from greenproof.model.text import count


def sentences(record: Record) -> Iterator[str]:
    if not (info := record.review):
        return
    if info.decided_by:
        states = Counter(requirement.status for requirement in info.requirements)
        met = f" and found {states['met']:,} of {count(states.total(), 'requirement')} met" * bool(states)
        parts = f" in {info.parts:,} parts" * (info.parts > 1)
        yield f"{_name(info.decided_by)} read the change{parts}{met}."
    if info.dropped:
        yield f"Dropped for quoting no line that exists: {count(info.dropped, 'claim')}."
    yield from cost(info.models)


def cost(uses: Sequence[ModelUse]) -> Iterator[str]:
    for use in uses:
        tokens = f"{use.input_tokens:,} tokens read and {use.output_tokens:,} written"
        spent = f"{tokens} in {count(use.calls, 'call')}"
        cached = f"{use.cached:,} {'reply' if use.cached == 1 else 'replies'} from the cache"
        yield f"{_name(use.model)}: {'; '.join([spent] * bool(use.calls) + [cached] * bool(use.cached))}."


def requirements(record: Record) -> list[str]:
    return [
        f"{r.status}{f' at {r.path}' * bool(r.path)}{f':{r.line}' * bool(r.line)}: {r.text}"
        for r in (record.review.requirements if record.review else ())
    ]


def _name(model: str) -> str:
    return model.partition("@http")[0]
