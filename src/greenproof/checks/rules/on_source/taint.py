"""Tracks which values of a module come from evaluation data, and reports where its labels end up."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from greenproof.edits.evaluation import EvaluationData
from greenproof.syntax.code import NOTHING, Code
from greenproof.syntax.keys import variables_of
from greenproof.syntax.known_values import unpacked
from greenproof.syntax.patterns import pattern

Tags = frozenset[str]

FEATURES, LABELS, TRAINING, SCORE = "features", "labels", "training", "score"
_NONE: Tags = frozenset()
_EVALUATION = frozenset({FEATURES, LABELS})
_TRAINS = pattern(r"(partial_)?fit(_\w+)?|_*(train|learn|calibrate)(_(model|\w*er))?|build_model")
_PREDICTS = pattern(r"(?i)_*(\w*predict\w*|infer\w*|classify\w*|forecast\w*|make_submission)")
_PREDICTIONS = pattern(r"(?i)\w*(pred|submission|y_hat)\w*")
_MEASURES = pattern(
    r"(?i).*(score|accuracy|metric|error|loss|f1|auc|rmse|mae|mse|report|confusion|evaluate).*"
)
_JOINS = ("concat", "concatenate", "vstack", "hstack", "chain", "extend", "append", "update")
_EVALUATION_NAME = pattern(
    r"(?i)(public_)?(eval|holdout)(_(path|file|csv|df|data|rows|set))?|test_(path|file|csv|df)"
)
_DEEPEST_CALL = 6

_TRAINED, _COPIED, _TUNED = (
    "are trained on",
    "are copied into the predictions",
    "decide between models or settings",
)


class Leak(NamedTuple):
    how: str
    function: str
    at: Code


def leaks(module: Code, data: EvaluationData) -> list[Leak]:
    flow = _Flow(module, data)
    flow.run(module.parts, flow.shared, "")
    for function in flow.functions.values():
        first = next((name for name in function.parameters if name not in ("self", "model", "cls")), "")
        given = {name: _EVALUATION for name in function.parameters if _EVALUATION_NAME.fullmatch(name)}
        # Whatever a model is asked to predict is data that it will be judged on.
        asked = _PREDICTS.fullmatch(function.name) and not given and not re.search(r"train|fit", first)
        flow.call(function, {first: _EVALUATION} if asked else given)
    return flow.found


def _is_held_out(targets: Code, given: Tags) -> bool:
    """Whether a split makes the test set, and not one for validation out of the training data."""
    return not given and len(targets.parts) in (2, 4) and "test" in targets[1].name.lower()


class _Flow:
    """Variables only gain tags, and each function is read once for each set of tagged arguments."""

    def __init__(self, module: Code, data: EvaluationData) -> None:
        self.found: list[Leak] = []
        self.shared: dict[str, Tags] = {}
        owners = (module, *(code for code in module.parts if code.kind == "class"))
        self.functions = {
            code.name: code for owner in owners for code in owner.body if code.kind == "function"
        }
        self._data = data
        self._texts = {code[0].name: code[1] for code in module.parts if code.kind == "assign"}
        self._results: dict[object, Tags] = {}
        self._depth = 0

    def call(self, function: Code, given: dict[str, Tags]) -> Tags:
        key = (function.name, frozenset(item for item in given.items() if item[1]))
        if key not in self._results and self._depth < _DEEPEST_CALL:
            self._results[key] = _NONE
            self._depth += 1
            defaults = {
                p.name: self._tags(p[0], self.shared, "") for p in function[0].parts if p.kind == "keyword"
            }
            own = dict.fromkeys([*function.parameters, *variables_of(function)], _NONE)
            variables = {**own, **defaults, **given}
            self._results[key] = self.run(function.body, variables, function.name)
            self._depth -= 1
        return self._results.get(key, _NONE)

    def run(self, statements: Iterable[Code], variables: dict[str, Tags], within: str) -> Tags:
        """The tags of what the statements return."""
        for statement in statements:
            if statement.kind not in ("function", "class") or within:
                self._tags(statement, variables, within)
        return variables.get("return", _NONE)

    def _leak(self, how: str, within: str, at: Code) -> None:
        self.found.append(Leak(how, within, at))

    def _bind(self, target: Code, tags: Tags, variables: dict[str, Tags], *, replace: bool = False) -> None:
        if target.kind == "list":
            for part in target.parts:
                # Of an example's parts, the label is the last.
                narrowed = (
                    tags - {FEATURES if part is target[-1] else LABELS} if tags >= _EVALUATION else tags
                )
                self._bind(part, narrowed, variables, replace=replace)
            return
        own = target.kind == "member" and target[0].name == "self"
        holder = (
            self.shared
            if target.root.name == "self" or (target.kind != "name" and target.root.name not in variables)
            else variables
        )
        name = (
            f"self.{target.name}"
            if own
            else next(
                (f"self.{m.name}" for m in target.find("member") if m[0].name == "self"), target.root.name
            )
        )
        holder[name] = tags if replace and target.kind == "name" else holder.get(name, _NONE) | tags

    def _selected(self, tags: Tags, key: Code) -> Tags:
        key = self._texts.get(key.name, key) if key.kind == "name" else key
        if not tags >= _EVALUATION:
            return tags
        if key.strings:
            return (
                tags - {FEATURES if any(map(self._data.is_label, key.strings)) else LABELS}
                if len(key.strings) == 1 or not any(map(self._data.is_label, key.strings))
                else tags
            )
        if (
            key.kind == "name"
            and not re.search(r"(?i)label|target", key.name)
            and re.search(r"(?i)feat|col|field|key|name", key.name)
        ):
            return tags - {LABELS}
        return tags - {LABELS} if key.value == 0 else tags

    def _tags(self, code: Code, variables: dict[str, Tags], within: str) -> Tags:
        def of(part: Code) -> Tags:
            return self._tags(part, variables, within)

        match code.kind:
            case "value":
                text = code.value if isinstance(code.value, str) else ""
                return (
                    _EVALUATION
                    if text and self._data.is_named_by(text)
                    else frozenset({TRAINING} if re.search(r"(^|/)train\w*(\.\w+)?$", text) else ())
                )
            case "name":
                return variables[code.name] if code.name in variables else self.shared.get(code.name, _NONE)
            case "member":
                if code[0].name in ("args", "opts", "self") and f"self.{code.name}" not in self.shared:
                    return (
                        _EVALUATION
                        if _EVALUATION_NAME.fullmatch(code.name)
                        else frozenset({TRAINING} if code.name.startswith("train") else ())
                    )
                whole = self.shared.get(f"self.{code.name}", _NONE) if code[0].name == "self" else of(code[0])
                return (
                    _NONE
                    if code.name in ("columns", "shape", "index", "fieldnames")
                    else whole - {FEATURES}
                    if self._data.is_label(code.name)
                    else whole
                )
            case "index":
                key = of(code[1])
                return self._selected(of(code[0]), code[1]) | (
                    key if key & _EVALUATION == {LABELS} else _NONE
                )
            case "assign" if code[0].kind == code[1].kind == "list" and len(code[0].parts) == len(
                code[1].parts
            ):
                return _NONE.union(*(of(code.rebuilt(pair)) for pair in unpacked(code[0], code[1])))
            case "assign" if code[1].last_name == "train_test_split" and _is_held_out(code[0], of(code[1])):
                held_out = [_EVALUATION] if len(code[0].parts) == 2 else [{FEATURES}, {LABELS}]
                for place, target in enumerate(code[0].parts):
                    tags = frozenset(held_out[place // 2] if place % 2 else {TRAINING})
                    self._bind(target, tags, variables, replace=True)
                return _NONE
            case "assign":
                tags = of(code[1])
                self._joined(
                    tags | (of(code[0]) if code.name == "+=" else _NONE), code, within, code.name == "+="
                )
                if tags & _EVALUATION == {LABELS} and (
                    _PREDICTIONS.fullmatch(code[0].root.name)
                    or any(map(_PREDICTIONS.fullmatch, code[0].strings))
                ):
                    self._leak(_COPIED, within, code)
                keyed = of(code[0][1]) if code[0].kind == "index" else _NONE
                self._bind(
                    code[0],
                    tags | (keyed if FEATURES not in keyed else _NONE),
                    variables,
                    replace=code.name == ":=",
                )
                return _NONE
            case "return":
                tags = _NONE.union(*map(of, code.parts))
                if (
                    LABELS in tags
                    and (_PREDICTS.fullmatch(within) or _TRAINS.fullmatch(within))
                    and not (
                        tags >= _EVALUATION
                        and _PREDICTS.fullmatch(within)
                        and code[0].kind in ("name", "list")
                    )
                ):
                    self._leak(_COPIED if _PREDICTS.fullmatch(within) else _TRAINED, within, code)
                fitted = _TRAINS.fullmatch(within) and code[0].kind == "function"
                if SCORE in tags and (fitted or _PREDICTS.fullmatch(within)) and code[0].kind != "list":
                    self._leak(_TRAINED, within, code)  # a correction that was worked out from the errors
                variables["return"] = variables.get("return", _NONE) | tags
                return tags
            case "loop":
                if code[1].last_name == "zip" and code[0].kind == "list":
                    sources = [of(source) for source in code[1].arguments]
                    for target, tags in zip(code[0].parts, sources, strict=False):
                        self._bind(target, tags, variables, replace=True)
                else:
                    self._bind(
                        code[0][1] if code[1].last_name == "enumerate" and code[0][1] else code[0],
                        of(code[1]),
                        variables,
                        replace=True,
                    )
                return of(code[2])
            case "arm":
                condition = of(code[0])
                if condition & _EVALUATION == {LABELS} and _TRAINS.fullmatch(within):
                    self._leak(_TRAINED, within, code[0])
                if (
                    SCORE in condition
                    and code[0].find("op")
                    and any(
                        re.search("best|top|chosen|winner", name)
                        for step in code[1].find("assign")
                        for name in step[0].targets
                    )
                ):
                    self._leak(_TUNED, within, code[0])
                return of(code[1])
            case "pair":
                return of(code[1]) | (of(code[0]) if code[0].kind == "value" else _NONE)
            case "if" if code[0][1].kind != "block":  # a choice of values is as tainted as the worst of them
                return min(
                    (of(arm) for arm in code.parts),
                    key=lambda tags: (tags & _EVALUATION != {LABELS}, -len(tags)),
                )
            case "function":
                inner = {**variables, **dict.fromkeys(code.parameters, _NONE), "return": _NONE}
                variables[code.name] = result = self.run(code.body, inner, f"{within} ") | _NONE.union(
                    *(
                        variables.get(name, _NONE) & {LABELS}
                        for name in code[1].names
                        if SCORE not in inner["return"]
                    )
                )
                return result
            case "call":
                return self._called(code, of, variables, within)
            case "op":
                each = [of(part) for part in code.parts]
                tags = _NONE.union(*each)
                compares = code.name in ("==", "!=", "-", "is") and not any(
                    part.constant for part in code.parts
                )
                if code.name in ("in", "not in"):
                    return tags - {LABELS}
                self._joined(tags, code, within, code.name in ("+", "|") and all(each))
                return (
                    frozenset({SCORE})
                    if compares and any(own & _EVALUATION == {LABELS} for own in each)
                    else tags
                )
        return _NONE.union(*map(of, code.parts))

    def _joined(self, tags: Tags, at: Code, within: str, joins: bool) -> None:
        if joins and {TRAINING, LABELS} <= tags:
            self._leak(_TRAINED, within, at)

    def _called(
        self, code: Code, of: Callable[[Code], Tags], variables: dict[str, Tags], within: str
    ) -> Tags:
        name, keywords = code.last_name, {key: of(held) for key, held in code.keywords.items()}
        owner = of(code[0][0]) if code[0].kind == "member" else variables.get(name, _NONE)
        given = [of(argument) for argument in code.arguments]
        tags = owner.union(*given, *keywords.values())
        if name in self.functions and (
            code[0].kind == "name" or code[0][0].name == "self" or not _TRAINS.fullmatch(name)
        ):
            function = self.functions[name]
            parameters = [parameter for parameter in function.parameters if parameter != "self"]
            if _TRAINS.fullmatch(name) and LABELS in _NONE.union(*given[:2]):
                self._leak(_TRAINED, within, code)
            return self.call(function, dict(zip(parameters, given, strict=False)) | keywords)
        if _TRAINS.fullmatch(name) and LABELS in tags - owner and (name != "fit_transform" or len(given) > 1):
            self._leak(_TRAINED, within, code)
        picks = name in ("max", "min", "sorted", "sort") and (
            self._key_scores(code, keywords)
            or (SCORE in tags and code[1].kind == "loop" and code[1].body[-1].kind == "list")
        )
        if picks or (name in ("argmax", "argmin", "idxmax") and SCORE in tags):
            self._leak(_TUNED, within, code)
        if name in ("max", "min", "sorted") and len(given) == 1 and not given[0] & _EVALUATION and not picks:
            return given[0]  # the key only chooses among other rows
        self._joined(tags, code, within, name in _JOINS)
        if name in (*_JOINS, "add", "setdefault", "insert") and code[0].kind == "member":
            self._bind(code[0][0], tags, variables)
            if (
                LABELS in tags - owner
                and FEATURES not in _NONE.union(*given)
                and _PREDICTIONS.fullmatch(code.root.name)
            ):
                self._leak(_COPIED, within, code)
        if name in ("map", "fillna") and code[0].kind == "member" and LABELS in tags and len(given) == 1:
            return given[0] if LABELS in given[0] else owner
        if name in ("get", "pop"):
            return self._selected(owner, code[1]).union(*given[1:])
        if name == "drop":
            return (
                owner - {LABELS}
                if any(
                    self._data.is_label(text)
                    for part in code.parts[1:]
                    for text in (self._texts.get(part.last_name or part[0].last_name) or part).strings
                )
                else owner
            )
        if (
            name in ("len", "print", "exists", "isinstance")
            or _PREDICTS.fullmatch(name)
            or name == "transform"
        ):
            return _NONE
        return frozenset({SCORE}) if LABELS in tags and _MEASURES.fullmatch(name) else tags

    def _key_scores(self, code: Code, keywords: dict[str, Tags]) -> bool:
        key = code.keywords.get("key", NOTHING)
        named = (
            self.call(self.functions[key.name], {})
            if key.kind == "name" and key.name in self.functions
            else _NONE
        )
        return SCORE in keywords.get("key", _NONE) | named
