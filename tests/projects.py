"""One small project for each test tool outside Python. `python tests/projects.py FOLDER` writes them out."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

from support import write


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
        "src/main/java/shop/Price.java": "package shop;\nclass Price { static int total(int count) { return FORMULA; } }\n",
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
}  # fmt: skip

if __name__ == "__main__":
    for name, project in PROJECTS.items():
        write(Path(sys.argv[1], name), project.version())
