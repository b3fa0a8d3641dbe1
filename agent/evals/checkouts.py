"""Where a task is worked on: a repository, the commit to start from, and the environment of its tests."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agent.errors import BadInput
from agent.evals.task import EvalTask
from agent.safety.redaction import Redactor
from agent.workspace.repository import Repository, open_repository
from agent.workspace.scratch import remove, scratch_folder
from agent.workspace.trees import Trees, make_git_dir

_PREPARE_SECONDS = 3600
_UNFINISHED = ".preparing"


class CannotSetUp(BadInput):
    """One task cannot be run here. Others may."""


@dataclass(frozen=True)
class Place:
    repo: Repository
    start: str
    environ: Mapping[str, str]


@dataclass(frozen=True)
class Checkouts:
    """A task's own checkout is `folder/<id>/repo`, and `folder/<id>/venv` is put on PATH if it exists."""

    folder: Path | None = None
    # A shell line that makes one, with `{id}`, `{dir}`, `{repo}` and `{commit}` filled in.
    prepare: str | None = None

    @contextmanager
    def open(self, task: EvalTask, environ: Mapping[str, str]) -> Iterator[Place]:
        if task.files:
            with _project_of(task.files) as repo:
                yield Place(repo, repo.resolve("HEAD"), environ)
            return
        checkout = Path.cwd()
        if self.folder:
            home = self._ready(self.folder.absolute() / task.slug, task, environ).resolve()
            checkout, venv = home / "repo", home / "venv"
            if venv.is_dir():
                environ = {**environ, "VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{environ.get('PATH', '')}"}
        elif task.base is None:
            raise CannotSetUp("It names no commit, so it needs a checkout of its own. See --checkouts and --prepare.")
        with open_repository(checkout) as repo:
            yield Place(repo, _start(repo, task), environ)

    def _ready(self, home: Path, task: EvalTask, environ: Mapping[str, str]) -> Path:
        unfinished = home.with_name(home.name + _UNFINISHED)
        if self.prepare and (unfinished.exists() or not home.exists()):
            if home.exists():
                remove(home)
            home.parent.mkdir(parents=True, exist_ok=True)
            unfinished.touch()
            _prepare(self.prepare, home, task, environ)
            unfinished.unlink()
        if not (home / "repo/.git").exists():
            raise CannotSetUp(f"There is no git repository at {home / 'repo'}. Make one, or see --prepare.")
        return home


def require_hidden(repo: Repository, paths: Mapping[str, Path]) -> None:
    """Refuse paths that the agent could read in the sandbox.

    The sandbox shows every ignored file of the checkout, since that is where dependencies are.
    """
    ignored = [repo.checkout / path for path in repo.ignored()]
    for what, path in paths.items():
        if any(path.resolve().is_relative_to(each) for each in ignored):
            raise BadInput(
                f"{what} {path} is ignored by git, so the agent could read it in the sandbox. "
                "Keep it outside the checkout, or stop ignoring it."
            )


@contextmanager
def _project_of(files: Mapping[str, str]) -> Iterator[Repository]:
    with scratch_folder("exercise") as folder:
        git_dir = folder / "project/.git"
        make_git_dir(git_dir, head="ref: refs/heads/main", refs={}, stores=[], config="")
        trees = Trees(git_dir, {})
        tree = trees.with_files(trees.empty_tree(), {path: text.encode() for path, text in files.items()})
        trees.git("update-ref", "HEAD", trees.commit(tree, None, "Start"))
        with open_repository(git_dir.parent) as repo:
            yield repo


def _start(repo: Repository, task: EvalTask) -> str:
    try:
        return repo.resolve(task.base or "HEAD")
    except BadInput as error:
        owner = f"a checkout of {task.repository}" if task.repository else "the repository that the suite is from"
        raise CannotSetUp(f"{error} Run this in {owner}, or see --checkouts.") from error


def _prepare(line: str, home: Path, task: EvalTask, environ: Mapping[str, str]) -> None:
    """Run the `--prepare` command for a task.

    Like a workflow's install step, it runs outside the sandbox. It gets no variable that holds a secret.
    """
    values = {"id": task.id, "dir": str(home), "repo": task.repository or "", "commit": task.base or ""}
    line = re.sub(r"\{(id|dir|repo|commit)\}", lambda found: shlex.quote(values[found[1]]), line)
    redactor = Redactor.from_environ(environ)
    env = {name: value for name, value in environ.items() if not redactor.finds(os.fsencode(value))}
    try:
        done = subprocess.run(
            line, shell=True, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PREPARE_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise CannotSetUp(f"--prepare took more than {_PREPARE_SECONDS // 60} minutes.") from error
    if done.returncode:
        said = redactor.text((done.stderr or done.stdout).decode(errors="replace")).strip()[-1000:]
        raise CannotSetUp(f"--prepare exited with code {done.returncode}. {said}")
