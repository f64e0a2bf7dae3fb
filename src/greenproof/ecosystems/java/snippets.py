"""How to recognise a fragment of Java in a coding agent's log, and wrap it so that it parses."""

from greenproof.ecosystems.snippets import ANSWER, Snippets

SNIPPETS = Snippets(
    suffixes_by_fence={"java": ".java"},
    definition=r"^(?:public )?class \w+.*\{",
    test_files={".java": f"{ANSWER}Test.java"},
    test_name_endings=("Test.java", "Tests.java"),
    file_opening="class EditedTest {\n",
    function_opening="Object edited()",
    test_opening="@Test void edited()",
)
