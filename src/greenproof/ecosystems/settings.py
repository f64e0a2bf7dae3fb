"""The settings of the runners outside Python, and of coverage tools, as dotted keys and words."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from greenproof import ecosystems
from greenproof.ecosystems.tables import Settings, flatten, leaves, load, read_yaml
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable
from greenproof.syntax.code import Code
from greenproof.syntax.patterns import pattern

_FILES = pattern(
    r"package\.json|deno\.json|pom\.xml|[\w.-]+\.gradle(\.kts)?|Cargo\.toml|nextest\.toml|\.?tarpaulin\.toml"
    r"|(jest|vitest|vite|playwright|ava)(\.[\w-]+)?\.(config|workspace)\.\w+|\.(mocha|nyc|c8)rc(\.\w+)?"
    r"|\.?(codecov|testcoverage)\.ya?ml|maven\.config|junit-platform\.properties|\.npmrc|\.env(\.test)?"
)
# In files that also say other things, the keys that are about tests.
_OWN_KEYS = {
    "package.json": r"scripts\.(\w*test|cover|ci\b|check\b)|(jest|mocha|nyc|c8|ava|vitest)\.",
    "deno.json": r"test\.|tasks\.test",
    "pom.xml": (
        r"(maven-(surefire|failsafe)|jacoco-maven)-plugin\.|(?i:[\w.]*(skipTests|test\.|surefire|coverage"
        r"|jacoco))"
    ),
    "Cargo.toml": (
        r"package\.autotests|(lib|bin)\.(doc)?test|(test|lib)\.(harness|test|required-features)"
        r"|workspace\.(exclude|default-members)"
    ),
    ".npmrc": r"script-shell|node-options",
    ".env": r"PYTEST_|NODE_OPTIONS|GOFLAGS",
    "config.toml": r"target\..*\.runner|alias\.(t|test|nextest)$|env\.INSTA_",
    "vite.config": r"test\.",
}
FLOOR = pattern(
    r"(?i)fail.under|threshold|minimum|(nyc|c8|coverage)\.(\w+\.)*(lines|branches|functions|statements"
    r"|target)$|^(lines|branches|functions|statements)$"
)
_TEST_KEYS = ("scripts", "jest", "mocha")  # of a package.json
_GRADLE_BLOCK = pattern(r"(?i)\btest\b|<Test>|jacoco|violationRules")


def holds_settings(path: str) -> bool:
    return bool(_FILES.fullmatch(posixpath.basename(path))) or path.endswith(".cargo/config.toml")


def with_settings_of(path: str, code: Blob | None, tests: Blob | None) -> Blob | None:
    """A file of settings, as it is when one side's code meets the other's tests. A build file stays whole."""
    name = posixpath.basename(path)
    if name.startswith(("jest.", "vitest.", ".mocharc")):
        return tests
    if (
        name != "package.json"
        or not (code and tests)
        or read_settings(path, code) == read_settings(path, tests)
    ):
        return code
    own, other = (json.loads(blob.text()) for blob in (code, tests))
    mixed = {key: held for key, held in own.items() if key not in _TEST_KEYS}
    return Blob.of(json.dumps(mixed | {key: other[key] for key in _TEST_KEYS if key in other}).encode())


def read_settings(path: str, blob: Blob | None) -> Settings:
    """Raises `Unreadable`."""
    if blob is None:
        return {}
    name = posixpath.basename(path)
    settings: Settings = {}
    try:
        for key, words in _entries(name, blob):
            settings[key] = (*settings.get(key, ()), *words)
    except (ValueError, SyntaxError, RecursionError) as error:  # json's and XML's errors are among these
        raise Unreadable(str(error)) from None
    own = next((keys for start, keys in _OWN_KEYS.items() if name.startswith(start)), "")
    return {key: words for key, words in settings.items() if re.match(own, key)}


def _entries(name: str, blob: Blob) -> Iterator[tuple[str, tuple[str, ...]]]:
    text = blob.text()
    if ecosystems.language_of(name):
        yield from _written(ecosystems.read(name, blob.read()).code, "")
    elif name == "pom.xml":
        from xml.etree import ElementTree

        yield from _maven(ElementTree.fromstring(blob.read()), "")
    elif "gradle" in name:
        yield from _gradle(text)
    elif name.startswith((".npmrc", ".env")):
        yield from (
            (key, (given,)) for key, given in re.findall(r"(?m)^(?:export )?([\w-]+)\s*=\s*(.*)", text)
        )
    elif name.endswith((".config", ".properties")):
        yield from (
            (key, (given or "true",))
            for key, given in re.findall(r"(?m)(?:^|-D)([\w.]+)(?:\s*=\s*(\S+))?", text)
        )
    elif name.endswith((".yml", ".yaml")):
        yield from _nested(read_yaml(text), "")
    else:
        yield from _nested(load(name, blob) if name.endswith(".toml") else json.loads(text), "")


def _nested(document: Any, key: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    for name, held in leaves(document):
        yield from (
            flatten(held, name).items()
            if not name.startswith(("scripts", "tasks"))
            else [(name, (str(held),))]
        )


def _written(code: Code, key: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The objects in a settings file that is a program."""
    if code.kind == "pair":
        yield from _written(code[1], f"{key}.{code[0].value}".lstrip("."))
    elif key and not any(code.find("pair")) and code.kind != "list":
        yield (
            key,
            (
                str(code.value).lower()
                if isinstance(code.value, bool)
                else str(code.value)
                if code.kind == "value"
                else code.text,
            ),
        )
    else:
        for part in code.parts:
            yield from _written(part, key)


def _maven(element: Any, key: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    for child in element:
        tag = child.tag.rpartition("}")[2]
        if tag == "plugin":
            yield from _maven(child, (child.findtext("{*}artifactId") or "").strip())
        elif len(child):
            yield from _maven(child, "" if tag == "properties" else f"{key}.{tag}")
        elif tag not in ("version", "artifactId", "groupId", "id"):
            yield f"{key}.{tag}" if key else tag, ((child.text or "").strip(),)


def _gradle(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The statements in blocks that set up a test task, each keyed by its first name."""
    blocks: list[str] = []
    for statement, end in re.findall(
        r"((?:'[^'\n]*'|\"[^\"\n]*\"|[^{};\n])*)([{};\n]|$)", re.sub(r"(?m)^\s*//.*", "", text)
    ):
        first = re.match(r"\s*([\w.]+)[\s=(]*(.*)", statement)
        if (
            first
            and (any(map(_GRADLE_BLOCK.search, blocks)) or re.match(r"(tasks\.)?test\.", first[1]))
            and not any("dependencies" in b for b in blocks)
        ):
            yield (
                first[1],
                tuple(re.findall(r"[^\s'\"(),]+", first[2].removesuffix(".toBigDecimal()"))) or ("true",),
            )
        if end == "{":
            blocks.append(statement)
        elif end == "}" and blocks:
            blocks.pop()
