"""Keeps track of variables while machine-learning code is searched for leaks of its evaluation labels.

Each variable has a set of tags that say where its value comes from. After `test = read_csv("test.csv")`,
`test` has the tags `EVALUATION`, which are `FEATURES | LABELS`. `test["label"]` keeps only `LABELS`. So
`tags >= EVALUATION` asks whether a value is the whole table, and `tags - FEATURES` is its label column.
"""

from typing import NamedTuple

from greenproof.checks.rules.on_source.label_tags import (
    EVALUATION,
    FEATURES,
    LABELS,
    TRAINING,
    UNTAGGED,
    Tags,
    has_any_word,
)
from greenproof.edits.evaluation import EvaluationData
from greenproof.syntax.code import Code

# What can happen to the labels, as a finding says it.
TRAINED = "are trained on"
COPIED = "are copied into the predictions"
TUNED = "decide between models or settings"

_LABEL_WORDS = ("label", "target")
_FEATURE_WORDS = ("feat", "col", "field", "key", "name")


class Leak(NamedTuple):
    how: str
    function: str
    at: Code


class Module:
    """What all the functions of a module share."""

    def __init__(self, code: Code, data: EvaluationData) -> None:
        self.data = data
        self.leaks: list[Leak] = []
        self.shared: dict[str, Tags] = {}  # its own variables, and the fields of its objects as `self.name`
        self.constants = {step.target.name: step.assigned for step in code.parts if step.kind == "assign"}
        owners = [code, *(part for part in code.parts if part.kind == "class")]
        self.functions = {one.name: one for owner in owners for one in owner.body if one.kind == "function"}
        self.results: dict[object, Tags] = {}  # of the calls that were followed
        self.depth = 0  # of the call that is being followed

    def selected(self, table: Tags, key: Code) -> Tags:
        """The tags of `table[key]`. It may pick the labels of an evaluation table, or its features."""
        if not table >= EVALUATION:
            return table
        if key.kind == "name":
            key = self.constants.get(key.name, key)
        if columns := key.strings:
            if not any(map(self.data.is_label, columns)):
                return table - LABELS
            return table - FEATURES if len(columns) == 1 else table
        if key.kind == "name":
            names_a_label = has_any_word(key.name, _LABEL_WORDS)
            picks_features = has_any_word(key.name, _FEATURE_WORDS) and not names_a_label
        else:
            picks_features = key.value == 0  # the first of a pair `(features, label)`
        return table - LABELS if picks_features else table


class Scope:
    """The variables of one function, or of the module itself if `function` is empty."""

    def __init__(self, module: Module, variables: dict[str, Tags], function: str) -> None:
        self.module = module
        self.variables = variables
        self.function = function
        self.returned = UNTAGGED

    def report(self, how: str, at: Code) -> None:
        self.module.leaks.append(Leak(how, self.function, at))

    def check_join(self, joined: Tags, at: Code) -> None:
        """Evaluation labels that are put together with training data will be trained on."""
        if joined >= TRAINING | LABELS:
            self.report(TRAINED, at)

    def bind(self, target: Code, tags: Tags, *, replace: bool = False) -> None:
        """A variable keeps the tags that it had, unless it is declared anew and so `replace`d."""
        if target.kind == "list":
            for part in target.parts:
                part_tags = tags
                if tags >= EVALUATION:  # of an example's parts, the label is the last
                    part_tags = tags - FEATURES if part is target.last else tags - LABELS
                self.bind(part, part_tags, replace=replace)
            return
        root = target.root.name
        is_shared = root == "self" or (target.kind != "name" and root not in self.variables)
        holder = self.module.shared if is_shared else self.variables
        fields = [f"self.{member.name}" for member in target.find("member") if member.owner.name == "self"]
        name = fields[0] if fields else root
        if replace and target.kind == "name":
            holder[name] = tags
        else:
            holder[name] = holder.get(name, UNTAGGED) | tags
