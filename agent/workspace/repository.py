"""The user's repository, through a git directory of Darner's own that borrows its objects."""

import base64
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from agent.errors import BadInput, DarnerError, ServiceFailed
from agent.retry import retry
from agent.workspace import lfs
from agent.workspace.checkout import Checkout, object_stores, read_checkout
from agent.workspace.scratch import scratch_folder
from agent.workspace.trees import GitEntry, TemporaryIndex, Trees, make_git_dir
from gates.git import GitFailed, split_names

CONFIG = """\
bare = true
hooksPath = /dev/null
attributesFile = /dev/null
excludesFile = /dev/null
quotePath = false
safecrlf = false
[gc]
auto = 0
[maintenance]
auto = false
[checkout]
workers = 0
[http]
lowSpeedLimit = 1
lowSpeedTime = 60
"""
# How the user's files on disk differ from their blobs. These settings name no program.
DISK_SETTINGS = ("core.autocrlf", "core.eol", "core.filemode", "core.symlinks", "core.ignorecase")
DEEPENING_STEPS = (50, 1000, None)
FETCH_PAUSES: tuple[float, ...] = (1, 2, 4)
# The remote was there, and then failed. One that cannot be found at all is not waited for.
_TRANSIENT = r"(?i)(error:|HTTP) (429|5\d\d)|early EOF|empty reply|connection reset|too slow|unexpected disconnect"


class Repository(Trees):
    """Safe to use from several threads."""

    def __init__(self, user: Checkout, scratch: Path, remote_url: str | None, token: str | None) -> None:
        self.checkout = user.root
        self.user = user
        self.scratch = scratch
        self.remote_url = remote_url or _absolute(user.config.get("remote.origin.url"), user.root)
        self._fetching = threading.RLock()
        self._fetch_error = ""
        self._complete: set[str] = set()
        super().__init__(scratch / "git", _remote_config(self.remote_url, token, user))
        stores = [str(user.common_dir / "objects")] if user.common_dir else []
        make_git_dir(self.git_dir, head=user.head, refs=user.refs, stores=stores, config=CONFIG)
        (self.git_dir / "info/exclude").write_bytes(user.excludes)
        if user.common_dir and (user.common_dir / "shallow").exists():
            shutil.copyfile(user.common_dir / "shallow", self.git_dir / "shallow")

    def branch(self) -> str | None:
        """The branch that is checked out."""
        return self.user.head.removeprefix("ref: refs/heads/") if self.user.head.startswith("ref: ") else None

    def default_branch(self) -> str | None:
        """What the remote's HEAD was when it was cloned; failing that, `main` or `master` if there is one."""
        known = {name.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/") for name in self.user.refs}
        return self.user.default_branch or next((name for name in ("main", "master") if name in known), None)

    def object_stores(self) -> list[Path]:
        return object_stores(self.git_dir / "objects")

    def resolve(self, ref: str) -> str:
        """The full id of a commit. What the checkout lacks is fetched."""

        def find() -> str | None:
            return self.lookup(f"{ref}^{{commit}}") or self.lookup(f"refs/remotes/origin/{ref}^{{commit}}")

        if commit := find():
            return commit
        if ref == "HEAD":
            raise BadInput(f"The repository at {self.checkout} has no commit yet. Commit the project first.")
        name = re.split(r"[~^]", ref)[0]
        with self._fetching:
            self._fetch_error = ""
            known = self.lookup(f"{name}^{{commit}}") or self._fetch_named(name)
            commit = self._deepening(find) if known or re.fullmatch(r"[0-9a-f]{7,39}", name) else None
            if commit is None:
                raise self._not_found(f"{ref} is not a commit, branch or tag of this repository.")
        return commit

    def merge_base(self, a: str, b: str) -> str:
        commits = self.resolve(a), self.resolve(b)

        def find() -> str | None:
            with suppress(GitFailed):
                return self.git("merge-base", *commits).decode().strip()
            return None

        if base := self._deepening(find):
            self._try_fetching_files(base)  # It is about to be compared.
            return base
        raise self._not_found(f"{a} and {b} have no commit in common.")

    def entries(self, tree: str) -> Mapping[str, GitEntry]:
        """Every file, link and submodule. Whoever lists the files goes on to read them, so missing ones are fetched."""
        self._try_fetching_files(tree)
        return super().entries(tree)

    def fetch_files(self, tree: str) -> None:
        """Fetch the files of a tree that a partial or sparse clone lacks, in one request. git would make one each."""
        if "remote.origin.promisor" not in self._config:
            return
        with self._fetching:
            if tree in self._complete:
                return
            listing = self.git("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", tree, "--")
            missing = b"".join(line[1:] + b"\n" for line in listing.splitlines() if line.startswith(b"?"))
            options = ("--no-filter", "--negotiation-tip=refs/none/*", "--stdin")
            if missing and not self._fetch(*options, "origin", stdin=missing):
                raise self._not_found("The checkout is a partial or sparse clone, and lacks files that Darner needs.")
            self._complete.add(tree)

    def shallow_commits(self) -> list[str]:
        """The commits at which the history that is here ends."""
        with suppress(FileNotFoundError):
            return (self.git_dir / "shallow").read_text().split()
        return []

    def deepen(self, commits: int | None = None) -> bool:
        """Fetch so many more commits of a shallow history, or all. False if there are none to be had."""
        with self._fetching:
            ends = self.shallow_commits()
            return bool(ends) and self._fetch(f"--deepen={commits}" if commits else "--unshallow", "origin", *ends)

    def uncommitted(self) -> list[str]:
        """The paths that differ between HEAD and the disk, new files included."""
        head = self.lookup("HEAD") or self.empty_tree()
        return split_names(self.git("diff-tree", "-r", "-z", "--name-only", head, self.working_tree()))

    def working_tree(self) -> str:
        """The checkout as it is on disk, without ignored files."""
        with self._disk() as index:
            paths = split_names(index.git("ls-files", "-z", "--modified", "--others", "--exclude-standard"))
            # A name that ends in a slash is another repository.
            files = [path for path in dict.fromkeys(paths) if not path.endswith("/")]
            index.add(path for path in files if not self.is_smudged("HEAD", path, self.checkout))
            return index.write()

    def ignored(self) -> list[str]:
        """The ignored files of the checkout. A folder that is ignored whole is one entry."""
        return self._others("--ignored")

    def untracked(self) -> list[str]:
        """What the checkout neither tracks nor ignores. A folder with no tracked file is one entry."""
        return self._others("--no-empty-directory")

    def _others(self, option: str) -> list[str]:
        with self._disk() as index:
            listing = index.git("ls-files", "-z", "--others", "--exclude-standard", "--directory", option)
        return [path.removesuffix("/") for path in split_names(listing)]

    @contextmanager
    def _disk(self) -> Iterator[TemporaryIndex]:
        """The checkout, with a copy of its index: that knows which files have not changed."""
        settings = {key: self.user.config[key] or "true" for key in DISK_SETTINGS if key in self.user.config}
        with self.index(None, self.checkout, settings) as index:
            if self.user.git_dir and (self.user.git_dir / "index").exists():
                shutil.copy2(self.user.git_dir / "index", index.path)
                for shared in self.user.git_dir.glob("sharedindex.*"):
                    shutil.copy2(shared, self.git_dir)
            elif self.lookup("HEAD"):
                index.git("read-tree", "HEAD")
            yield index

    def lfs_store(self) -> Path | None:
        store = self.user.common_dir and self.user.common_dir / "lfs/objects"
        return store if store and store.is_dir() else None

    def is_smudged(self, tree: str, path: str, folder: Path) -> bool:
        """Whether the file in `folder` is just what the tree's LFS pointer stands for."""
        return bool(self.lfs_store()) and lfs.points_to(self.read(tree, path) or b"", folder / path)

    def _try_fetching_files(self, tree: str) -> None:
        with suppress(DarnerError):
            self.fetch_files(tree)

    def _deepening(self, find: Callable[[], str | None]) -> str | None:
        for step in DEEPENING_STEPS:
            if (found := find()) or not self.deepen(step):
                return found
        return find()

    def _fetch_named(self, name: str) -> bool:
        if not re.fullmatch(r"\w[^\s:*?\[\\]*", name):
            return False
        branch = name.removeprefix("refs/remotes/").removeprefix("origin/")
        if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
            refspec = f"{name}:refs/fetched/{name}"
        else:
            refspec = f"+{name}:{name}" if branch.startswith("refs/") else f"+{branch}:refs/remotes/origin/{branch}"
        return self._fetch(*(["--depth=1"] if self.shallow_commits() else []), "origin", refspec)

    def _fetch(self, *args: str, stdin: bytes | None = None) -> bool:
        if self.remote_url is None:
            return False
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        try:
            retry(lambda: self.git("fetch", *options, *args, stdin=stdin), (GitFailed,), FETCH_PAUSES, _pause_after)
        except GitFailed as error:
            self._fetch_error = re.sub(r"://[^/ ]*@", "://", str(error))
            return False
        return True

    def _not_found(self, message: str) -> DarnerError:
        if re.search(_TRANSIENT, self._fetch_error):
            return ServiceFailed(f"Could not fetch what the checkout lacks, retries included: {self._fetch_error}")
        return BadInput(f"{message} Fetching did not help: {self._fetch_error}" if self._fetch_error else message)


def open_repository(
    checkout: Path, *, remote_url: str | None = None, token: str | None = None
) -> AbstractContextManager[Repository]:
    """The repository that holds the folder `checkout`."""
    return _open(read_checkout(checkout), remote_url, token)


def open_folder(folder: Path) -> AbstractContextManager[Repository]:
    """A folder without git, as a repository with no commit in which every file is ignored."""
    if any(wide.is_relative_to(folder) for wide in (Path.home(), Path(tempfile.gettempdir()))):
        raise BadInput(f"{folder} holds much more than a project. Run Darner in the project's own folder.")
    return _open(Checkout(folder.resolve(), excludes=b"*\n"), None, None)


@contextmanager
def _open(user: Checkout, remote_url: str | None, token: str | None) -> Iterator[Repository]:
    with scratch_folder("darner") as scratch:
        yield Repository(user, scratch, remote_url, token)


def _pause_after(error: GitFailed, pause: float | None) -> float:
    if pause is None or not re.search(_TRANSIENT, str(error)):
        raise error
    return pause


def _absolute(url: str | None, root: Path) -> str | None:
    return str(root / url) if url and ":" not in url else url


def _remote_config(url: str | None, token: str | None, user: Checkout) -> dict[str, str]:
    if url is None:
        return {}
    config = {"remote.origin.url": url}
    if partial_filter := user.config.get("remote.origin.partialclonefilter"):
        config |= {"remote.origin.promisor": "true", "remote.origin.partialclonefilter": partial_filter}
    if token and url.startswith(("https://", "http://")):
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        config[f"http.{url}.extraheader"] = f"Authorization: Basic {login}"
    else:  # Where actions/checkout leaves its token.
        config |= {key: value for key, value in user.config.items() if re.fullmatch(r"http\..+\.extraheader", key)}
    return config
