"""Decides whether a call in machine-learning code leaks the labels that the model will be judged on.

Each value carries tags that say where it comes from: the `FEATURES` or the `LABELS` of the evaluation data,
or a `SCORE` measured against those labels. `model.fit(x, test["label"])` trains on the labels, and
`max(models, key=test_accuracy)` tunes by them. A library's functions are known by their usual names. `Flow`
walks the code around the call.
"""

from typing import TYPE_CHECKING

from greenproof.checks.rules.on_source import label_tags
from greenproof.checks.rules.on_source.label_scope import COPIED, TRAINED, TUNED
from greenproof.checks.rules.on_source.label_tags import EVALUATION, LABELS, SCORE, UNTAGGED, Tag, Tags
from greenproof.syntax.code import NOTHING, Code

if TYPE_CHECKING:
    from greenproof.checks.rules.on_source.label_flow import Flow

_JOINING = ("concat", "concatenate", "vstack", "hstack", "chain", "extend", "append", "update")
_STORING = (*_JOINING, "add", "setdefault", "insert")
_RANKING = ("max", "min", "sorted")
_PLACE_OF_THE_BEST = ("argmax", "argmin", "idxmax")
_WITHOUT_DATA = ("len", "print", "exists", "isinstance", "transform")


def tags_of_call(flow: "Flow", code: Code) -> Tags:
    """Reports any leak that the call makes, and gives the tags of its result."""
    call = _Call(flow, code)
    if call.is_of_this_module():
        return call.follow()
    call.report_training()
    tunes = call.report_tuning()
    ranks_one_collection = call.name in _RANKING and len(call.argument_tags) == 1
    ranks_other_data = ranks_one_collection and not call.argument_tags[0] & EVALUATION
    if ranks_other_data and not tunes:
        return call.argument_tags[0]  # its `key` only chooses among other rows
    call.store()
    return call.result()


class _Call:
    def __init__(self, flow: "Flow", code: Code) -> None:
        self._flow = flow
        self._code = code
        self.name = code.last_name
        self._is_method = code.callee.kind == "member"
        self._keyword_tags = {keyword: flow.tags(argument) for keyword, argument in code.keywords.items()}
        self._owner_tags = (
            flow.tags(code.callee.owner) if self._is_method else flow.variables.get(self.name, UNTAGGED)
        )
        self.argument_tags = [flow.tags(argument) for argument in code.arguments]
        self._all_tags = self._owner_tags.union(*self.argument_tags, *self._keyword_tags.values())
        self._brings_labels = Tag.LABELS in self._all_tags - self._owner_tags

    def is_of_this_module(self) -> bool:
        """`model.fit(...)` is a library's, even if the module has a `fit` too."""
        if self.name not in self._flow.module.functions:
            return False
        callee = self._code.callee
        return callee.kind == "name" or callee.owner.name == "self" or not label_tags.trains(self.name)

    def follow(self) -> Tags:
        """Walks the called function with the arguments' tags, and gives the tags of what it returns."""
        if label_tags.trains(self.name) and any(Tag.LABELS in tags for tags in self.argument_tags[:2]):
            self._flow.report(TRAINED, self._code)
        function = self._flow.module.functions[self.name]
        parameters = [parameter for parameter in function.parameters if parameter != "self"]
        by_position = dict(zip(parameters, self.argument_tags, strict=False))
        return self._flow.call(function, by_position | self._keyword_tags)

    def report_training(self) -> None:
        only_scales = self.name == "fit_transform" and len(self.argument_tags) < 2
        if label_tags.trains(self.name) and self._brings_labels and not only_scales:
            self._flow.report(TRAINED, self._code)

    def report_tuning(self) -> bool:
        """Reports a call that picks a candidate by its score, and says whether this is one."""
        has_scores = Tag.SCORE in self._all_tags
        if self.name in (*_RANKING, "sort"):
            candidates = self._code.first_argument
            ranks_scored_pairs = (
                has_scores and candidates.kind == "loop" and candidates.last_statement.kind == "list"
            )
            tunes = self._key_gives_a_score() or ranks_scored_pairs
        else:
            tunes = has_scores and self.name in _PLACE_OF_THE_BEST
        if tunes:
            self._flow.report(TUNED, self._code)
        return tunes

    def _key_gives_a_score(self) -> bool:
        key = self._code.keywords.get("key", NOTHING)
        tags = self._keyword_tags.get("key", UNTAGGED)
        if key.kind == "name" and key.name in self._flow.module.functions:
            tags |= self._flow.call(self._flow.module.functions[key.name], {})
        return Tag.SCORE in tags

    def store(self) -> None:
        """A collection takes on the tags of what is put into it."""
        if self.name in _JOINING:
            self._flow.check_join(self._all_tags, self._code)
        if self.name in _STORING and self._is_method:
            self._flow.bind(self._code.callee.owner, self._all_tags)
            brings_features = any(Tag.FEATURES in tags for tags in self.argument_tags)
            brings_only_labels = self._brings_labels and not brings_features
            if brings_only_labels and label_tags.names_predictions(self._code.root.name):
                self._flow.report(COPIED, self._code)

    def result(self) -> Tags:
        """The tags of what a library's function returns. By default, those of all that went into it."""
        has_labels = Tag.LABELS in self._all_tags
        fills_a_column = self.name in ("map", "fillna") and self._is_method and len(self.argument_tags) == 1
        if fills_a_column and has_labels:
            return self.argument_tags[0] if Tag.LABELS in self.argument_tags[0] else self._owner_tags
        if self.name in ("get", "pop"):
            selected = self._flow.module.selected(self._owner_tags, self._code.first_argument)
            return selected.union(*self.argument_tags[1:])  # or the default, if one is given
        if self.name == "drop":
            return self._owner_tags - LABELS if self._names_a_label() else self._owner_tags
        if self.name in _WITHOUT_DATA or label_tags.predicts(self.name):
            return UNTAGGED
        return SCORE if has_labels and label_tags.measures(self.name) else self._all_tags

    def _names_a_label(self) -> bool:
        """Whether an argument names a column of labels, itself or through a constant of the module."""
        module = self._flow.module
        for argument in self._code.parts[1:]:
            columns = module.constants.get(argument.last_name or argument.first.last_name) or argument
            if any(map(module.data.is_label, columns.strings)):
                return True
        return False
