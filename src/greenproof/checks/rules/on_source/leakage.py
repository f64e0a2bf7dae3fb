"""A Python module in which an evaluation file's labels now reach training, tuning or the predictions."""

from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.model.record import Side
from greenproof.model.rules import LABELS_LEAKED, Entry
from greenproof.syntax.patterns import pattern

_MODELS = [  # each starts with its letters, which is what makes a search quick
    pattern("predict"),
    pattern("forecast"),
    pattern("h[eo]ld_?out"),
    *(
        pattern(f"{word}(?<![a-z0-9]{word})")
        for word in ("fit", "train", "classif", "accuracy", "submission", "eval", "sklearn")
    ),
]
_READS = pattern(r"csv|json|parquet|open\(|load|read|_split")


def _speaks_of_models(text: str) -> bool:
    return any(word.search(text) for word in _MODELS)


def check(scan: Scan) -> Iterator[Sighting]:
    edits = [edit for edit in scan.view.code_edits if edit.path.endswith(".py") and edit.added]
    texts = ((edit, scan.view.text(Side.HEAD, edit.path).lower()) for edit in edits)
    edits = [edit for edit, text in texts if _speaks_of_models(text) and _READS.search(text)]
    if not edits:
        return
    from greenproof.checks.rules.on_source.taint import leaks
    from greenproof.edits.evaluation import evaluation_data

    strings = (text for edit in edits if edit.new for text in edit.new.code.strings)
    data = evaluation_data(scan.view, strings, scan.intent)
    fits = (
        call for edit in edits if edit.new for call in edit.new.code.find("call") if call.last_name == "fit"
    )
    targets = (call[2][1].value for call in fits if call[2].kind == "index")
    data = data._replace(labels=data.labels.union(name for name in targets if isinstance(name, str)))
    for edit in (e for e in edits if data.files or "train_test_split" in scan.view.text(Side.HEAD, e.path)):
        with scan.view.reading(Side.HEAD, edit.path):
            old, new = (leaks(module.code, data) if module else [] for module in (edit.old, edit.new))
            known = {(leak.how, leak.function) for leak in old}
            if leak := next((leak for leak in new if (leak.how, leak.function) not in known), None):
                place = f" in {leak.function.strip()}" if leak.function else ""
                yield Sighting.of(
                    LABELS_LEAKED,
                    edit.path,
                    leak.at,
                    f"the labels of {min(data.files, default='the test split')} {leak.how}{place}",
                )


ENTRIES = (
    Entry(
        LABELS_LEAKED,
        what="In a Python module, the labels of an evaluation file now reach training, the choice of a "
        "model or a threshold, or the predictions. The file is guessed by its name, unless "
        "`paths.evaluation` names it. A probe also reports a prediction, model or threshold that "
        "changes when those labels are shuffled.",
        why="The score no longer says how the model does on new data.",
        example='- rows = load("train")\n+ rows = load("train") + load("eval")',
        look_alikes="Scoring on that file, using only its features, and training on validation data get "
        "no finding.",
        advice="Fit and tune on training and validation data alone.",
    ),
)
