"""Follows a test without running it, to find its claims.

Variables and constants are filled in, loops over written-out tables are unrolled, and helpers that assert
are entered. So a test claims the same whether it is written out, parametrised or built on helpers.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile

from greenproof.syntax.assertions import OPAQUE, UNAWAITED, asserted, negated, raises
from greenproof.syntax.claims import Claim, Hidden, conditions, truth
from greenproof.syntax.code import NOTHING, SUBTEST, Code, block, listed, named, op, value
from greenproof.syntax.keys import SELVES
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Definition, Scope, defined, is_skip
from greenproof.syntax.variables import DEEPEST_HELPER, Binding, Variables, substituted

_MOST_STEPS = 100_000  # past this, nothing more is unrolled or entered
CHATTER = pattern(
    r"print|console\.\w+|(log|logger|logging|warnings)\.\w+|(t|tb|b)\.(Logf?|Helper|Parallel)"
    r"|fmt\.Print\w*|e?println!|System\.\w+\.print\w*"
)
_ASSUMES = ("assume", "hypothesis.assume", "assume!", "fc.pre")  # a property test drops the other inputs
_LISTENS = ("on", "once", "addEventListener", "addListener", "setTimeout")
_IS_WAITED_FOR = pattern(r"(?i)done|resolve|\bend\b|\bcb\b|callback")
CATCHES_FAILURE = pattern(r"(Base)?Exception|Assertion\w*|Throwable|Error|ComparisonFailure")

_Checking = dict[tuple[Code, int], bool]  # whether a function, entered at a depth, is a helper that checks


def fails(statements: Iterable[Code]) -> bool:
    """Whether running the statements is sure to fail the test."""
    return any(
        (code.kind == "raise" and not is_skip(code, {})) or (code.kind == "assert" and code[0].value is False)
        for code in statements
    )


class Follower(Variables):
    """Follows one run of one test, statement by statement."""

    def __init__(self, scopes: Sequence[Scope], helpers: Mapping[str, Code], row: Code = NOTHING) -> None:
        super().__init__(scopes, helpers, row)
        self._made: Counter[int] = Counter()
        self._mentions: Counter[str] = Counter()
        self._calls: list[Binding] = []
        self._claimed = self._history
        self._guards: tuple[Code, ...] = ()
        self._hidden: Hidden = ""
        self._steps = 0
        self._lent: set[str] = set()
        self._callback_steps: dict[Code, int] = {}  # the step at which each was last followed
        self._claims: list[tuple[Claim, frozenset[object], int]] = []

    def claims(
        self, function: Code, target: Code = NOTHING, given: Code = NOTHING, marks: Code = NOTHING
    ) -> list[Claim]:
        """`target` names the parameters to which a row, with its `marks`, gives the values `given`."""
        self._guards = (marks,) if marks else ()
        self._mentions.update(code.name for code in function[1].find("name"))
        takers = (call for call in function[1].find("call") if call.last_name != "len")
        self._lent = {part.name for call in takers for part in call.arguments if part.kind == "name"}
        if given:
            self._bind(target, self._filled(given))
            # A value that no step names still reaches the test, through a fixture.
            if not target or not function[1].names.issuperset(target.targets):
                self._history = self._history.then(given)
        self._run(function.body)
        self._close()
        idle = [0]
        for binding in self._calls:
            idle.append(idle[-1] if binding.used[0] else hash((idle[-1], binding.code.shape)))
        for claim, tags, calls in self._claims:
            claim.setting = hash((claim.history.digest, tags, idle[calls]))
        return [claim for claim, _, _ in self._claims]

    def _close(self) -> None:
        """What a test does after its last assertion, it claims to run."""
        idle = self._calls[-1].code if self._calls and not self._calls[-1].used[0] else NOTHING
        if self._history is not self._claimed or idle:
            history = self._history.then(idle) if idle else self._history
            claim = Claim(
                history.effect, history.effect, history.earlier or history, (), self._hidden, self._row
            )
            claim.asserts = False
            self._claims.append((claim, frozenset(), len(self._calls) - bool(idle)))
            self._claimed = self._history

    def _run(self, statements: Iterable[Code]) -> bool:
        """Returns whether the statements end by leaving."""
        left = False
        for statement in statements:
            self._steps += 1
            self._tags = set()
            if self._step(statement) and not left:
                left, self._hidden = True, "unreachable"
        return left

    def _step(self, code: Code) -> bool:
        match code.kind:
            case "op" if code.name == "await" and _hushes(code[0]):
                return self._step(code[0])
            case "assert" if code.name != OPAQUE or not self._enter(code[0]):
                self._assert(code)
            case "assign":
                self._assign(code)
            case "if":
                return self._branch(code)
            case "loop":
                self._loop(code)
            case "try":
                self._try(code)
            case "with":
                self._with(code)
            case "block" if code.name == SUBTEST:
                with self._apart():
                    self._run(code.parts)
            case "block":
                return self._run(code.parts)
            case "function":
                self._variables[code.name] = Binding(self._filled(code))
            case "return" | "jump":
                self._run(code.parts)
                return True
            case "raise" | "call" if is_skip(code, self._imports):
                if code.last_name.startswith(("assume", "importorskip")):
                    self._guards += (code,)
                    return False
                return True
            case "call" if code.dotted in _ASSUMES:
                self._guards += (self._filled(code[1]),)
            case "raise":
                self._assert(asserted(value(False), code.at))
            case "call" if CHATTER.fullmatch(code.dotted) and not any(a.has("call") for a in code.parts[1:]):
                pass
            case "assert" | "import" | "value" | "name" | "nothing":
                pass
            case "call" if _hushes(code):
                with self._hiding("swallowed"):
                    self._do(code)
            case _ if not self._enter(code[0] if code.is_op("await") else code):
                self._do(code)
        return False

    def _assert(self, code: Code, condition: Code = NOTHING) -> None:
        condition = condition or code[0]
        each = condition[1] if condition.dotted == "all" else NOTHING
        if each.kind == "loop" and (rows := self._filled(each[1])).kind == "list" and rows.parts:
            self._loop(Code("loop", "", (each[0], each[1], block(code.rebuilt(each.body))), code.at))
            return
        if condition.is_op("raises"):
            steps = condition[0].parts
            # What stands before the call that raises is still checked.
            wanted = condition[1].names
            told_apart = wanted and not any(map(CATCHES_FAILURE.fullmatch, wanted))
            first = list(takewhile(lambda step: step.kind == "assert" and told_apart, steps))
            self._run(first)
            with self._hiding("swallowed"):
                self._run(step for step in steps[len(first) :] if step.kind == "assert")
        condition = self._spelt_out(condition)
        hidden = self._hidden or ("swallowed" if code.name == UNAWAITED else "")
        filled = self._filled(condition)
        if self._lent and truth(filled) is not None:  # what a call was given may have changed since
            filled = self._filled(condition, frozenset(filter(self._is_container, self._lent)))
        for said in conditions(filled):
            claim = Claim(said, code, self._history, self._guards, hidden, self._row)
            self._claims.append((claim, frozenset(self._tags), len(self._calls)))
        self._claimed = self._history

    def _spelt_out(self, condition: Code) -> Code:
        """With a helper that only returns a comparison replaced by that."""
        own = defined(self._scopes, condition.dotted)
        helper = (
            own.code if own and own.code.kind != "import" else self._helpers.get(condition.dotted, NOTHING)
        )
        if (
            condition.kind != "call"
            or helper.kind != "function"
            or [step.kind for step in helper.body] != ["return"]
        ):
            return condition
        given = dict(zip(helper.parameters, condition.arguments, strict=False)) | condition.keywords
        defaults = {part.name: part[0] for part in helper[0].parts if part.kind == "keyword"}
        return substituted(helper.body[0][0], defaults | given)

    def _do(self, code: Code) -> None:
        """A statement that is run for its effect. It may change whatever it is given."""
        link = code
        while link.kind in ("call", "member") or link.is_op("await"):
            link = link[0]
        if link.kind == "assert":  # a chain goes on after it
            self._assert(link)
        effect = self._filled(code)
        self._history = self._history.then(block(*self._guards, effect) if self._guards else effect)
        self._touch(code, effect)

    def _touch(self, code: Code, effect: Code) -> None:
        changed: set[str] = set()
        start = self._steps
        for inner in code.walk():
            if inner.kind == "assign" or inner.is_op("&"):
                changed.update(inner[0].targets or [inner[0].root.name])
            elif inner.kind == "call":
                given = (part.root.name for part in inner.parts if part.kind in ("name", "member"))
                changed.update(name for name in given if self._is_container(name) and not effect.constant)
            # A callback within another may have been followed as a part of that one.
            followed = self._callback_steps.get(inner, 0) > start
            if inner.kind == "function" and inner[1].has("assert") and not followed:
                self._callback_steps[inner] = self._steps
                with self._apart(closing=False):
                    self._forget(inner.parameters)
                    taker = next((call.last_name for call in code.find("call") if inner in call.parts), "")
                    if taker in _LISTENS and not _IS_WAITED_FOR.search(code.text):
                        self._guards += (Code("other", "called back", at=code.at),)
                    if taker == "catch":
                        self._guards += (Code("other", "caught", at=code.at),)
                    self._run(inner.body)
        for name in changed & self._variables.keys():
            self._variables[name] = Binding(Code("other", "changed", (self._variables[name].code, effect)))

    def _is_container(self, name: str) -> bool:
        return name in self._variables and self._variables[name].code.kind in ("list", "map")

    def _assign(self, code: Code) -> None:
        target, held = code[0], code[1]
        if held.kind == "assert":
            self._assert(held)
            self._bind(target, self._filled(held[0]))
        elif (
            code.name == ":="
            and held.has("call")
            and not self._depth
            and all(self._mentions[name] < 2 for name in target.targets)
            and target.targets
        ):
            self._do(held)
        elif (
            code.name in ("=", ":=")
            and target.targets
            and (code.name == ":=" or target.targets[0] in self._variables)
        ):
            filled = self._filled(held)
            tags = frozenset(self._tags)
            # Data handed to a call for its result is an input, and is left as it is.
            if any(inner.kind == "function" or inner.is_op("&") for inner in held.walk()):
                self._touch(held, filled)
            binding = Binding(filled, tags)
            if held.has("call"):
                self._made[filled.shape] += 1
                twin = {(filled.shape, self._made[filled.shape])} if self._made[filled.shape] > 1 else set()
                binding = Binding(filled, tags | twin, self._history.digest)
                self._calls.append(binding)
            self._bind(target, filled, binding)
        else:
            self._do(code)

    def _branch(self, code: Code) -> bool:
        outer, hidden = self._guards, self._hidden
        passed: tuple[Code, ...] = ()  # the conditions under which no arm so far was taken
        lasting: tuple[Code, ...] = ()
        for arm in code.parts:
            condition = self._filled(arm[0]) if arm[0] else value(True)
            known, body = truth(condition), arm.body if arm[1].kind == "block" else (arm[1],)
            self._guards = outer + passed
            if fails(body) and arm[0]:
                self._assert(Code("assert", "", (), arm.at), negated(arm[0]))
                continue
            if fails(body) and passed:
                self._guards = outer + passed[:-1]
                self._assert(Code("assert", "", (), code.at), negated(passed[-1]))
                break
            self._guards += () if known is not None else (condition,)
            self._hidden = "unreachable" if known is False else hidden
            before, history = dict(self._variables), self._history
            left = self._run(body)
            self._hidden = hidden
            if known is False:
                self._variables, self._history = before, history
                continue
            if known and not passed:
                self._guards, self._hidden = outer, hidden
                with self._hiding("unreachable"):
                    self._run(step for rest in code.parts[code.parts.index(arm) + 1 :] for step in rest.body)
                self._hidden = hidden
                return left
            for name, binding in self._variables.items():
                if name in before and binding is not before[name]:
                    self._variables[name] = Binding(
                        Code("other", "either", (condition, binding.code, before[name].code))
                    )
                    binding.used[0] = before[name].used[0] = True
            lasting += ((negated(condition),) if arm[0] else (negated(passed[-1]),)) if left else ()
            passed += (negated(condition),)
        self._guards = outer + lasting
        return False

    def _loop(self, code: Code) -> None:
        target, over = code[0], self._filled(code[1])
        if not self._checks(code[2], {}) or code.name.endswith(("comprehension", "expression")):
            self._do(code)
            return
        rows = (
            over[0][0]
            if over.last_name == "items"
            else over[1]
            if over.last_name in ("entries", "enumerate")
            else over
        )
        keyed = code.name == "pairs" or rows is not over
        if rows.kind == "call" and rows.last_name in ("of", "asList"):
            rows = listed(rows.arguments)
        for name in {
            name for inner in code[2].find("assign") if inner.name != ":=" for name in inner[0].targets
        }:
            if name in self._variables:
                self._variables[name] = Binding(Code("other", "changed", (self._variables[name].code,)))
        written_out = rows.kind in ("list", "map") and code.name != "while" and self._steps < _MOST_STEPS
        if not (written_out and rows.parts):
            with self._apart():
                each = Code("other", "each", (over,), code.at)
                self._guards += (each,)
                self._hidden = (
                    "unreachable" if truth(over) is False or over.shape == _NO_RANGE else self._hidden
                )
                self._bind(target, each)
                self._run(code.body)
            return
        stops = any(step.kind == "jump" and step.name.startswith("break") for step in code.body)
        for place, row in enumerate(rows.parts):
            with self._apart():
                self._hidden = "unreachable" if stops and place else self._hidden
                self._row = row[1] if row.kind == "pair" and row[1].kind == "map" else row
                # A row's position would tie it to the rows before it, so it is filled in only as an index.
                position = (
                    value(place)
                    if any(index[1].name == target[0].name for index in code[2].find("index"))
                    else named("position")
                )
                whole = listed(row.parts if row.kind == "pair" else (position, row))
                self._bind(target, whole if keyed else row[0] if row.kind == "pair" else row)
                self._run(code.body)

    def _checks(self, code: Code, known: _Checking) -> bool:
        if code.has("assert") or code.has("raise"):
            return True
        return any(self._helper(call, known) for call in code.find("call"))

    def _try(self, code: Code) -> None:
        body, handlers = code[0].parts, [part for part in code.parts if part.kind == "catch"]
        if body and handlers and fails(body[-1:]) and not catches_failure(handlers[0]):
            first = handlers.pop(0)
            said = asserted(
                raises(block(*body[:-1]), *(first[0].parts if first[0].kind == "list" else [first[0]])),
                code.at,
            )
            self._run([Code("assign", ":=", (named(first.name), said), code.at), *first.body])
        else:
            swallowing = any(catches_failure(h) and not self._checks(h[1], {}) for h in handlers)
            # An assertion is not made if an error on the way to it is passed over.
            unless = tuple(Code("other", "uncaught", (h[0],), h.at) for h in handlers if _passes_over(h))
            self._guards += unless
            with self._hiding("swallowed" if swallowing else ""):
                self._run(body)
            self._guards = tuple(guard for guard in self._guards if guard not in unless)
            if handlers:
                quiet = [handler[0] for handler in handlers if not fails(handler.body)]
                self._history = self._history.then(op("catching", *quiet)) if quiet else self._history
        for handler in handlers:
            outer, hidden = self._guards, self._hidden
            self._guards += (Code("other", "caught", (handler[0],), handler.at),)
            self._run(step for step in handler.body if not fails([step]))
            self._guards, self._hidden = outer, hidden
        self._run(step for part in code.parts[1:] if part.kind == "block" for step in part.parts)

    def _with(self, code: Code) -> None:
        entered = [item for item in code[0].parts if item.last_name != "subTest"]
        self._run(entered)
        caught = (name for item in entered if item.last_name == "suppress" for name in item.names)
        outer = self._guards
        self._guards += tuple(item for item in entered if item.last_name == "suppress")
        with self._hiding("swallowed" if any(map(CATCHES_FAILURE.fullmatch, caught)) else ""):
            self._run(code.body)
        self._guards = tuple(guard for guard in self._guards if guard in outer or guard not in entered)

    def _helper(self, call: Code, known: _Checking) -> tuple[Code, Definition | None] | None:
        """The function of the test code that a call names, if it checks anything."""
        if call.kind != "call" or self._depth >= DEEPEST_HELPER or self._steps > _MOST_STEPS:
            return None
        name, owner = call.last_name, call[0][0]
        local = self._variables[name].code if name in self._variables and not owner else NOTHING
        definition = (
            defined(self._scopes, name) if not local and (not owner or owner.name in SELVES) else None
        )
        if definition and definition.code.kind == "import":
            definition = None
        foreign = (
            self._helpers.get(name, NOTHING)
            if not owner or owner.name in (*SELVES, *self._imports)
            else NOTHING
        )
        function = local or (definition.code if definition else foreign)
        if function.kind != "function":
            return None
        if (function, self._depth) not in known:
            known[function, self._depth] = self._is_checking(function, known)
        return (function, definition) if known[function, self._depth] else None

    def _is_checking(self, function: Code, known: _Checking) -> bool:
        if not re.search(r"(?i)assert|expect|fail|error|fatal|raise|check", function.block.text):
            return False
        self._depth += 1
        checks = self._checks(function.block, known)
        self._depth -= 1
        returns = (inner for inner in function.block.walk(functions=False) if inner.kind == "return")
        return checks and not any(inner.parts and inner.returned.kind != "assert" for inner in returns)

    def _enter(self, call: Code) -> bool:
        if not (found := self._helper(call, {})):
            return False
        function, definition = found
        given = [self._filled(argument) for argument in call.arguments]
        keywords = {name: self._filled(argument) for name, argument in call.keywords.items()}
        outer, guards, hidden = self._variables, self._guards, self._hidden
        self._variables = {} if function.name not in outer else dict(outer)
        parameters = [part for part in function[0].parts if part.name not in SELVES]
        for place, parameter in enumerate(parameters):
            default = parameter[0] if parameter.kind == "keyword" else NOTHING
            self._bind(
                parameter, given[place] if place < len(given) else keywords.get(parameter.name, default)
            )
        if len(given) > len(parameters) or keywords.keys() - set(function.parameters):
            self._history = self._history.then(listed([*given, *keywords.values()]))
        self.filled_in.update([definition] if definition else [])
        self._depth += 1
        self._run(function.body)
        self._depth -= 1
        self._variables, self._guards, self._hidden = outer, guards, hidden
        return True

    @contextmanager
    def _apart(self, *, closing: bool = True) -> Iterator[None]:
        """A row, a subtest or a callback: it prepares nothing for what follows."""
        saved = dict(self._variables), self._made.copy(), self._history, self._guards, self._hidden, self._row
        self._claimed = self._history
        yield
        if closing:
            self._close()
        self._variables, self._made, self._history, self._guards, self._hidden, self._row = saved
        self._claimed = self._history

    @contextmanager
    def _hiding(self, how: Hidden) -> Iterator[None]:
        hidden, self._hidden = self._hidden, self._hidden or how
        history, variables = self._history, dict(self._variables)
        yield
        if how == "unreachable":
            self._history, self._variables = history, variables
        self._hidden = hidden if how else self._hidden


_NO_RANGE = Code("call", "", (named("range"), value(0))).shape


def _hushes(code: Code) -> bool:
    """Whether it is a promise whose rejection is handled by something that cannot fail the test."""
    handler = code[1] if code.last_name == "catch" else NOTHING
    return bool(handler) and not re.search(r"done|fail|reject|throw|assert|expect", handler.text)


def _passes_over(handler: Code) -> bool:
    return not any(handler[1].has(kind) for kind in ("call", "assert", "raise", "assign"))


def catches_failure(handler: Code) -> bool:
    return not handler[0] or any(map(CATCHES_FAILURE.fullmatch, handler[0].names))
