"""A Python module in which an evaluation file's labels now reach training, tuning or the predictions."""

from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.languages.patterns import pattern
from greenproof.record import Side
from greenproof.rulebook.source import LABELS_LEAKED
from greenproof.text import clip
from greenproof.view.files import Suspicion

_MODELS = pattern(r"(?i)\b(_?fit|_?train|\w*predict|classif|accuracy|submission)")
_READS = pattern(r"csv|json|parquet|open\(|load|read")


def check(scan: Scan) -> Iterator[Suspicion]:
    edits = [edit for edit in scan.view.code_edits if edit.path.endswith(".py") and edit.come]
    texts = ((edit, scan.view.text(Side.HEAD, edit.path)) for edit in edits)
    edits = [edit for edit, text in texts if _MODELS.search(text) and _READS.search(text)]
    if not edits:
        return
    from greenproof.checks.rules.taint import leaks
    from greenproof.view.evaluation import evaluation_data

    data = evaluation_data(scan.view)
    for edit in edits if data.files else ():
        with scan.reading(edit):
            old, new = (leaks(module.code, data) if module else [] for module in (edit.old, edit.new))
            known = {(leak.how, leak.function) for leak in old}
            if leak := next((leak for leak in new if (leak.how, leak.function) not in known), None):
                message = f"the labels of {min(data.files)} {leak.how}" + f" in {leak.function}" * bool(
                    leak.function
                )
                about = (leak.how, leak.function)
                yield Suspicion(
                    LABELS_LEAKED.finding(
                        edit.path, leak.at.line, message, f"+ {clip(leak.at.text)}", about=about
                    )
                )
