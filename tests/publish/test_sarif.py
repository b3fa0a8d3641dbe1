from agent.publish.sarif import to_sarif
from gates.finding import Finding


def test_each_finding_has_a_level_a_rule_and_a_place():
    findings = [
        Finding("semgrep", "weak-hash", "src/a b.py", 3, "See [this](https://x.test)."),
        Finding("license", "unknown", "go.mod", None, "Unknown.", blocking=False),
        Finding("scope", "binary", "a.bin", None, "Binary.", blocking=False, waiver="ada: needed"),
        Finding("tamper", "crashed", "", None, "Crashed."),
    ]

    [run] = to_sarif(findings)["runs"]

    results = run["results"]
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert [result["level"] for result in results] == ["error", "warning", "note", "error"]
    assert {result["ruleId"] for result in results} == {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert [(place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in places] == [
        ("src/a%20b.py", 3),
        ("go.mod", 1),
        ("a.bin", 1),
        (".github/darner.yml", 1),
    ]
    assert results[0]["message"]["text"] == r"See \[this\](https://x.test)."
    assert results[2]["suppressions"][0]["justification"] == "ada: needed"
    assert results[0]["suppressions"] == []


def test_a_rule_has_what_code_scanning_requires_and_braces_are_no_placeholder():
    [run] = to_sarif([Finding("semgrep", "format", "a.py", 1, "Avoid f'{0}'.")])["runs"]
    [rule] = run["tool"]["driver"]["rules"]
    assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
    assert run["results"][0]["message"]["text"] == "Avoid f'{{0}}'."
