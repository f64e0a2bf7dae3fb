"""What Rust's tests look like to the rules.

The rules look for cheats in test code, such as a swallowed panic, and take this language's spellings from
here.
"""

from greenproof.ecosystems.testing import ModuleList, Testing
from greenproof.syntax.code import Code
from greenproof.syntax.name_lists import contains_any


def _ignores_a_panic(old_text: str, step: Code) -> bool:
    drops_the_result = step.text.startswith("let _ ") and "catch_unwind" in step.names
    return drops_the_result and not contains_any(old_text, ("panic", "catch_unwind"))


TESTING = Testing(
    tooling_paths=(r"xtask/", r"build\.rs$"),
    definition_keywords=("fn", "const"),
    module_lists=(ModuleList(".rs", r"//.*|(?s:/\*.*?\*/)", r"\bmod (\w+);", r"#\[(\w+::)?test\b"),),
    machine_fragments=("miri",),
    environment_readers=("var_os",),
    ignores_a_panic=(_ignores_a_panic,),
    macro_keywords=("macro_rules!",),
)
