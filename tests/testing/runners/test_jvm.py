import subprocess
from pathlib import Path

import pytest

from tests.support.suites import open_bench, outcomes
from tests.support.toolchains import require

pytestmark = pytest.mark.slow

TEST = "src/test/java/shop/CalcTest.java"
SOURCES = {
    ".gitignore": "target/\nbuild/\n.gradle/\n",
    "src/main/java/shop/Calc.java": "package shop;\nclass Calc { static int half(int n) { return n / 2; } }\n",
    TEST: """\
        package shop;
        import org.junit.*;
        public class CalcTest {
            @Test public void even() { Assert.assertEquals(2, Calc.half(4)); }
            @Test public void rounds() { Assert.assertEquals(2, Calc.half(3)); }
            @Test @Ignore public void later() {}
        }
        """,
}
JUNIT_5 = SOURCES[TEST].replace("junit.*", "junit.jupiter.api.*").replace("Assert.", "Assertions.")
PLUGINS = {"resources": "3.3.1", "compiler": "3.13.0", "surefire": "3.2.5"}
PLUGIN = "<plugin><artifactId>maven-{}-plugin</artifactId><version>{}</version></plugin>"
POM = f"""\
    <project>
      <modelVersion>4.0.0</modelVersion>
      <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
      <dependencies><dependency>
        <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.11.4</version>
      </dependency></dependencies>
      <build><plugins>{"".join(PLUGIN.format(*plugin) for plugin in PLUGINS.items())}</plugins></build>
    </project>
    """
GRADLE = """\
    plugins { id "java" }
    repositories { mavenLocal() }
    dependencies { testImplementation "junit:junit:4.13.2" }
    """


def check_runs(bench):
    run = bench.run()
    statuses = {"even": "passed", "rounds": "failed", "later": "skipped"}
    assert outcomes(run) == {f"shop.CalcTest::{name}": status for name, status in statuses.items()}
    (rounds,) = run.report.failures
    assert (rounds.file, rounds.line, "<2> but was" in rounds.message) == (TEST, 5, True)
    assert outcomes(bench.run(rounds)) == {rounds.id: "failed"}
    bench.copy.files.write(TEST, bench.copy.files.read(TEST).replace(b"half(3)", b"third(3)"))
    assert outcomes(bench.run(TEST)) == {TEST: "unloadable"}


def test_maven_is_found_reports_selects_and_explains_a_compile_error(project):
    require("mvn")
    project.write(SOURCES | {"pom.xml": POM, TEST: JUNIT_5.replace("@Ignore", "@Disabled")})
    # Maven downloads on first use, so a job's set-up has to run it once.
    command = "mvn --offline -q -B test -Dtest=CalcTest#even"
    either = f"{command} || {command.replace('--offline', '')}"
    done = subprocess.run(either, shell=True, cwd=project.root, capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"Maven could not download JUnit: {done.stdout[:600]}")
    with open_bench(project, {}) as bench:
        check_runs(bench)


def test_gradle_does_the_same(project):
    require("gradle")
    if not (Path.home() / ".m2/repository/junit/junit/4.13.2").exists():
        pytest.skip("JUnit 4.13.2 is not in the local Maven repository")
    with open_bench(project, SOURCES | {"build.gradle": GRADLE}) as bench:
        check_runs(bench)
