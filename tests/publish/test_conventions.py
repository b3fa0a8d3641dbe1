import pytest

from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.hosts.github.client import connect_github
from agent.publish.conventions.ci import assess_workflow
from agent.publish.conventions.layout import lay_out, with_parts
from agent.publish.conventions.owners import owners_of
from agent.publish.conventions.subjects import ChangeSummary, subject
from agent.publish.publisher import publish
from tests.support.github.hub import WRITE_ALL
from tests.support.github.results import FIX, save_proven, task_at

CODEOWNERS = r"""
# A comment
*                @everyone
*.js             @js ada@example.invalid  # @nobody
docs/*           @docs
/apps/           @apps @Acme/web
/apps/generated
**/logs          @logs
/my\ notes/      @notes
/pages/[id].tsx  @pages
!*.js            @negated
"""
PARTS = {name: f"<{name}>" for name in ("notices", "link", "description", "proof", "risks", "footer")}
TEMPLATE = """<!--
# Testing tips, in a comment
-->
## What does this change?
## Type of change
- [ ] Bug fix

**How was it tested?**

```
# Risks, in code
```
Related issues
---"""
BY_HAND = "on: [pull_request, workflow_dispatch]\n"


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("shop.py", ["everyone"]),
        ("web/app.js", ["js"]),
        ("docs/a.md", ["docs"]),
        ("docs/deep/a.md", ["everyone"]),
        ("apps/deep/a.js", ["apps", "Acme/web"]),
        ("apps/generated/a.js", []),
        ("lib/apps/a.py", ["everyone"]),
        ("a/logs/b.txt", ["logs"]),
        ("my notes/a", ["notes"]),
        ("pages/[id].tsx", ["pages"]),
        ("pages/i.tsx", ["everyone"]),
    ],
)
def test_the_last_matching_line_names_the_owners(path, owners):
    assert owners_of(CODEOWNERS, [path]) == owners


@pytest.mark.parametrize(
    ("history", "ticket", "expected"),
    [
        ([], None, "Count the first price"),
        (["Add a cart", "Fix the till", "fix: a typo"], "SHOP-7", "Count the first price (SHOP-7)"),
        (["add a cart", "fix the till", "drop a typo"], None, "count the first price"),
        (["feat(cart): add", "fix(web)!: fix", "chore: bump", "Oops"], None, "fix(cart): count the first price"),
        (["feat: Add", "fix(web): Fix", "chore: Bump"], None, "fix: Count the first price"),
        (["web: add", "shop/cart: fix", "docs: tell"], None, "shop/cart: count the first price"),
        (["[web] Add", "[shop] Fix", "[docs] Tell"], None, "[shop] Count the first price"),
        (["web: add", "api: fix", "docs: tell"], None, "Count the first price"),
        (["[SHOP-1] Add", "[SHOP-2] Fix", "[WEB-3] Tell"], "SHOP-7", "[SHOP-7] Count the first price"),
        (["SHOP-1: Add", "SHOP-2: Fix", "WEB-3: Tell"], None, "Count the first price"),
    ],
)
def test_a_subject_follows_the_history(history, ticket, expected):
    assert subject(ChangeSummary("Count the first price", ProofKind.BUG, ["shop/cart.py"], ticket), history) == expected


@pytest.mark.parametrize(("title", "expected"), [("HTTP retries", "feat: HTTP retries"), ("fix: it", "fix: it")])
def test_a_conventional_subject_keeps_names_and_is_not_doubled(title, expected):
    assert subject(ChangeSummary(title, ProofKind.FEATURE, []), [], conventional=True) == expected


def test_parts_go_under_the_headings_that_ask_for_them():
    body = lay_out(PARTS, TEMPLATE)
    order = [
        "<notices>",
        "What does",
        "<description>",
        "- [ ] Bug",
        "in code",
        "<proof>",
        "Related",
        "<link>",
        "<risks>",
    ]
    assert sorted(order, key=body.index) == order
    assert [line for line in lay_out(PARTS, "").splitlines() if line in PARTS.values()] == list(PARTS.values())


def test_renewing_parts_keeps_what_people_wrote():
    edited = lay_out(PARTS, TEMPLATE).replace("[ ]", "[x]").replace("\n", "\r\n") + "A remark."
    renewed = with_parts(edited, {"proof": r"New \1", "notices": "", "other": "Back"})
    assert all(words in renewed for words in ("[x]", "A remark.", r"New \1", "<description>", "Back"))
    assert not any(words in renewed for words in ("<proof>", "<notices>"))


@pytest.mark.parametrize(
    ("text", "checks", "safe"),
    [
        (BY_HAND + "env: {T: '${{ secrets.GITHUB_TOKEN }}'}", True, True),
        ("on:\n  pull_request:\n  workflow_dispatch: {inputs: {a: {required: true, default: x}}}", True, True),
        ("on:\n  pull_request:\n  workflow_dispatch: {inputs: {a: {required: true}}}", True, False),
        ("on: pull_request", True, False),
        (BY_HAND + "env: {T: '${{ secrets.DEPLOY }}'}", True, False),
        (BY_HAND + "jobs: {a: {secrets: inherit}}", True, False),
        (BY_HAND + "jobs: {a: {environment: live}}", True, False),
        (BY_HAND + "permissions: {id-token: write}", True, False),
        (BY_HAND + "jobs: {a: {if: github.event_name != 'pull_request'}}", True, False),
        ("on: [", False, False),
        ("- a list", False, False),
    ],
)
def test_only_a_workflow_that_merely_tests_is_started_unasked(text, checks, safe):
    workflow = assess_workflow("ci.yml", text.encode())
    assert (workflow.checks_pull_requests, workflow.safe_to_start) == (checks, safe)


@pytest.fixture
def propose(server, hub, repo, folder):
    hub.open_issue("The total is too low")
    files = {
        ".github/CODEOWNERS": "\ufeff* @maintainer @gone @acme/web\r\n",
        "CODEOWNERS": "* @triager\n",
        "docs/PULL_REQUEST_TEMPLATE.md": "\ufeff## Summary\r\n",
        ".github/workflows/ci.yml": BY_HAND,
        ".github/workflows/lint.yml": "on: pull_request\n",
        ".commitlintrc.json": "{}",
    }
    start = repo.resolve(hub.commit_to("main", files))

    def open_pull(token=None, **settings):
        save_proven(folder, repo, FIX | {"docs/PULL_REQUEST_TEMPLATE.md": b"Changed"}, task=task_at(start))
        github = connect_github(server.environ() | ({"GITHUB_TOKEN": token} if token else {}))
        return publish(github, repo, folder, Settings(**settings))

    return open_pull


def test_a_pull_request_follows_the_repositorys_ways(hub, propose):
    result, pull = propose(), hub.pulls[2]
    assert pull["title"] == hub.git("log", "-1", "--format=%s", result.branch) == "fix: count the first price"
    assert "\n## Summary\n" in pull["body"]
    assert (hub.reviewers[2], hub.dispatches) == (["maintainer"], [("ci.yml", result.branch)])
    assert "review from gone, acme/web" in result.warnings[0]
    assert all(words in pull["body"] for words in ("started `ci.yml`", "holds back `lint.yml`", "Approve workflows"))


def test_without_the_permission_it_says_what_to_press(hub, propose):
    propose(hub.token(WRITE_ALL | {"actions": "read"}), request_reviews=False, commit_convention="plain")
    assert all(words in hub.pulls[2]["body"] for words in ("`ci.yml`, `lint.yml`", "`actions: write`"))
    assert (hub.reviewers[2], hub.pulls[2]["title"]) == ([], "Count the first price")


def test_an_apps_pull_request_starts_ci_by_itself(hub, propose):
    hub.teams.add("web")
    propose(hub.token(login="darner-app[bot]"))
    assert (hub.dispatches, "Your CI" in hub.pulls[2]["body"], hub.reviewers[2]) == ([], False, ["maintainer", "web"])
