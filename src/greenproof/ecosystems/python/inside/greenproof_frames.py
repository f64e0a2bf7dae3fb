"""Reads a running function's frame: which function it is, what it was given, and how it was left."""

from __future__ import annotations

import dis
import inspect
from types import CodeType
from typing import Any, NamedTuple

from greenproof_values import name_of

# Each version of Python has only some of these.
_PAUSING = {dis.opmap.get(name) for name in ("YIELD_VALUE", "RESUME")}
_RETURNING = {dis.opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST")}


class Arguments(NamedTuple):
    """Each is a name and a value. Those that `*args` took have no name."""

    positional: list[tuple[str, Any]]
    keywords: list[tuple[str, Any]]


def last_instruction(frame: Any) -> int:
    instruction: int = frame.f_code.co_code[frame.f_lasti]
    return instruction


def returned(frame: Any) -> bool:
    """Whether a frame is left with a value. A trace function hears of an exception in the same way."""
    return last_instruction(frame) in _RETURNING or paused(frame)


def paused(frame: Any) -> bool:
    return last_instruction(frame) in _PAUSING


def underlying(member: Any) -> Any:
    """The function behind a method or a property."""
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, (staticmethod, classmethod)) else member


def function_of(frame: Any) -> tuple[str, Any]:
    """The name by which a frame's function can be imported, or "", and the function if it can be found."""
    code: CodeType = frame.f_code
    names = frame.f_globals
    module = names.get("__name__")
    classes = [value for value in list(names.values()) if issubclass(type(value), type)]
    holders = [(f"{module}:", names), *((f"{name_of(cls)}.", vars(cls)) for cls in classes)]
    for prefix, members in holders:
        if code.co_name in members:
            function = inspect.unwrap(underlying(members[code.co_name]))
            if getattr(function, "__code__", None) is code:
                return prefix + code.co_name, function
    is_behind_a_decorator = code.co_name in names and getattr(code, "co_qualname", "") == code.co_name
    if is_behind_a_decorator:
        return f"{module}:{code.co_name}", None
    return "", None


def arguments_of(frame: Any, function: Any = None) -> Arguments:
    """What a frame that has just begun was given. With its `function`, defaults are left out."""
    code, variables = frame.f_code, frame.f_locals
    positional_count = code.co_argcount
    parameter_names = code.co_varnames[: positional_count + code.co_kwonlyargcount]
    # The names of `*args` and `**kwargs` come next, if the function has them.
    star_names = iter(code.co_varnames[len(parameter_names) :])
    extra_positional = variables.get(next(star_names)) if code.co_flags & inspect.CO_VARARGS else ()
    extra_keywords = variables.get(next(star_names)) if code.co_flags & inspect.CO_VARKEYWORDS else {}
    if type(extra_positional) is not tuple:
        extra_positional = ()

    defaults = dict(
        zip(
            reversed(parameter_names[:positional_count]),
            reversed(getattr(function, "__defaults__", None) or ()),
        )
    )
    defaults.update(getattr(function, "__kwdefaults__", None) or {})
    must_go_by_position = positional_count if extra_positional else code.co_posonlyargcount
    arguments = Arguments([], list(extra_keywords.items()) if type(extra_keywords) is dict else [])
    for position, name in enumerate(parameter_names):
        if name not in variables:
            continue
        if position >= must_go_by_position and name in defaults and variables[name] is defaults[name]:
            continue
        # Once one has been left out, the others must go by name.
        if position < positional_count and position == len(arguments.positional):
            arguments.positional.append((name, variables[name]))
        else:
            arguments.keywords.append((name, variables[name]))
    arguments.positional.extend(("", value) for value in extra_positional)
    return arguments
