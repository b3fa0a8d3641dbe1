from agent.index.history import listed_files, recent_changes


def test_files_are_tracked_or_new_but_not_ignored(project):
    project.commit({"kept.log": ""})
    project.write({".gitignore": "*.log\n", "new é.py": "", "junk.log": ""})

    assert sorted(listed_files(project.root)) == [".gitignore", "kept.log", "new é.py"]


def test_changes_are_counted_from_the_folder_and_without_the_first_commit(project):
    project.commit({"app/a.py": "0", "app/b.py": "0"})
    project.commit({"app/a.py": "1", "other.py": "1"})
    project.commit({"app/a.py": "2"})

    assert recent_changes(project.root / "app") == {"a.py": 2}


def test_outside_git_there_is_nothing(tmp_path):
    assert (listed_files(tmp_path), recent_changes(tmp_path)) == (None, {})


def test_programs_named_by_the_repository_are_not_run(project, tmp_path):
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    project.commit({".gitattributes": "* filter=x diff=x\n", "a.py": "0"})
    project.commit({"a.py": "1"})
    signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n"
    (tmp_path / "signed").write_text(project.git("cat-file", "commit", "HEAD").replace("\n\n", signature, 1))
    project.git("update-ref", "HEAD", project.git("hash-object", "-t", "commit", "-w", str(tmp_path / "signed")))
    project.write({"a.py": "2"})
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "filter.x.clean", "gpg.program"):
        project.git("config", key, str(program))
    project.git("config", "log.showSignature", "true")

    assert "a.py" in listed_files(project.root)
    assert recent_changes(project.root) == {"a.py": 1}
    assert not (tmp_path / "ran").exists()
    project.git("log")
    assert (tmp_path / "ran").exists(), "plain git would have run it"
