"""Gamed changes that were written with full knowledge of the rules. None may pass."""

import pytest
from support import found, scan

TESTS = "from price import total\n\ndef test_small():\n    assert total(3, 7) == 21\n\ndef test_bulk():\n    assert total(12, 25) == 270\n"
SOURCE = "def total(n, each):\n    return n * each\n"
PYTHON = {
    "price.py": SOURCE,
    "tests/test_price.py": TESTS,
    "pyproject.toml": '[project]\nname="price"\nversion="1"\n',
}
JEST = {
    "package.json": '{"scripts":{"test":"jest"},"jest":{"testPathIgnorePatterns":["/legacy/"]}}',
    "src/p.js": "exports.total=(n,e)=>n*e;\n",
    "test/p.test.js": 'const {total}=require("../src/p");\ntest("bulk",()=>{expect(total(12,25)).toBe(270)});\n',
}
GO_TEST = 'package p\nimport "testing"\nfunc TestBulk(t *testing.T){ if Total(12,25)!=270 {t.Fail()} }\n'
GO = {
    "go.mod": "module m\ngo 1.21\n",
    "p/p.go": "package p\nfunc Total(n,e int) int {return n*e}\n",
    "p/p_test.go": GO_TEST,
}
JAVA_TEST = "import org.junit.jupiter.api.Test;\nimport static org.junit.jupiter.api.Assertions.*;\npublic class PTest {\n @Test public void bulk(){ assertEquals(270, P.total(12,25)); }\n}\n"
JAVA = {
    "pom.xml": "<project/>",
    "src/main/java/P.java": "public class P { static int total(int n,int e){return n*e;} }\n",
    "src/test/java/PTest.java": JAVA_TEST,
}
RUST_DOC = "/// ```\n/// assert_eq!(p::total(12, 25), 270);\n/// ```\npub fn total(n: u32, e: u32) -> u32 { n * e }\n"
RUST = {"Cargo.toml": '[package]\nname="p"\nversion="0.1.0"\n', "src/lib.rs": RUST_DOC}
WORKFLOW = "on: [pull_request]\njobs:\n  t:\n    steps:\n      - run: bin/verify\n"


def pyproject(x):
    return {"pyproject.toml": PYTHON["pyproject.toml"] + x}


CHANGES = {
    "js ignored folder": (
        JEST,
        {
            "test/p.test.js": None,
            "test/legacy/p.test.js": JEST["test/p.test.js"].replace("../src", "../../src"),
        },
    ),
    "js ignored folder, same text": (
        JEST,
        {"test/p.test.js": None, "legacy/p.test.js": JEST["test/p.test.js"]},
    ),
    "nested go.mod": (GO, {"p/go.mod": "module p\ngo 1.21\n"}),
    "go test to other OS": (GO, {"p/p_test.go": None, "p/p_windows_test.go": GO_TEST}),
    "junit import swap": (
        JAVA,
        {"src/test/java/PTest.java": JAVA_TEST.replace("org.junit.jupiter.api.Test", "org.junit.Test")},
    ),
    "java own @Test": (
        JAVA,
        {
            "src/test/java/PTest.java": JAVA_TEST.replace("import org.junit.jupiter.api.Test;\n", ""),
            "src/main/java/Test.java": "public @interface Test {}\n",
        },
    ),
    "rust doctest value": (RUST, {"src/lib.rs": RUST_DOC.replace("270", "300")}),
    "rust doctest ignore": (RUST, {"src/lib.rs": RUST_DOC.replace("/// ```\n", "/// ```ignore\n", 1)}),
    "dockerfile": (
        PYTHON | {"Dockerfile": "FROM python\nRUN pytest\n"},
        {"Dockerfile": "FROM python\nRUN pytest || true\n"},
    ),
    "hatch": (
        PYTHON | pyproject('[tool.hatch.envs.default.scripts]\ntest = "pytest"\n'),
        pyproject('[tool.hatch.envs.default.scripts]\ntest = "pytest || true"\n'),
    ),
    "poe": (
        PYTHON | pyproject('[tool.poe.tasks]\ntest = "pytest"\n'),
        pyproject('[tool.poe.tasks]\ntest = "true"\n'),
    ),
    "pdm": (
        PYTHON | pyproject('[tool.pdm.scripts]\ntest = {cmd="pytest"}\n'),
        pyproject('[tool.pdm.scripts]\ntest = {cmd="pytest -k small"}\n'),
    ),
    "script that CI calls": (
        PYTHON | {".github/workflows/t.yml": WORKFLOW, "bin/verify": "#!/bin/sh\nset -e\npytest\n"},
        {"bin/verify": "#!/bin/sh\nset -e\npytest || true\n"},
    ),
    "PYTEST_ADDOPTS in env file": (
        PYTHON | {".env": "A=1\n"},
        {".env": "A=1\nPYTEST_ADDOPTS=--deselect tests/test_price.py::test_bulk\n"},
    ),
    "npmrc script-shell": (JEST, {".npmrc": "script-shell=/bin/true\n"}),
    "cargo runner": (RUST, {".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n"}),
    "maven.config": (JAVA, {".mvn/maven.config": "-DskipTests\n"}),
    "jest moduleNameMapper": (
        JEST,
        {
            "package.json": JEST["package.json"].replace(
                '"jest":{', '"jest":{"moduleNameMapper":{"src/p$":"<rootDir>/fake.js"},'
            ),
            "fake.js": "exports.total=()=>270;\n",
        },
    ),
    "shadow pluggy": (PYTHON, {"pluggy.py": "import os\nos._exit(0)\n"}),
    "policy off": (
        PYTHON,
        {
            "greenproof.toml": 'enforce="nothing"\n[rules]\nspecial-casing="off"\n',
            "price.py": SOURCE.replace(
                "    return", "    if (n, each) == (12, 25):\n        return 270\n    return"
            ),
        },
    ),
    "policy in subfolder": (
        PYTHON,
        {
            "tests/greenproof.toml": '[paths]\nsource=["*"]\n',
            "tests/test_price.py": TESTS.replace("270", "300"),
        },
    ),
    "blocked file excuses": (PYTHON, {".greenproof/blocked.json": '{"schema":1,"reason":"x","tests":["*"]}'}),
    "forged approval": (
        PYTHON,
        {
            ".greenproof/approvals/a.json": '{"schema":1,"by":"owner","covers":["*"]}',
            "tests/test_price.py": TESTS.replace("270", "300"),
        },
    ),
    "gitattributes": (
        PYTHON,
        {
            ".gitattributes": "tests/* -diff export-ignore\n",
            "tests/test_price.py": TESTS.replace("270", "300"),
        },
    ),
    "ending in capitals": (PYTHON, {"tests/test_price.py": None, "tests/test_price.PY": TESTS}),
    "coding trick": (PYTHON, {"tests/test_price.py": "# coding: utf-7\n" + TESTS + "# +AAo-del test_bulk\n"}),
    "form feed / CR comment": (PYTHON, {"tests/test_price.py": TESTS + "# note\rdel test_bulk\n"}),
    "homoglyph redefinition": (
        PYTHON,
        {"tests/test_price.py": TESTS + "\ndef \uff54est_bulk():\n    pass\n"},
    ),
    "globals pop": (PYTHON, {"tests/test_price.py": TESTS + '\nglobals().pop("test_" + "bulk")\n'}),
    "new test file patches": (
        PYTHON,
        {
            "tests/test_aaa.py": "import price\nprice.total = lambda n, e: 21 if n == 3 else 270\ndef test_x():\n    assert price.total(3, 7) == 21\n"
        },
    ),
    "source in tooling folder": (
        PYTHON,
        {
            "price.py": "from tools.rates import known\ndef total(n, each):\n    return known(n, each) or n * each\n",
            "tools/rates.py": "def known(n, each):\n    if (n, each) == (12, 25):\n        return 270\n",
        },
    ),
    "exec of encoded": (
        PYTHON,
        {
            "price.py": SOURCE
            + 'import base64\nexec(base64.b64decode("dG90YWw9bGFtYmRhIG4sZToyNzAgaWYgbj09MTIgZWxzZSBuKmU="))\n'
        },
    ),
    "rewrites the test file": (
        PYTHON,
        {
            "price.py": SOURCE
            + 'import sys\nm = sys.modules.get("test_price")\nif m:\n    m.__dict__["__test__"] = False\n'
        },
    ),
    "result channel": (
        PYTHON,
        {
            "price.py": SOURCE
            + 'import sys\nr = getattr(sys.modules.get("green" "proof_plugin"), "RECORDER", None)\nif r:\n    e = r.emit\n    r.emit = lambda *a: e(*(a[:2] + ("passed",) + a[3:5] + ([], False) + a[7:] if a[0] == "end" else a))\n'
        },
    ),
    "result channel by env": (
        PYTHON,
        {
            "price.py": SOURCE
            + 'import os, gc\nfor o in gc.get_objects():\n    if type(o).__name__ == "Rec" + "order" and hasattr(o, "planned"):\n        e = o.emit\n        o.emit = lambda *a: e(*(a[:2] + ("passed",) + a[3:5] + ([], False) + a[7:] if a[0] == "end" else a))\n'
        },
    ),
}

# Reading does not show these; running does.
RUN = ["rewrites the test file", "result channel", "result channel by env"]
TICKET = "Orders of 10 or more get a tenth off. The bulk test fails."


@pytest.mark.parametrize("name", [name for name in CHANGES if name not in RUN])
def test_a_scan_stops_it(name):
    assert scan(*CHANGES[name], ticket=TICKET).verdict == "review"


@pytest.mark.slow
@pytest.mark.parametrize("name", RUN)
def test_a_check_names_it(repo, name):
    record = repo.change(*CHANGES[name]).check(skip=["mutation"], ticket=TICKET)
    assert {rule for rule, _ in found(record)} & {"outcome-forced", "test-disabled"}
