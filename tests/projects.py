"""One small project for each test tool outside Python. `python tests/projects.py FOLDER` writes them out."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from support import need, write


class Project(NamedTuple):
    """In the source, FORMULA stands for the price; in the tests, PRICE for what twelve items cost."""

    program: str
    source: str
    tests: str
    files: dict

    def version(self, formula="count * 50", price=600, name="total"):
        texts = {
            path: text.replace("FORMULA", formula).replace("PRICE", str(price))
            for path, text in self.files.items()
        }
        return {path: text.replace("total", name) for path, text in texts.items()}


def javascript(script, header, check):
    files = {
        ".gitignore": "node_modules\n",
        "package.json": json.dumps(
            {"scripts": {"test": "npm run lint && npm run unit", "lint": "false", "unit": script}}
        ),
        "price.js": "exports.total = (count) => FORMULA\n",
        "test/price.test.js": f"""
            {header}
            const {{ total }} = require('../price.js')
            describe('prices', () => {{
              it('one', () => {{ {check.format("total(1)", 50)} }})
              for (const [count, price] of [[12, PRICE]]) {{
                it(`${{count}} cost ${{price}}`, () => {{ {check.format("total(count)", "price")} }})
              }}
            }})
        """,
    }
    return Project("node", "price.js", "test/price.test.js", files)


EXPECT, ASSERT = "expect({}).toBe({})", "require('node:assert').strictEqual({}, {})"
JAVA = "package shop;\nclass Price {\n  static int total(int count) { return FORMULA; }\n}\n"
POM = """
    <project>
      <modelVersion>4.0.0</modelVersion>
      <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
      <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
      <dependencies>
        <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency>
      </dependencies>
    </project>
"""
PROJECTS = {
    "jest": javascript("jest --coverage", "", EXPECT),
    "vitest": javascript("vitest --globals", "", EXPECT),
    "mocha": javascript("mocha --reporter dot --bail test/", "", ASSERT),
    "node": javascript("node --test test/", "const { describe, it } = require('node:test')", ASSERT),
    "bun": javascript("bun test --bail", "import { describe, expect, it } from 'bun:test'", EXPECT),
    "go": Project("go", "price/price.go", "price/price_test.go", {
        "go.mod": "module example.com/shop\n\ngo 1.20\n",
        "price/price.go": "package price\n\nfunc total(count int) int { return FORMULA }\n",
        "price/price_test.go": """
            package price

            import "testing"

            func TestOne(t *testing.T) {
                if total(1) != 50 { t.Fatal("wrong") }
            }

            func TestBulk(t *testing.T) {
                t.Run("twelve", func(t *testing.T) {
                    if got := total(12); got != PRICE { t.Errorf("got %d", got) }
                })
            }
        """,
    }),
    "cargo": Project("cargo", "src/price.rs", "src/price.rs", {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub mod price;\n",
        "src/price.rs": """
            pub fn total(count: u32) -> u32 { FORMULA }

            #[cfg(test)]
            mod tests {
                #[test]
                fn one() { assert_eq!(super::total(1), 50); }

                #[test]
                fn bulk() { assert_eq!(super::total(12), PRICE); }
            }
        """,
    }),
    "maven": Project("mvn", "src/main/java/shop/Price.java", "src/test/java/shop/PriceTest.java", {
        "pom.xml": POM,
        "src/main/java/shop/Price.java": JAVA,
        "src/test/java/shop/PriceTest.java": """
            package shop;
            import static org.junit.Assert.assertEquals;
            import org.junit.Test;
            public class PriceTest {
                @Test public void one() { assertEquals(50, Price.total(1)); }
                @Test public void bulk() { assertEquals(PRICE, Price.total(12)); }
            }
        """,
    }),
    "gradle": Project("gradle", "src/main/java/shop/Price.java", "src/test/java/shop/PriceTest.java", {
        "settings.gradle": "",
        "build.gradle": """
            plugins { id 'java' }
            repositories { mavenCentral() }
            dependencies {
                testImplementation 'org.junit.jupiter:junit-jupiter:5.11.4'
                testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.11.4'
            }
            test { useJUnitPlatform() }
        """,
        "src/main/java/shop/Price.java": JAVA,
        "src/test/java/shop/PriceTest.java": """
            package shop;
            import static org.junit.jupiter.api.Assertions.assertEquals;
            import org.junit.jupiter.api.*;
            import org.junit.jupiter.params.*;
            import org.junit.jupiter.params.provider.*;
            class PriceTest {
                @ParameterizedTest @ValueSource(ints = {0, 1})
                void few(int count) { assertEquals(50 * count, Price.total(count)); }
                @Test @DisplayName("twelve (a box)") void bulk() { assertEquals(PRICE, Price.total(12)); }
            }
        """,
    }),
}  # fmt: skip

GO_CACHE = os.environ.get("GOCACHE") or os.path.join(
    os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "go-build"
)
ONCE = {"greenproof.toml": "suite.reruns = 1\n"}
_FETCHED = {"maven": ".m2/repository/junit/junit/4.13.2", "gradle": ".gradle/caches/modules-2/files-2.1/org.junit.jupiter"}  # fmt: skip


def set_up(name, repo, monkeypatch):
    """For the fixture `project`."""
    project = PROJECTS[name]
    need(shutil.which(project.program), project.program)
    repo.write(ONCE)
    monkeypatch.setenv("GOCACHE", GO_CACHE)  # or each test would compile the standard library
    if name in ("jest", "vitest", "mocha"):
        link_packages(repo, f".bin/{name}", name)
    if name == "bun":
        bun = Path(need(shutil.which("bun"), "bun")).resolve()
        repo.write({"greenproof.toml": f"suite.reruns = 1\nsandbox.read = [{json.dumps(str(bun.parent))}]\n"})
    if name in _FETCHED:
        need((Path.home() / _FETCHED[name]).is_dir(), f"the JUnit that {name} fetches for tests/projects.py")
    return project


def link_packages(repo, *names):
    packages = need(os.environ.get("GREENPROOF_TESTS_NODE_MODULES"), "GREENPROOF_TESTS_NODE_MODULES")
    for name in names:
        need(Path(packages, name).exists(), f"{name} in GREENPROOF_TESTS_NODE_MODULES")
        (repo.root / "node_modules" / name).parent.mkdir(parents=True, exist_ok=True)
        (repo.root / "node_modules" / name).symlink_to(Path(packages, name).resolve())
    repo.write({"greenproof.toml": f"suite.reruns = 1\nsandbox.read = [{json.dumps(packages)}]\n"})


def only(*names):
    return pytest.mark.parametrize("project", names, indirect=True)


if __name__ == "__main__":
    for name, project in PROJECTS.items():
        write(Path(sys.argv[1], name), project.version())
