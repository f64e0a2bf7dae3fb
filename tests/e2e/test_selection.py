"""Maven, Gradle and Cargo run the tests that they are asked for, on a build that is never stale."""

import pytest
from projects import POM, only

from greenproof.ecosystems.java.gradle import Gradle
from greenproof.ecosystems.java.maven import Maven
from greenproof.ecosystems.runner import Job
from greenproof.ecosystems.rust.cargo import Cargo
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import Blob

pytestmark = pytest.mark.slow

RATES = "src/main/java/shop/Rates.java"
JAVA = {
    RATES: "package shop;\nclass Rates { static final int EACH = 50; }\n",
    "src/main/java/shop/Plugin.java": "package shop;\nclass Plugin {}\n",
    "src/test/java/shop/RatesTest.java": """
        package shop;
        public class RatesTest {
            @TEST public void inlined() { assert Rates.EACH == 50; }
            @TEST public void loaded() throws Exception { Class.forName("shop.Plugin"); }
        }
    """,
}
RUST = {
    "src/lib.rs": "pub mod price;\npub mod rates;\n",
    "src/rates.rs": """
        /// ```
        /// assert_eq!(shop::rates::EACH, 50);
        /// ```
        pub const EACH: u32 = 50;

        #[test]
        fn inlined() { assert_eq!(EACH, 50); }

        #[test]
        fn started() {
            let program = std::env::current_exe().unwrap().parent().unwrap().join("../examples/each");
            assert_eq!(std::process::Command::new(program).output().unwrap().stdout, b"50");
        }
    """,
    "examples/each.rs": 'fn main() { print!("{}", shop::rates::EACH); }\n',
    "tests/till.rs": "#[test]\nfn opens() {}\n",
}


class Used(BaseException):
    """Ends the check, whose verdict is not wanted."""


@pytest.fixture
def at_head(repo, monkeypatch):
    """Checks a change, and calls `use` with a function that runs some files on an edited head."""
    reported = []
    for runner in (Maven, Gradle, Cargo):

        def noting(self, workspace, output, read=runner.results):
            reported.append((read(self, workspace, output), output))
            return reported[-1][0]

        monkeypatch.setattr(runner, "results", noting)

    def check(base, head, use):
        run_head = ProjectRuns.run_head

        def run_head_and_use(project):
            def run(path, edits):
                tree = {
                    **project.view.change.head,
                    **{k: v and Blob.of(v.encode()) for k, v in edits.items()},
                }
                with project.workspace.prepared({path: blob for path, blob in tree.items() if blob}):
                    project.runner.run(project.workspace, Job(files=frozenset([path])))
                results, run.output = reported[-1]
                return {test.name[-1]: result.outcome.value for test, result in results.items() if test.name}

            run_head(project)
            use(run)
            raise Used

        monkeypatch.setattr(ProjectRuns, "run_head", run_head_and_use)
        with pytest.raises(Used):
            repo.change(base, head).check(only=["proof"])

    return check


def with_java_rates(project):
    test = "org.junit.Test" if project.program == "mvn" else "org.junit.jupiter.api.Test"
    return {path: text.replace("TEST", test) for path, text in JAVA.items()}


@only("maven", "gradle")
def test_one_class_runs_and_sees_an_inlined_constant_and_a_deleted_class(project, at_head):
    def use(run):
        test = "src/test/java/shop/RatesTest.java"
        assert run(test, {}) == {"inlined": "passed", "loaded": "passed"}
        assert project.program == "mvn" or ":compileTestJava FROM-CACHE" in run.output
        edits = {RATES: JAVA[RATES].replace("50", "51"), "src/main/java/shop/Plugin.java": None}
        assert run(test, edits) == {"inlined": "failed", "loaded": "failed"}

    more = with_java_rates(project)
    at_head(project.version() | more, project.version("50 * count") | more, use)


@only("maven")
def test_a_class_that_the_build_leaves_out_is_not_run_by_name(project, at_head):
    def use(run):
        assert run("src/test/java/shop/RatesTest.java", {}) == {"one": "passed", "bulk": "passed"}

    excludes = "<configuration><excludes><exclude>**/RatesTest.java</exclude></excludes></configuration>"
    plugin = f"<plugin><artifactId>maven-surefire-plugin</artifactId>{excludes}</plugin>"
    pom = POM.replace("</project>", f"<build><plugins>{plugin}</plugins></build></project>")
    more = with_java_rates(project) | {"pom.xml": pom}
    at_head(project.version() | more, project.version("50 * count") | more, use)


@only("cargo")
def test_one_module_or_target_runs_and_sees_a_changed_constant(project, at_head):
    def use(run):
        assert run("tests/till.rs", {}) == {"opens": "passed"}
        assert "Compiling" not in run.output
        names = ("inlined", "started", "doctest")
        assert run("src/rates.rs", {}) == dict.fromkeys(names, "passed")
        edits = {"src/rates.rs": RUST["src/rates.rs"].replace("u32 = 50", "u32 = 51")}
        assert run("src/rates.rs", edits) == dict.fromkeys(names, "failed")

    at_head(project.version() | RUST, project.version("50 * count") | RUST, use)
