"""What every back end must do."""

import os
import socket
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent.errors import BadSettings, Cancelled
from agent.sandbox.supervise import TIMED_OUT
from tests.support.processes import FOREVER, is_running, sleeper
from tests.support.workspaces import install_dependencies, output, workspace_of


def test_a_command_runs_in_a_copy_at_the_checkouts_path(sandboxed, project):
    with sandboxed() as copy:
        done = copy.run("pwd; echo err >&2; cat README.md; mkdir sub; echo new > README.md; echo t > /tmp/t; exit 7")
        assert (done.exit_code, done.output) == (7, f"{project.root}\nerr\nhello\n")
        assert output(copy, "cat ../README.md /tmp/t; echo $A", folder="sub", env={"A": "b c"}) == "new\nt\nb c"
        copy.exchange.write("in", b"there and back")
        output(copy, f"cp {copy.exchange_path}/in {copy.exchange_path}/out")
        assert copy.exchange.read("out") == b"there and back"
        assert copy.run("no-such-program").exit_code == 127
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert not copy.root.exists()


def test_a_listener_gets_the_streams_apart_and_input_is_passed_on(sandboxed, tmp_path):
    heard = {"stdout": bytearray(), "stderr": bytearray()}
    (tmp_path / "input").write_bytes(b"\xff\x00" * 100_000)
    with sandboxed() as copy, (tmp_path / "input").open() as source:
        copy.run("cat; echo oops >&2", listener=lambda stream, data: heard[stream].extend(data), stdin=source.fileno())
    assert heard == {"stdout": b"\xff\x00" * 100_000, "stderr": b"oops\n"}


def test_secrets_are_out_of_reach(sandboxed, project, tmp_path):
    canary = f"canary-{uuid.uuid4().hex}"
    install_dependencies(project)
    project.write({".env": canary, "untracked.txt": canary, "target/.npmrc": canary, "target/kept": ""})
    project.git("config", "http.https://example.invalid/.extraheader", canary)
    for name in ("beside.txt", "home/.netrc", "home/.cargo/credentials.toml", "home/.cargo/bin/cargo"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("" if name.endswith("bin/cargo") else canary)
    home = tmp_path / "home"
    environ = {"TOKEN": canary, "HOME": str(home), "PATH": f"{home}:{home}/.cargo/bin:/usr/bin:/bin"}
    with sandboxed(environ) as copy:
        seen = copy.run(f"env; cat /proc/*/environ /proc/*/cmdline; grep -rh canary- {tmp_path} /darner /etc/passwd")
        assert canary not in seen.output
        assert output(copy, "ls ~/.cargo/bin target/kept").split() == ["target/kept", f"{home}/.cargo/bin:", "cargo"]


def test_only_named_variables_and_mounts_come_in(sandboxed, project, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/file").write_text("mounted\n")
    project.write({".env.test": "fake\n"})
    settings = {
        "sandbox_pass_env": ["NAMED"],
        "sandbox_env": {"KEY": "fake", "DEBUG": True},
        "sandbox_mounts": [str(tmp_path / "data"), ".env.test"],
        "sandbox_path": ["tools"],
    }
    with sandboxed({"NAMED": "yes", "OTHER": "no"}, **settings) as copy:
        seen = output(copy, f"echo $NAMED$OTHER $KEY $DEBUG ${{PATH%%:*}}; cat {tmp_path}/data/file .env.test")
        assert seen.split() == ["yes", "fake", "true", f"{project.root}/tools", "mounted", "fake"]
        assert copy.run(f"touch {tmp_path}/data/new").exit_code
        assert copy.snapshot() == project.git("rev-parse", "HEAD^{tree}")
    for wrong in ({"sandbox_pass_env": ["GITHUB_TOKEN"]}, {"sandbox_mounts": ["/no/such/folder"]}):
        with pytest.raises(BadSettings, match=next(iter(wrong))), sandboxed(**wrong):
            pass


@pytest.mark.parametrize("mounts", [["tool"], ["tool/bin/greet"], ["tool/lib64", "tool"], ["/bin"]])
def test_a_mount_may_overlap_the_toolchain_and_its_links(sandboxed, tmp_path, mounts):
    for folder in ("tool/bin", "tool/lib", "elsewhere"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "tool/lib/greet").write_text(f"#!/bin/sh\ncat {tmp_path}/tool/lib64/greeting")
    (tmp_path / "tool/lib/greet").chmod(0o755)
    (tmp_path / "elsewhere/greeting").write_text("hello")
    (tmp_path / "tool/bin/greet").symlink_to("../lib/greet")
    (tmp_path / "tool/lib64").symlink_to(tmp_path / "elsewhere")
    named = [str(tmp_path / mount) for mount in mounts]
    with sandboxed(sandbox_path=[str(tmp_path / "tool/bin")], sandbox_mounts=named) as copy:
        assert output(copy, "greet") == "hello"


def test_only_named_ports_answer(sandboxed):
    with socket.create_server(("127.0.0.1", 0)) as named, socket.create_server(("127.0.0.1", 0)) as other:
        port, closed = named.getsockname()[1], other.getsockname()[1]

        def greet():
            with named.accept()[0] as client:
                client.sendall(client.recv(9).upper())

        threading.Thread(target=greet, daemon=True).start()
        with sandboxed(sandbox_ports=[port]) as copy:
            assert output(copy, f"exec 3<>/dev/tcp/127.0.0.1/{port}; echo hi >&3; cat <&3") == "HI"
            assert "refused" in copy.run(f"exec 3<>/dev/tcp/127.0.0.1/{closed}").output


def test_dependencies_are_writable_in_each_copy_apart(project, backend):
    install_dependencies(project)
    file = "node_modules/left-pad/1.js"
    with workspace_of(project, **backend) as workspace, workspace.copy("HEAD") as one, workspace.copy("HEAD") as two:
        assert not (one.root / file).exists()
        output(one, f"echo changed > {file}; mkdir target; echo report > target/report.xml")
        assert (output(one, f"cat {file}"), output(two, f"cat {file}")) == ("changed", "original")
        assert one.files.glob("target/*.xml") == ["target/report.xml"]
        output(one, "rm -r node_modules")
        one.files.write("node_modules/mine.js", b"")
        output(one, "test -f node_modules/mine.js")
        assert one.snapshot() == workspace.repo.tree_of("HEAD")
    assert (project.root / file).read_text() == "original"


def test_a_link_on_the_way_to_a_mount_point_is_not_followed(sandboxed, tmp_path):
    (outside := tmp_path.with_name(f"{tmp_path.name}-outside")).mkdir()
    with sandboxed() as copy:
        output(copy, f"mv {tmp_path} {tmp_path}-moved && ln -s /oldroot{outside} {tmp_path}")
        assert output(copy, "cat README.md") == "hello"
    assert not list(outside.iterdir())


def test_every_child_ends_with_its_command(sandboxed):
    child = sleeper()
    with sandboxed() as copy:
        assert output(copy, f"setsid {child} & until pgrep -fx '{child}' >/dev/null; do :; done; echo done") == "done"
        assert not is_running(child)
        done = copy.run(f"trap '' TERM; setsid {child} & {child}", timeout=0.3)
        assert (done.exit_code, done.timed_out) == (TIMED_OUT, True)
        assert not is_running(child)


def test_an_exception_in_the_waiting_thread_ends_the_command(sandboxed):
    def interrupt(stream, data):
        raise KeyboardInterrupt

    child = sleeper()
    with sandboxed() as copy:
        with pytest.raises(KeyboardInterrupt):
            copy.run(f"{child} & echo started; wait", listener=interrupt)
        assert not is_running(child)
        assert output(copy, "echo alive") == "alive"


def test_closing_the_workspace_ends_other_threads_commands(project, backend):
    project.commit()
    child, started = sleeper(), threading.Event()

    def work(workspace):
        with workspace.copy("HEAD") as copy:
            copy.run(f"{child} & echo started; wait", listener=lambda *_: started.set())

    with ThreadPoolExecutor() as pool:
        with workspace_of(project, **backend) as workspace:
            working = pool.submit(work, workspace)
            assert started.wait(FOREVER)
        assert not is_running(child)
        assert isinstance(working.exception(), Cancelled)


def test_memory_is_limited_across_processes_and_shared_mappings(sandboxed):
    code = f"import mmap, time; m = mmap.mmap(-1, 40 << 20); m.write(bytes(40 << 20)); time.sleep({FOREVER})"
    hold = f"{sys.executable} -c '{code}'"
    with sandboxed(sandbox_memory_mb=100) as copy:
        done = copy.run(f"for i in 1 2 3; do {hold} & done; wait -n")
        assert (done.exit_code, done.out_of_memory) == (137, True)
        assert output(copy, f"{sys.executable} -c 'print(len(bytearray(20 << 20)))'") == str(20 << 20)


def test_processes_are_limited(sandboxed):
    with sandboxed(sandbox_processes=20) as copy:
        done = copy.run("exec sh -c 'for i in $(seq 40); do sleep 600 & done; echo all started; wait'")
    assert done.limit == "processes" or "fork" in done.output
    assert done.exit_code


def test_disk_is_limited_across_files_and_folders(sandboxed):
    with sandboxed(sandbox_disk_mb=4) as copy:
        done = copy.run(f"for f in a /tmp/b ~/c; do head -c 2000000 /dev/zero > $f; done; sleep {FOREVER}")
        assert done.limit == "disk"
        output(copy, "sleep 0.05; rm -f a /tmp/b ~/c")


def test_long_output_keeps_its_start_and_end(sandboxed):
    with sandboxed(sandbox_output_kb=1) as copy:
        done = copy.run("echo first; head -c 1000000 /dev/zero; echo last")
    assert done.dropped_bytes == 1_000_011 - 1024
    assert done.output.startswith("first\n")
    assert done.output.endswith("last\n")


def test_processors_are_limited(sandboxed, backend):
    ask = {"bubblewrap": "nproc", "container": "cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us 2>&-"}
    with sandboxed(sandbox_cpus=1) as copy:
        assert copy.run(ask[backend["sandbox"]]).output.split()[0] in ("1", "100000")


def test_provided_packages_are_read_only_and_reach_living_copies(project, backend, tmp_path):
    project.commit()
    (tmp_path / "packages").mkdir()
    (tmp_path / "packages/fetched.py").write_text("print('imported')")
    with workspace_of(project, **backend) as workspace, workspace.copy("HEAD") as copy:
        assert copy.run(f"{sys.executable} -c 'import fetched'").exit_code
        path = workspace.provide(tmp_path / "packages", {"PYTHONPATH": "{folder}"})
        assert output(copy, f"{sys.executable} -c 'import fetched'") == "imported"
        assert copy.run(f"touch {path}/new").exit_code


def test_what_a_command_locks_or_buries_is_still_removed(sandboxed):
    with sandboxed() as copy:
        output(
            copy,
            "mkdir -p locked/in $(printf 'd/%.0s' $(seq 1100)); touch locked/in/f; chmod 0 locked/in/f locked/in .",
        )
        copy.snapshot()
        assert output(copy, "cat README.md") == "hello"
    assert not os.path.lexists(copy.root)
