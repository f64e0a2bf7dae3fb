"""How to recognise a fragment of Rust in a coding agent's log, and wrap it so that it parses."""

from greenproof.ecosystems.snippets import ANSWER, Snippets

SNIPPETS = Snippets(
    suffixes_by_fence={"rust": ".rs"},
    definition=r"^(?:pub )?fn \w+",
    test_files={".rs": f"tests/{ANSWER}.rs"},
    function_opening="fn edited()",
    test_opening="#[test] fn edited()",
)
