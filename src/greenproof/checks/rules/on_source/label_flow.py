"""Finds machine-learning code that trains on, copies or tunes by the labels that it will be judged on.

Each value is tagged with where it comes from, and the tags follow it through the code:

    test = read_csv("test.csv")     the evaluation data: FEATURES and LABELS
    answers = test["label"]         LABELS alone, which is called "bare labels"
    hits = guesses == answers       a SCORE: something was compared with bare labels
    predictions = answers           a leak: the labels are copied into the predictions

The module is read once from top to bottom, and each function once for each set of tagged arguments.
Reading an expression gives its tags. See label_tags.py for those, and label_calls.py for calls.
"""

from collections.abc import Iterable

from greenproof.checks.rules.on_source import label_tags
from greenproof.checks.rules.on_source.label_calls import tags_of_call
from greenproof.checks.rules.on_source.label_scope import COPIED, TRAINED, TUNED, Leak, Module, Scope
from greenproof.checks.rules.on_source.label_tags import (
    EVALUATION,
    FEATURES,
    LABELS,
    SCORE,
    TRAINING,
    UNTAGGED,
    Tag,
    Tags,
    are_bare_labels,
)
from greenproof.edits.evaluation import EvaluationData
from greenproof.syntax.code import Code
from greenproof.syntax.keys import variables_of
from greenproof.syntax.known_values import unpacked

_DEEPEST_CALL = 6
_OPTION_HOLDERS = ("args", "opts", "self")
_MEMBERS_WITHOUT_DATA = ("columns", "shape", "index", "fieldnames")
_WINNER_WORDS = ("best", "top", "chosen", "winner")


def leaks(code: Code, data: EvaluationData) -> list[Leak]:
    module = Module(code, data)
    flow = Flow(module, module.shared, "")
    flow.run(statement for statement in code.parts if statement.kind not in ("function", "class"))
    for function in module.functions.values():
        flow.call(function, _assumed_arguments(function))
    return module.leaks


def _assumed_arguments(function: Code) -> dict[str, Tags]:
    """What a function is taken to be given by callers in other modules."""
    by_name = {name: EVALUATION for name in function.parameters if label_tags.names_evaluation_data(name)}
    if by_name or not label_tags.predicts(function.name):
        return by_name
    # Whatever a model is asked to predict is data that it will be judged on.
    first = next((name for name in function.parameters if name not in ("self", "model", "cls")), "")
    return {} if "train" in first or "fit" in first else {first: EVALUATION}


class Flow(Scope):
    """Reads the statements of one function, or of the module itself."""

    def run(self, statements: Iterable[Code]) -> Tags:
        """Gives the tags of what the statements return."""
        for statement in statements:
            self.tags(statement)
        return self.returned

    def call(self, function: Code, given: dict[str, Tags]) -> Tags:
        """The tags of what the function returns, if its parameters have the `given` tags."""
        module = self.module
        key = (function.name, frozenset((name, tags) for name, tags in given.items() if tags))
        if key not in module.results and module.depth < _DEEPEST_CALL:
            module.results[key] = UNTAGGED  # what a recursive call gives
            module.depth += 1
            outside = Flow(module, module.shared, "")
            variables = dict.fromkeys([*function.parameters, *variables_of(function)], UNTAGGED)
            for parameter in function.signature.parts:
                if parameter.kind == "keyword":
                    variables[parameter.name] = outside.tags(parameter.assigned)
            module.results[key] = Flow(module, variables | given, function.name).run(function.body)
            module.depth -= 1
        return module.results.get(key, UNTAGGED)

    def tags(self, code: Code) -> Tags:
        """The tags of the code's value. On the way, variables are bound and leaks are reported."""
        match code.kind:
            case "value":
                return self._literal(code)
            case "name":
                return self.variables.get(code.name, self.module.shared.get(code.name, UNTAGGED))
            case "member":
                return self._member(code)
            case "index":
                key = self.tags(code.key)
                column = self.module.selected(self.tags(code.owner), code.key)
                return column | key if are_bare_labels(key) else column
            case "assign":
                self._assign(code)
                return UNTAGGED
            case "return":
                return self._return(code)
            case "loop":
                return self._loop(code)
            case "arm":
                return self._arm(code)
            case "pair":
                key = self.tags(code.key) if code.key.kind == "value" else UNTAGGED
                return self.tags(code.assigned) | key
            case "if" if code.first_arm.consequence.kind != "block":
                # A choice between values is as bad as the worst of them.
                return max(map(self.tags, code.arms), key=lambda tags: (are_bare_labels(tags), len(tags)))
            case "function":
                return self._inner_function(code)
            case "call":
                return tags_of_call(self, code)
            case "op":
                return self._operation(code)
        return UNTAGGED.union(*map(self.tags, code.parts))

    def _literal(self, code: Code) -> Tags:
        if not (isinstance(code.value, str) and code.value):
            return UNTAGGED
        if self.module.data.is_named_by(code.value):
            return EVALUATION
        return TRAINING if label_tags.names_a_training_file(code.value) else UNTAGGED

    def _member(self, member: Code) -> Tags:
        field = f"self.{member.name}"
        if member.owner.name in _OPTION_HOLDERS and field not in self.module.shared:
            # It is set elsewhere, so only its name tells what it is.
            if label_tags.names_evaluation_data(member.name):
                return EVALUATION
            return TRAINING if member.name.startswith("train") else UNTAGGED
        whole = self.module.shared[field] if member.owner.name == "self" else self.tags(member.owner)
        if member.name in _MEMBERS_WITHOUT_DATA:
            return UNTAGGED
        is_label_column = self.module.data.is_label(member.name)
        return whole - FEATURES if is_label_column else whole

    def _assign(self, assignment: Code) -> None:
        target, assigned = assignment.target, assignment.assigned
        if target.kind == assigned.kind == "list" and len(target.parts) == len(assigned.parts):
            for pair in unpacked(target, assigned):
                self._assign(assignment.rebuilt(pair))
            return
        tags = self.tags(assigned)
        if assigned.last_name == "train_test_split" and not tags and _makes_the_test_set(target):
            self._bind_split(target)
            return
        if assignment.name == "+=":
            self.check_join(tags | self.tags(target), assignment)
        if are_bare_labels(tags) and _holds_predictions(target):
            self.report(COPIED, assignment)
        if target.kind == "index":
            key = self.tags(target.key)
            if Tag.FEATURES not in key:
                tags |= key
        self.bind(target, tags, replace=assignment.name == ":=")

    def _bind_split(self, targets: Code) -> None:
        """Tags the two or four variables that take the result of `train_test_split`."""
        is_one_table = len(targets.parts) == 2
        parts = [TRAINING, EVALUATION] if is_one_table else [TRAINING, FEATURES, TRAINING, LABELS]
        for variable, own in zip(targets.parts, parts, strict=True):
            self.bind(variable, own, replace=True)

    def _return(self, statement: Code) -> Tags:
        tags = UNTAGGED.union(*map(self.tags, statement.parts))
        kind = statement.returned.kind
        predicts, trains = label_tags.predicts(self.function), label_tags.trains(self.function)
        if Tag.LABELS in tags:
            hands_back_the_rows = EVALUATION.issubset(tags) and kind in ("name", "list")
            if predicts and not hands_back_the_rows:
                self.report(COPIED, statement)
            elif trains and not predicts:
                self.report(TRAINED, statement)
        # A model or a prediction that holds a score was corrected by its own errors.
        returns_a_model = trains and kind == "function"
        returns_a_prediction = predicts and kind != "list"
        if Tag.SCORE in tags and (returns_a_model or returns_a_prediction):
            self.report(TRAINED, statement)
        self.returned |= tags
        return tags

    def _loop(self, loop: Code) -> Tags:
        variable, iterable = loop.variable, loop.iterable
        if iterable.last_name == "zip" and variable.kind == "list":
            sources = [self.tags(source) for source in iterable.arguments]
            for target, tags in zip(variable.parts, sources, strict=False):
                self.bind(target, tags, replace=True)
        else:
            is_numbered = iterable.last_name == "enumerate" and len(variable.parts) > 1
            self.bind(variable.parts[1] if is_numbered else variable, self.tags(iterable), replace=True)
        return self.tags(loop.block)

    def _arm(self, arm: Code) -> Tags:
        """One branch of an `if`. `if score > best: best = score` chooses a model by the labels."""
        condition = self.tags(arm.condition)
        if are_bare_labels(condition) and label_tags.trains(self.function):
            self.report(TRAINED, arm.condition)
        if Tag.SCORE in condition:
            assigned = [name for step in arm.consequence.find("assign") for name in step.target.targets]
            if any(word in name for name in assigned for word in _WINNER_WORDS):
                self.report(TUNED, arm.condition)
        return self.tags(arm.consequence)

    def _inner_function(self, function: Code) -> Tags:
        """A closure has the tags of what it returns, and of any labels it reads, unless it gives a score."""
        variables = self.variables | dict.fromkeys(function.parameters, UNTAGGED)
        # The space keeps it from being taken for a step that trains or predicts, as its owner may be.
        tags = Flow(self.module, variables, f"{self.function} ").run(function.body)
        reads_labels = any(Tag.LABELS in self.variables.get(name, UNTAGGED) for name in function.block.names)
        if reads_labels and Tag.SCORE not in tags:
            tags |= LABELS
        self.variables[function.name] = tags
        return tags

    def _operation(self, operation: Code) -> Tags:
        operands = [self.tags(part) for part in operation.parts]
        tags = UNTAGGED.union(*operands)
        if operation.is_op("in", "not in"):
            return tags - LABELS
        if operation.is_op("+", "|") and all(operands):
            self.check_join(tags, operation)
        has_a_constant = any(part.constant for part in operation.parts)
        compares_two_values = operation.is_op("==", "!=", "-", "is") and not has_a_constant
        if compares_two_values and any(map(are_bare_labels, operands)):
            return SCORE
        return tags


def _holds_predictions(target: Code) -> bool:
    """Whether the variable, or a key as in `table["prediction"]`, is named for predictions."""
    return any(map(label_tags.names_predictions, [target.root.name, *target.strings]))


def _makes_the_test_set(targets: Code) -> bool:
    """As `train, test = ...` does, and `x_train, x_test, y_train, y_test = ...`; not a validation set."""
    return len(targets.parts) in (2, 4) and "test" in targets.parts[1].name.lower()
