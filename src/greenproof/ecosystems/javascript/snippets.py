"""How to recognise a fragment of JavaScript in a coding agent's log, and wrap it so that it parses."""

from greenproof.ecosystems.snippets import ANSWER, Snippets

SNIPPETS = Snippets(
    suffixes_by_fence={"javascript": ".js", "js": ".js", "jsx": ".js", "typescript": ".ts", "ts": ".ts"},
    definition=r"^(?:export )?(?:function \w+|const \w+ = .*=>)",
    test_files={".js": f"{ANSWER}.test.js", ".ts": f"{ANSWER}.test.ts"},
    function_opening="function edited()",
    test_opening="test('edited', () =>",
)
