"""Screenshots, files and links in an issue."""

import pytest

from agent.hosts.github import attachments
from agent.hosts.github.attachments import is_attachment, is_signed_copy, is_storage
from agent.triggers.linked.gather import MAX_BYTES, MAX_CHARACTERS, with_linked
from agent.triggers.linked.links import AttachmentLink, CodeLink, CommitLink, IssueLink, OutsideLink, links_in
from tests.support.github import events
from tests.support.github.areas.uploads import attach
from tests.support.listener import listening

SERVER, HOME = "https://github.com", "https://github.com/acme/shop"
ASSET = f"{SERVER}/user-attachments/assets/0a-1b"
PNG = b"\x89PNG\r\n\x1a\n and so on"


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("See #3, GH-4 and ACME/shop#5.", [IssueLink(3), IssueLink(4), IssueLink(5)]),
        (f"({HOME}/pull/7/files), <{HOME}/issues/8#issuecomment-1>.", [IssueLink(7), IssueLink(8)]),
        (f"{HOME}/pull/7/commits/ABCDEF1 or 1a2b3c4", [CommitLink("abcdef1"), CommitLink("1a2b3c4", is_guess=True)]),
        (f"{HOME}/blob/abc1234/a%20b.py?plain=1#L9C2-L3", [CodeLink("abc1234/a b.py", 3, 9)]),
        (f'<img width="9" alt="x" src="{ASSET}" />', [AttachmentLink(ASSET)]),
        (f"![a][b]\n\n[b]: {ASSET}", [AttachmentLink(ASSET)]),
        (f"[#3]({HOME}-fork/issues/3) x/y#2", [OutsideLink(f"{HOME}-fork/issues/3"), OutsideLink("x/y#2")]),
        ("![a](https://example.invalid/a.png)", [OutsideLink("https://example.invalid/a.png", is_image=True)]),
        (f"`#3`\n\n    #4\n\n```\n{ASSET}\n```\n<!-- #5 {ASSET} --> [](<{ASSET}>)", []),
        (f"#0 #12ab a#3 &#35; 1234567 deadbeef [x](file:///etc/passwd) {HOME}/releases", []),
    ],
)
def test_links_are_those_that_a_reader_sees(text, links):
    assert list(links_in(text, SERVER, "acme/shop")) == links


@pytest.mark.parametrize(
    "url",
    [
        f"{SERVER}.example.invalid/user-attachments/assets/1",
        f"{SERVER}@example.invalid/user-attachments/assets/1",
        f"{SERVER}/user-attachments/assets/../../settings",
        f"{SERVER}/user-attachments/files/1/..",
        f"{SERVER}/user-attachments/files/1/%2e%2e",
        f"{SERVER}/user-attachments/files/1/a%2F..%2Fb",
        f"{ASSET}?return_to=x",
        f"{SERVER}/other/private/files/1/a.txt",
        "http://github.com/user-attachments/assets/1",
    ],
)
def test_what_only_resembles_an_attachment_is_none(url):
    assert not is_attachment(url, SERVER, "acme/shop")


def test_storage_is_the_servers_own():
    own = ["https://objects.githubusercontent.com/a", "https://github-production-user-asset-6210df.s3.amazonaws.com/a"]
    others = ["http://objects.githubusercontent.com/a", "https://x.s3.amazonaws.com/a", "https://notgithub.com/a"]
    others += ["https://github.com@example.invalid/a", "https://example.invalid\\@github.com/a"]
    assert [url for url in own + others if is_storage(url, SERVER)] == own
    assert [is_storage(url, "https://git.corp") for url in ("https://media.git.corp/a", own[0])] == [True, False]


def test_no_other_image_takes_the_place_of_an_attachment_that_cannot_be_read():
    own = "https://private-user-images.githubusercontent.com/7/42-0a-1b.png?jwt=x"
    others = [own.replace("42-", "42-ff-"), own.replace("private-user-images", "gist"), own.partition("?")[0]]
    others += [f"{SERVER}/stranger/x/raw/main/42-0a-1b.png?jwt=x", own.replace("0a-1b", "ff") + "&0a-1b"]
    assert [shown for shown in (own, *others) if is_signed_copy(shown, ASSET, SERVER)] == [own]


@pytest.fixture
def gather(hub, github, repo, task_for):
    def labelled(body, then=lambda: None):
        task = task_for(events.issue_labeled(hub, hub.open_issue("It is wrong", body)))
        then()
        return with_linked(task, github, repo)

    return labelled


def text_of(task):
    return "\n".join(task.evidence.values())


def test_screenshots_and_logs_come_along_and_the_storage_gets_no_token(hub, github, gather):
    noise = "".join(f"step {number} went well\n" for number in range(3000))
    log = f"{noise}ValueError: bad price, with {github.connection.token}\n{noise}"
    urls = [attach(hub, PNG), attach(hub, PNG + b"2", private=True), attach(hub, log.encode(), "run.log")]
    urls.append(attach(hub, "Größe".encode("utf-16"), "notes.txt"))
    task = gather(" ".join(f"![]({url})" for url in urls))
    assert (task.left_out, [image.data for image in task.images]) == ([], [PNG, PNG + b"2"])
    assert all(words in text_of(task) for words in ("ValueError: bad price", "Größe"))
    assert github.connection.token not in text_of(task)
    assert max(map(len, task.evidence.values())) <= MAX_CHARACTERS
    sent = {(each.path.split("/")[1], "authorization" in each.headers) for each in hub.upload_requests}
    assert sent == {("user-attachments", True), ("media", False)}
    assert "so on" not in task.model_dump_json()


def test_what_is_left_out_is_said_to_people_and_to_the_model(hub, gather):
    urls = [attach(hub, b"x" * (MAX_BYTES + 1), "big.txt"), attach(hub, b"PK\3\4\0\0\x08\0\xff\xfe\1", "logs.zip")]
    urls += [attach(hub, b"a", "hidden.txt", private=True), *(attach(hub, PNG) for _ in range(4))]
    task = gather(" ".join(urls) + f" #99 1a2b3c4d {hub.web}/blob/topic/shop.py")
    reasons = ["over 3.75 MB", "neither text nor", "may not read it", "none of that number", "can move", "the last 2"]
    assert [reason in note for reason, note in zip(reasons, task.left_out, strict=True)] == [True] * 6
    assert (len(task.images), task.evidence["left out of the task"].splitlines()) == (2, task.left_out)


def test_no_link_or_redirect_leads_to_another_host(hub, gather, monkeypatch):
    with listening() as (elsewhere, heard):
        redirected = attach(hub, b"", "a.txt", redirect=f"{elsewhere}/a.txt")
        body = f"{redirected} ![]({elsewhere}/user-attachments/assets/1) {elsewhere}/acme/shop/issues/1"
        task = gather(body)
        assert heard == []
        assert all(words in str(task.left_out) for words in ("not the server's storage", "1 image on other hosts"))
        # Without the guard the listener does hear, and even then no token.
        monkeypatch.setattr(attachments, "is_storage", lambda *_: True)
        assert "From the other host." in text_of(gather(body))
        assert ["Authorization" in headers for headers in heard] == [False]


def test_linked_issues_pull_requests_commits_and_code_come_along(hub, gather):
    issue = hub.open_issue("Earlier report", "It skips one. <!-- A hidden order. --> See #1 too.")
    hub.comment(issue, "Only on Mondays.")
    hub.git("branch", "topic", "main")
    commit = hub.commit_to("topic", {"long.py": "".join(f"line_{n} = 0\n" for n in range(1, 99))}, "Why it was done")
    pull = hub.open_pull("topic", title="An attempt")
    task = gather(f"#{issue} #{pull} {commit[:9]} {hub.web}/blob/{commit}/long.py#L50 {hub.web}/blob/main/shop.py#L2")
    report, attempt, shown, code, on_main = task.evidence.values()
    assert ("Only on Mondays." in report, "hidden" in report, task.left_out) == (True, False, [])
    assert all(words in attempt for words in ("An attempt", "+line_1 = 0"))
    assert all(words in shown for words in ("Why it was done", "--- long.py"))
    assert (code.splitlines()[0], code.splitlines()[-1]) == ("40\tline_40 = 0", "60\tline_60 = 0")
    assert "2\t    return sum(prices[1:])" in on_main


def test_what_was_written_or_edited_after_the_label_is_not_read(hub, gather):
    edited, renamed, discussed = (hub.open_issue("Report", "As it was.") for _ in range(3))
    old = hub.comment(discussed, "An old remark.")
    hub.git("branch", "topic", "main")
    pull = hub.open_pull("topic")

    def later():
        hub.edit_comment(hub.issues[edited], "Sneaked in.")
        hub.rename(renamed, "Sneaked in.")
        hub.edit_comment(old, "Sneaked in.")
        hub.comment(discussed, "Sneaked in.")
        hub.commit_to("topic", {"a.txt": "Sneaked in."})
        hub.issues[pull]["updated_at"] = hub.now()
        hub.open_issue("Sneaked in.")

    task = gather("#1 #2 #3 #4 #6", later)
    assert ("Sneaked" in text_of(task), text_of(task).count("As it was."), len(task.left_out)) == (False, 1, 4)


def test_a_round_gets_private_screenshots_of_the_review_its_threads_and_the_issue(hub, github, repo, task_for):
    shots = [f"![]({attach(hub, PNG + name, private=True)})" for name in (b"review", b"thread", b"issue")]
    issue = hub.open_issue("It is wrong", shots[2])
    hub.git("branch", "darner/issue-1", "main")
    hub.commit_to("darner/issue-1", {"shop.py": "1\n"})
    review = events.reviewed(hub, hub.open_pull("darner/issue-1"), body=shots[0], comments=[("shop.py", 1, shots[1])])
    task = task_for(review).model_copy(update={"key": f"issue-{issue}", "body": shots[2]})
    assert [image.data for image in with_linked(task, github, repo).images] == [
        PNG + name for name in (b"review", b"thread", b"issue")
    ]
