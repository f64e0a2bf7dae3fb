"""How Python's programs, pytest and unittest look in an agent's log."""

from greenproof.ecosystems.logs import InlineReads, LogSigns

LOG_SIGNS = LogSigns(
    runners=("doctest", "nose2", "nosetests"),
    test_starters=("python", "uv", "poetry"),
    interpreters=("python", "uv"),
    installers=("pip", "pip3"),
    listing_options=("--collect-only",),
    inline_reads=(InlineReads("python", r"""(?:open|read_\w+|listdir|glob|load\w*)\(\s*['"]([^'"\n]+)"""),),
    passed=(r"^Ran [1-9]\d* tests? in .*\s+OK\b",),
    no_tests=(r"no tests ran", r"^Ran 0 tests"),
    crashed=(r"^\w{0,20}(?:Import|ModuleNotFound)Error\b", r"No module named", r"can't open file"),
    stack_trace=(r"^Traceback \(most recent",),
    words_for_tests=(r"pytest", r"(?:unit|doc)tests?", r"(?:unit|doc)?tests?\.py"),
)
