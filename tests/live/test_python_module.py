"""`import tidemark`, its pytest marker and its notebook magic."""

import json
import os
import subprocess
import sys

import pytest
from jupyter_client.manager import start_new_kernel
from program import BIN, DATA, summary, tidemark
from recorder import PYTHON, last_json

VARIABLES = os.environ | {
    "PYTHONPATH": str(BIN.parent / "lib/tidemark/python"),
    "PYTHONDONTWRITEBYTECODE": "1",
}
SET_UP = """
import json, torch, tidemark
model = torch.nn.Linear(256, 256)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
kept = []
def train(leak, steps=12):
    for _ in range(steps):
        out = model(torch.ones(256, 256))
        out.sum().backward()
        optimizer.step()
        if leak:
            kept.append(out.detach())
"""


@pytest.fixture
def run(tmp_path):
    def run(program, **variables):
        (tmp_path / "job.py").write_text(SET_UP + program)
        result = subprocess.run(
            [PYTHON, "job.py"], cwd=tmp_path, env=VARIABLES | variables, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_each_block_is_recorded_whole_also_on_an_exception(run):
    first, second = last_json(
        run("""
try:
    with tidemark.record("first.tidemark"):
        train(True)
        raise KeyError
except KeyError:
    first = tidemark.summary("first.tidemark")
with tidemark.record("second.tidemark", max_size="8MiB") as path:
    train(False, 10)
print(json.dumps([first, tidemark.summary(path, filter="job.py")]))
""")
    )
    [leak] = first["devices"][0]["leaks"]
    assert (leak["bytes_per_step"], leak["held_by"][0]["path"]) == (256 * 1024, "kept[*]")
    assert [len(each["devices"][0]["steps"]) for each in (first, second)] == [12, 10]
    assert second["devices"][0]["leaks"] == [] and second["modules"][0]["calls"] == 1


def test_marks_give_steps_and_phases_and_do_nothing_unrecorded(run, tmp_path):
    run("""
def work():
    for size in range(1, 10):
        with tidemark.phase("mixing"):
            torch.ones(1000 * size)
        tidemark.end_step()
work()
assert "tidemark_agent" not in open("/proc/self/maps").read()
with tidemark.record("run.tidemark"):
    work()
""")
    assert len(summary(tmp_path / "run.tidemark")["devices"][0]["steps"]) == 9
    assert "mixing" in tidemark("export", tmp_path / "run.tidemark", "--to", "perfetto", "-o", "-").stdout


def test_errors_have_the_command_lines_message(run):
    said = run("""
def enter(*arguments, **options):
    with tidemark.record(*arguments, **options):
        enter("inner.tidemark")
for fail in (lambda: tidemark.summary("absent"), lambda: enter("a", max_size="1KiB"), lambda: enter("a")):
    try:
        fail()
    except tidemark.TidemarkError as error:
        print(error)
""")
    assert said.splitlines() == [
        "Cannot open absent: No such file or directory.",
        "--max-size must be 1MiB or more.",
        "This process is being recorded already.",
    ]


def test_each_rank_has_its_own_file(run, tmp_path):
    program = 'with tidemark.record("run.tidemark", ranks=[1]): train(False, 2)'
    for rank in "01":
        run(program, RANK=rank, WORLD_SIZE="2")
    assert [path.name for path in tmp_path.glob("*.tidemark")] == ["run.rank1.tidemark"]


def test_a_snapshots_dict_is_a_source(run):
    path = DATA / "snapshots/leak.pickle.gz"
    found = run(f"""
import gzip, pickle
snapshot = pickle.load(gzip.open("{path}"))
assert "metrics.py:14" in tidemark.report(snapshot)
print(json.dumps(tidemark.summary(snapshot)))
""")
    assert last_json(found) == summary(path)


def test_the_marker_fails_a_test_that_leaks_or_peaks(tmp_path):
    (tmp_path / "test_job.py").write_text(
        SET_UP
        + """
import pytest
@pytest.mark.tidemark(max_peak="64MiB", no_leaks=True)
def test_healthy(): train(False)
@pytest.mark.tidemark(no_leaks=True)
def test_leaks(): train(True)
@pytest.mark.tidemark(max_peak="64MiB")
def test_peaks(): torch.ones(2**25)
@pytest.mark.tidemark(no_leaks=True)
def test_too_short(): train(False, 2)
"""
    )
    command = [sys.executable, "-m", "pytest", "-p", "tidemark.pytest_plugin", "--strict-markers", "-v"]
    said = subprocess.run(command, cwd=tmp_path, env=VARIABLES, capture_output=True, text=True).stdout
    assert "test_healthy PASSED" in said and "3 failed, 1 passed" in said
    assert "kept[*]" in said and "test_job.py:20 (test_peaks)" in said


@pytest.fixture
def cell(tmp_path):
    """Runs a cell in a real kernel, and returns the pages that it displays."""
    variables = VARIABLES | {"IPYTHONDIR": str(tmp_path / "ipython")}
    manager, client = start_new_kernel(env=variables, cwd=str(tmp_path))

    def cell(text, status="ok"):
        messages = []
        reply = client.execute_interactive(text, output_hook=messages.append, timeout=200)["content"]
        assert reply["status"] == status, reply
        return [
            each["content"]["data"]["text/html"] for each in messages if each["msg_type"] == "display_data"
        ]

    yield cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_cell_shows_its_report_with_the_notebooks_own_names(cell, tmp_path):
    cell(SET_UP + "%load_ext tidemark")
    cell("torch.ones(2**20)")
    cell("def fail():\n    local = torch.ones(2**21)\n    raise KeyError\nfail()", "error")
    [page] = cell("%%tidemark cell.tidemark\ntrain(True)\nbig = torch.ones(2**22)")
    assert page.startswith("<iframe") and "In[1]:" in page
    [device] = summary(tmp_path / "cell.tidemark")["devices"]
    assert [leak["site"] for leak in device["leaks"]] == ["In[1]:7"]
    assert device["top_sites"][0]["site"] == "In[4]:3"
    holders = {each["bytes"]: each["path"] for each in device["top_holders"]}
    assert holders[2**22] == "Out[*]"
    assert holders[2**23] == "sys.last_traceback.fail():local"
    assert cell("%%tidemark\ntrain(False)\nraise KeyError", "error")


def test_advice_on_older_tensors_spares_a_list_that_is_still_filled(run, tmp_path):
    run("""
unused = torch.ones(2**22)
train(True, 100)
with tidemark.record("run.tidemark"):
    train(True)
""")
    advice = json.loads(tidemark("advise", tmp_path / "run.tidemark", "--json").stdout)["advice"]
    assert [(each["subject"], each["saves"]) for each in advice] == [("unused", 2**24)]
