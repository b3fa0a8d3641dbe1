def test_map(project):
    project.write({"go.mod": "module shop\n", "main.go": "package main\nfunc main() {}\n"})

    text, data = project.darner("map").stdout, project.darner("map", "--json").json

    assert "main.go\n  2-2 func main()" in text
    assert data["map"] == text.strip()
    assert (data["test_commands"], data["entry_points"]) == (["go test ./..."], ["main.go"])


def test_an_empty_folder_says_so(project):
    ran = project.darner("map")

    assert ran.returncode == 0
    assert "holds no code" in ran.stdout
