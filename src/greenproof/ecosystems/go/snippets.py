"""How to spot fragments of Go in an agent's log, and what to put around one so that it parses as a file."""

from greenproof.ecosystems.snippets import ANSWER, Snippets

SNIPPETS = Snippets(
    suffixes_by_fence={"go": ".go"},
    definition=r"^func \w+",
    test_files={".go": f"{ANSWER}_test.go"},
    file_opening="package edited\n",
    function_opening="func edited()",
    test_opening="func TestEdited(t *testing.T)",
)
