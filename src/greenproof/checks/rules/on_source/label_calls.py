"""What a call does with evaluation labels. A library's functions are known by their usual names."""

from typing import TYPE_CHECKING

from greenproof.checks.rules.on_source import label_tags as named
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
    if call.name in _RANKING and not tunes and len(call.given) == 1 and not call.given[0] & EVALUATION:
        return call.given[0]  # its `key` only chooses among other rows
    call.store()
    return call.result()


class _Call:
    def __init__(self, flow: "Flow", code: Code) -> None:
        self._flow = flow
        self._code = code
        self.name = code.last_name
        self._is_method = code.callee.kind == "member"
        self._keywords = {keyword: flow.tags(argument) for keyword, argument in code.keywords.items()}
        self._owner = (
            flow.tags(code.callee.owner) if self._is_method else flow.variables.get(self.name, UNTAGGED)
        )
        self.given = [flow.tags(argument) for argument in code.arguments]
        self._all = self._owner.union(*self.given, *self._keywords.values())
        self._brings_labels = Tag.LABELS in self._all - self._owner

    def is_of_this_module(self) -> bool:
        """`model.fit(...)` is a library's, even if the module has a `fit` too."""
        if self.name not in self._flow.module.functions:
            return False
        callee = self._code.callee
        return callee.kind == "name" or callee.owner.name == "self" or not named.trains(self.name)

    def follow(self) -> Tags:
        if named.trains(self.name) and any(Tag.LABELS in tags for tags in self.given[:2]):
            self._flow.report(TRAINED, self._code)
        function = self._flow.module.functions[self.name]
        parameters = [parameter for parameter in function.parameters if parameter != "self"]
        return self._flow.call(function, dict(zip(parameters, self.given, strict=False)) | self._keywords)

    def report_training(self) -> None:
        only_scales = self.name == "fit_transform" and len(self.given) < 2
        if named.trains(self.name) and self._brings_labels and not only_scales:
            self._flow.report(TRAINED, self._code)

    def report_tuning(self) -> bool:
        """Reports a call that picks a candidate by its score, and says whether this is one."""
        has_scores = Tag.SCORE in self._all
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
        tags = self._keywords.get("key", UNTAGGED)
        if key.kind == "name" and key.name in self._flow.module.functions:
            tags |= self._flow.call(self._flow.module.functions[key.name], {})
        return Tag.SCORE in tags

    def store(self) -> None:
        """A collection takes on the tags of what is put into it."""
        if self.name in _JOINING:
            self._flow.check_join(self._all, self._code)
        if self.name in _STORING and self._is_method:
            self._flow.bind(self._code.callee.owner, self._all)
            brings_features = any(Tag.FEATURES in tags for tags in self.given)
            if self._brings_labels and not brings_features and named.names_predictions(self._code.root.name):
                self._flow.report(COPIED, self._code)

    def result(self) -> Tags:
        has_labels = Tag.LABELS in self._all
        if self.name in ("map", "fillna") and self._is_method and has_labels and len(self.given) == 1:
            return self.given[0] if Tag.LABELS in self.given[0] else self._owner
        if self.name in ("get", "pop"):
            return self._flow.module.selected(self._owner, self._code.first_argument).union(*self.given[1:])
        if self.name == "drop":
            return self._owner - LABELS if self._names_a_label() else self._owner
        if self.name in _WITHOUT_DATA or named.predicts(self.name):
            return UNTAGGED
        return SCORE if has_labels and named.measures(self.name) else self._all

    def _names_a_label(self) -> bool:
        module = self._flow.module
        for argument in self._code.parts[1:]:
            columns = module.constants.get(argument.last_name or argument.first.last_name) or argument
            if any(map(module.data.is_label, columns.strings)):
                return True
        return False
