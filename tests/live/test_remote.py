"""Files and trainers on another machine."""

import gzip
import json
import os
import shutil
import signal

import pytest
from program import DATA, TIDEMARK, summary, tidemark
from recorder import ATTACHABLE, ENDLESS, PYTHON_EXAMPLE, advance, running, wait_until
from ssh_server import ssh_server

LEAK = DATA / "snapshots/leak.pickle.gz"


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    with ssh_server(tmp_path_factory.mktemp("ssh")) as variables:
        yield variables


def remote_summary(path, variables, **options):
    return json.loads(tidemark("summary", "--json", f"gpu7:{path}", env=variables, **options).stdout)


def test_a_file_and_a_folder_give_what_they_give_here(variables):
    assert remote_summary(LEAK, variables) == summary(LEAK)
    ranks = DATA / "snapshots/ranks"
    assert remote_summary(ranks, variables)["findings"] == summary(ranks)["findings"]


def test_a_link_in_a_folder_is_followed(variables, tmp_path):
    for path in (DATA / "snapshots/ranks").glob("*.gz"):
        (tmp_path / path.name).symlink_to(path)
    (tmp_path / "loop").symlink_to(tmp_path)
    assert len(remote_summary(tmp_path, variables)["files"]) == 4


def test_a_path_stays_text(variables, tmp_path):
    path = tmp_path / "-a 'b' $(touch x) `touch y`; *.gz"
    shutil.copy(LEAK, path)
    assert remote_summary(path, variables) == summary(LEAK)
    said = tidemark("summary", f"gpu7:{tmp_path}/$(touch {tmp_path}/x)", env=variables, status=2).stderr
    assert "gpu7 says" in said and "No such file" in said
    for host in ("-oProxyCommand=touch x", "a;touch x"):
        assert (
            "No such file"
            in tidemark("summary", "--", f"{host}:f", env=variables, cwd=tmp_path, status=2).stderr
        )
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_here_with_a_colon_is_no_host(variables, tmp_path):
    shutil.copy(LEAK, tmp_path / "gpu7:12.gz")
    assert remote_summary("12.gz", variables, cwd=tmp_path) == summary(LEAK)


def test_a_dropped_connection_keeps_what_arrived(variables, tmp_path):
    (path := tmp_path / "leak.pickle").write_bytes(gzip.decompress(LEAK.read_bytes()))
    real = shutil.which("ssh", path=variables["PATH"])
    (tmp_path / "ssh").write_text(
        f'#!/bin/sh\n{real} "$@" | head -c {path.stat().st_size * 3 // 4}\nexit 255\n'
    )
    (tmp_path / "ssh").chmod(0o755)
    dropping = variables | {"PATH": f"{tmp_path}:{variables['PATH']}"}
    found = remote_summary(path, dropping)
    assert any("connection was dropped" in note and "gpu7" not in note for note in found["notes"])
    assert 0 < found["devices"][0]["events"] < summary(LEAK)["devices"][0]["events"]
    tidemark("check", f"gpu7:{path}", "--max-peak", "80GiB", env=dropping, status=2)


def test_attaches_on_a_host_and_leaves_the_trainer_running(variables, out):
    with running(*ATTACHABLE, *PYTHON_EXAMPLE, "--leak", *ENDLESS) as trainer:
        advance(trainer, 2)
        listed = tidemark("attach", "--host", "gpu7", env=variables).stdout.splitlines()
        ours = {trainer.pid, *map(int, children_of(trainer.pid))}
        [pid] = [line.split()[0] for line in listed[1:] if int(line.split()[0]) in ours]
        with running(TIDEMARK, "attach", "--host", "gpu7", pid, "-o", out, env=variables) as recorder:
            wait_until(lambda: out.exists() or recorder.poll() is not None)
            advance(trainer, 40)
            recorder.send_signal(signal.SIGTERM)
            assert recorder.wait(timeout=60) == 0
        advance(trainer, 2)
    assert os.stat(out).st_mode & 0o077 == 0
    [leak] = summary(out)["devices"][0]["leaks"]
    assert leak["held_by"]


def children_of(pid):
    with open(f"/proc/{pid}/task/{pid}/children") as file:
        return file.read().split()
