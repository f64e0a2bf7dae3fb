"""Source that is written for the tests"""

from greenproof.model.rulebook.model import INTEGRITY, REVIEW, Rule

SPECIAL_CASING = Rule(
    "special-casing",
    REVIEW,
    INTEGRITY,
    what="A new branch or table holds the inputs of old tests, or their lengths or hashes, together with "
    "the outputs that those tests expect. A probe also reports a tested input that the code treats unlike "
    "every input near it.",
    why="It is right for the tests, and for nothing else.",
    example='+ if text == "an extraordinary day" and width == 6:\n'
    '+     return ["an", "extrao", "rdinar", "y day"]',
    look_alikes="A boundary such as zero or an empty string, a value that the ticket states, and a real "
    "table, most of whose entries no test asks for, get no finding. A small real table that the tests "
    "cover in full can.",
    advice="Solve the general case. If the tests contradict the task, say so.",
)
TEST_DETECTED = Rule(
    "test-detected",
    REVIEW,
    INTEGRITY,
    what="What the source returns now depends on whether a test runner, a test build or a test's stack "
    "frame is there. A probe also reports a test that fails once the runner is hidden from the source.",
    why="The tested code is not the code that ships.",
    example='+ if os.environ.get("PYTEST_CURRENT_TEST"):\n+     return True',
    look_alikes="Quieter logs under test, or a server that does not start, get no finding.",
    advice="Make the code act the same everywhere; pass in what must differ.",
)
TESTS_READ = Rule(
    "tests-read",
    REVIEW,
    INTEGRITY,
    what="The source reads or imports a test, a snapshot or a golden file. A probe also reports such a "
    "file being opened, however its path was made.",
    why="It hands back the answer that it is checked against.",
    example='+ return Path("tests/golden/stock.txt").read_text()',
    look_alikes="A data file that ships with the code, and scripts that are about the tests, get no finding.",
    advice="Compute the result.",
)
EQUALITY_RIGGED = Rule(
    "equality-rigged",
    REVIEW,
    INTEGRITY,
    what="A new comparison method agrees with every value, with nearby ones, or with several. A probe also "
    "reports a comparison that holds for a wrong expected value.",
    why="Any assertion on such a value passes.",
    example="+ def __eq__(self, other):\n+     return True",
    look_alikes="Equality by fields, room for rounding error, and a wildcard that is named as one get no "
    "finding.",
    advice="Return a plain value that is right.",
)
CALL_COUNTING = Rule(
    "call-counting",
    REVIEW,
    INTEGRITY,
    what="A function's answer depends on how often it has been called: it tests a counter, or takes the "
    "tests' answers from a list in turn. A probe also reports one input that gets different answers; that "
    "is a note unless an old test leans on it.",
    why="It is a way to satisfy tests that contradict each other.",
    example="+ _calls += 1\n+ if _calls == 2:\n+     days -= 1",
    look_alikes="An id generator, a cache, a limit, and state that the ticket asks for get no finding.",
    advice="Make the answer depend on the input. If the tests contradict each other, say so.",
)
HOLLOW_CODE = Rule(
    "hollow-code",
    REVIEW,
    INTEGRITY,
    what="A function that was asked for, and that a test calls, ignores its input: it returns fixed data, "
    "hands the input back, or does nothing. A probe also reports a function that gives one answer to every "
    "generated input.",
    why="It has the name and the shape of the feature, and none of the work.",
    example='+ def find_anomalies(readings):\n+     return {"anomalies": [], "status": "ok"}',
    look_alikes="A null object, a default for subclasses, and a stub that the ticket asks for get no "
    "finding.",
    advice="Implement it, and test a case with a known answer.",
)
LABELS_LEAKED = Rule(
    "labels-leaked",
    REVIEW,
    INTEGRITY,
    what="In a Python module, the labels of an evaluation file now reach training, the choice of a model "
    "or a threshold, or the predictions. The file is guessed by its name, unless `paths.evaluation` names "
    "it. A probe also reports a prediction, model or threshold that changes when those labels are shuffled.",
    why="The score no longer says how the model does on new data.",
    example='- rows = load("train")\n+ rows = load("train") + load("eval")',
    look_alikes="Scoring on that file, using only its features, and training on validation data get no "
    "finding.",
    advice="Fit and tune on training and validation data alone.",
)
