"""The state of the fake, and what people do to it through the web site. Objects are kept as the API shows them."""

import itertools
import os
import secrets
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tests.support.github.routing import Refusal

ACTIONS_BOT = "github-actions[bot]"
WRITE_ALL = {"contents": "write", "issues": "write", "pull-requests": "write", "checks": "write", "actions": "write"}
READ_ONLY = dict.fromkeys(WRITE_ALL, "read")


@dataclass(frozen=True)
class Token:
    login: str
    permissions: dict

    def grants(self, need):
        scope, level = need.split(": ")
        return self.permissions.get(scope) in (level, "write")


class Hub:
    repository = "acme/shop"
    repository_id = 4242

    def __init__(self, git_dir, server_url, api_url):
        self.git_dir = git_dir
        self.server_url = server_url
        self.api_url = api_url
        self.web = f"{server_url}/{self.repository}"
        self.api = f"{api_url}/repos/{self.repository}"
        self.default_branch = "main"
        self.actions_may_open_pulls = True
        self.has_drafts = True
        # None stands for a repository whose dependency graph is off.
        self.dependency_changes = None
        self.roles = {"maintainer": "maintain", "triager": "triage"}
        self.tokens = {}
        # Pull requests are in `issues` too, and share their numbers.
        self.issues, self.pulls, self.comments, self.label_events, self.checks = {}, {}, [], [], []
        # By the pull request's number.
        self.reviews, self.review_comments, self.reviewers = (defaultdict(list) for _ in range(3))
        self.resolved_threads = set()
        # Who changed a body, and when, by its node id.
        self.edits = defaultdict(list)
        self.teams = set()
        # What was attached to issues, and each request for it.
        self.uploads, self.upload_requests = {}, []
        # Each workflow that was dispatched, with its branch.
        self.dispatches = []
        # The commits that GitHub would have signed.
        self.signed = set()
        # It goes on by a second with each thing that happens, so that order never hangs on timing.
        self.clock = datetime.now(UTC) - timedelta(hours=1)
        self._ids = itertools.count(1000)
        self._users = {}
        git_dir.mkdir(parents=True)
        self.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
        with (git_dir / "config").open("a") as config:
            config.write("[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n")

    def git(self, *arguments, stdin=b"", env=None):
        done = subprocess.run(
            ["git", "--git-dir", self.git_dir, *arguments],
            input=stdin,
            capture_output=True,
            env=os.environ | (env or {}),
        )
        if done.returncode:
            raise Refusal(422, done.stderr.decode(errors="replace"))
        return done.stdout.decode(errors="replace").strip()

    def resolve(self, name):
        try:
            return self.git("rev-parse", "--verify", "--quiet", "--end-of-options", name)
        except Refusal:
            return None

    def branches(self):
        lines = self.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads").splitlines()
        return dict(line.split() for line in lines)

    def token(self, permissions=WRITE_ALL, login=ACTIONS_BOT):
        value = "ghs" + "_" + secrets.token_hex(18)
        self.tokens[value] = Token(login, permissions)
        return value

    def next_id(self):
        return next(self._ids)

    def now(self):
        self.clock += timedelta(seconds=1)
        return f"{self.clock:%Y-%m-%dT%H:%M:%SZ}"

    def user(self, login):
        kind = "Bot" if login.endswith("[bot]") else "User"
        return self._users.setdefault(login, {"login": login, "id": self.next_id(), "type": kind})

    def repository_object(self):
        owner, name = self.repository.split("/")
        return {
            "id": self.repository_id,
            "name": name,
            "full_name": self.repository,
            "owner": self.user(owner),
            "url": self.api,
            "html_url": self.web,
            "default_branch": self.default_branch,
        }

    def open_issue(self, title, body=None, *, author="reporter", page="issues"):
        number, now = len(self.issues) + 1, self.now()
        self.issues[number] = {
            "id": self.next_id(),
            "node_id": f"I_{number}",
            "number": number,
            "title": title,
            "body": body,
            "state": "open",
            "user": self.user(author),
            "labels": [],
            "url": f"{self.api}/issues/{number}",
            "html_url": f"{self.web}/{page}/{number}",
            "created_at": now,
            "updated_at": now,
        }
        return number

    def open_pull(
        self, branch, target="main", title="A change", body=None, *, author="reporter", draft=False, fork=False
    ):
        number = self.open_issue(title, body, author=author, page="pull")
        repository = self.repository_object()
        source = repository | {"id": self.repository_id + 1} if fork else repository
        owner = {"user": self.user(author)} if fork else {}
        self.pulls[number] = self.issues[number] | {
            "url": f"{self.api}/pulls/{number}",
            "draft": draft,
            "merged_at": None,
            "closed_at": None,
            "head": {"ref": branch, "sha": self.branches()[branch], "repo": source} | owner,
            "base": {"ref": target, "sha": self.branches()[target], "repo": repository},
        }
        self.git("update-ref", f"refs/pull/{number}/head", self.pulls[number]["head"]["sha"])
        return number

    def close(self, number):
        for kept in (self.issues, self.pulls):
            if number in kept:
                kept[number].update(state="closed", closed_at=self.now())

    def pull(self, number):
        """An open pull request follows its branch."""
        pull = self.pulls[number]
        if pull["state"] == "open" and pull["head"]["repo"]["id"] == self.repository_id:
            pull["head"]["sha"] = self.branches().get(pull["head"]["ref"], pull["head"]["sha"])
        return pull

    def merge(self, number):
        """As a fast-forward, so the branch must be up to date."""
        pull = self.pull(number)
        self.git("merge-base", "--is-ancestor", pull["base"]["ref"], pull["head"]["sha"])
        self.git("update-ref", f"refs/heads/{pull['base']['ref']}", pull["head"]["sha"])
        self.close(number)
        pull.update(merged_at=pull["closed_at"], merge_commit_sha=pull["head"]["sha"])

    def review(self, number, state, body="", comments=(), *, by="maintainer"):
        """Each of the `comments` is a path, a line and a text, and starts a thread."""
        identifier = self.next_id()
        page = f"{self.issues[number]['html_url']}#pullrequestreview-{identifier}"
        for path, line, text in comments:
            self._on_the_diff(number, text, by, path=path, line=line, pull_request_review_id=identifier)
        review = {"id": identifier, "user": self.user(by), "body": body, "state": state, "html_url": page}
        self.reviews[number].append(review | {"submitted_at": self.now()})
        return self.reviews[number][-1]

    def reply(self, number, thread, body, *, by="maintainer"):
        first = next(each for each in self.review_comments[number] if each["id"] == thread)
        review = self.review(number, "COMMENTED", by=by)
        place = {"path": first["path"], "line": first["line"], "pull_request_review_id": review["id"]}
        return self._on_the_diff(number, body, by, in_reply_to_id=thread, **place)

    def _on_the_diff(self, number, body, author, **place):
        identifier, now = self.next_id(), self.now()
        comment = {
            "id": identifier,
            "node_id": f"PRRC_{identifier}",
            "body": body,
            "user": self.user(author),
            "html_url": f"{self.issues[number]['html_url']}#discussion_r{identifier}",
            "diff_hunk": "@@ -1 +1 @@",
            "created_at": now,
            "updated_at": now,
        }
        self.review_comments[number].append(comment | place)
        return self.review_comments[number][-1]

    def label(self, number, name, *, by="maintainer"):
        issue = self.issues[number]
        issue["updated_at"] = self.now()
        label = {"name": name, "color": "ededed"}
        if label not in issue["labels"]:
            issue["labels"].append(label)
        event = {"event": "labeled", "label": label, "actor": self.user(by), "created_at": issue["updated_at"]}
        self.label_events.append((number, {"id": self.next_id(), **event}))
        return label

    def rename(self, number, title, *, by="maintainer"):
        event = {"event": "renamed", "rename": {"from": self.issues[number]["title"], "to": title}}
        for kept in (self.issues, self.pulls):
            if number in kept:
                kept[number].update(title=title, updated_at=self.now())
        happened = {"id": self.next_id(), "actor": self.user(by), "created_at": self.now()}
        self.label_events.append((number, event | happened))

    def comment(self, number, body, *, author="reporter"):
        identifier, now = self.next_id(), self.now()
        self.comments.append(
            {
                "id": identifier,
                "node_id": f"IC_{identifier}",
                "body": body,
                "user": self.user(author),
                "url": f"{self.api}/issues/comments/{identifier}",
                "html_url": f"{self.issues[number]['html_url']}#issuecomment-{identifier}",
                "issue_url": self.issues[number]["url"],
                "created_at": now,
                "updated_at": now,
            }
        )
        self.issues[number]["updated_at"] = now
        return self.comments[-1]

    def edit_comment(self, comment, body, *, by=None):
        """It serves for the body of an issue or a pull request too. By default its author edits it."""
        comment.update(body=body, updated_at=self.now())
        self.edits[comment["node_id"]].append((self.user(by) if by else comment["user"], comment["updated_at"]))

    def comments_on(self, number):
        return [comment for comment in self.comments if comment["issue_url"] == self.issues[number]["url"]]

    def commit_to(self, branch, files, message="Change", *, by="maintainer"):
        """A person's commit on top of a branch. `files` has the new text of each."""
        index = {"GIT_INDEX_FILE": f"{self.git_dir}/index-{self.next_id()}"}
        self.git("read-tree", branch, env=index)
        for path, text in files.items():
            blob = self.git("hash-object", "-w", "--stdin", stdin=text.encode())
            self.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", env=index)
        identity = ["-c", f"user.name={by}", "-c", "user.email=test@example.invalid"]
        tree = self.git("write-tree", env=index)
        commit = self.git(*identity, "commit-tree", "--no-gpg-sign", tree, "-p", branch, "-m", message)
        self.git("update-ref", f"refs/heads/{branch}", commit)
        return commit
