"""A user's repository on disk, and Darner run in it as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

DARNER = str(Path(sys.executable).with_name("darner"))


class Ran(subprocess.CompletedProcess):
    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def darner(self, *arguments, stdin=None, env=None):
        done = subprocess.run(
            [DARNER, *map(str, arguments)],
            cwd=self.root,
            input=stdin or "",
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        return Ran(done.args, done.returncode, done.stdout, done.stderr)
