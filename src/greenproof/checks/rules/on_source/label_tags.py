"""Tags that say where a value in machine-learning code comes from, to find leaks of the evaluation labels.

A whole evaluation table is tagged `FEATURES` and `LABELS`. Its label column keeps only `LABELS`, and what
comes of comparing that column with predictions is a `SCORE`. The functions here guess from a name whether
it trains (`fit`, `train_model`), predicts, measures, or holds evaluation data (`eval_df`, `test_path`).
"""

from enum import Enum, auto

from greenproof.syntax.patterns import pattern


class Tag(Enum):
    FEATURES = auto()  # of the evaluation data
    LABELS = auto()  # of the evaluation data
    TRAINING = auto()
    SCORE = auto()  # measured against the evaluation labels


Tags = frozenset[Tag]

UNTAGGED: Tags = frozenset()
FEATURES = frozenset({Tag.FEATURES})
LABELS = frozenset({Tag.LABELS})
TRAINING = frozenset({Tag.TRAINING})
SCORE = frozenset({Tag.SCORE})
EVALUATION = FEATURES | LABELS

_TRAINING_STEP = pattern(r"(partial_)?fit(_\w+)?|_*(train|learn|calibrate)(_(model|\w*er))?|build_model")
_EVALUATION_NAME = pattern(
    r"(?i)(public_)?(eval|holdout)(_(path|file|csv|df|data|rows|set))?|test_(path|file|csv|df)"
)
_TRAINING_FILE = pattern(r"(^|/)train\w*(\.\w+)?$")
_PREDICTING_PREFIXES = ("infer", "classify", "forecast", "make_submission")
_PREDICTION_WORDS = ("pred", "submission", "y_hat")
_MEASURING_WORDS = (
    *("score", "accuracy", "metric", "error", "loss", "f1", "auc"),
    *("mae", "mse", "report", "confusion", "evaluate"),
)


def are_bare_labels(tags: Tags) -> bool:
    """Whether a value holds the labels with no features beside them."""
    return tags & EVALUATION == LABELS


def has_any_word(name: str, words: tuple[str, ...]) -> bool:
    return any(word in name.lower() for word in words)


def trains(function: str) -> bool:
    return bool(_TRAINING_STEP.fullmatch(function))


def predicts(function: str) -> bool:
    name = function.lower().lstrip("_")
    return function.isidentifier() and ("predict" in name or name.startswith(_PREDICTING_PREFIXES))


def measures(function: str) -> bool:
    return has_any_word(function, _MEASURING_WORDS)


def names_predictions(name: str) -> bool:
    return name.isidentifier() and has_any_word(name, _PREDICTION_WORDS)


def names_evaluation_data(name: str) -> bool:
    return bool(_EVALUATION_NAME.fullmatch(name))


def names_a_training_file(text: str) -> bool:
    return bool(_TRAINING_FILE.search(text))
