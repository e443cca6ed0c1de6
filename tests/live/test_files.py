"""Every process of a job gets its file, and no name leads to the wrong data."""

import os
import shlex
import stat

import pytest
from program import SANITIZED, summary, tidemark
from recorder import CPP_EXAMPLE, MIB, PYTHON, PYTHON_EXAMPLE, files_in, last_json, record, script, trainer


def shell(*commands):
    return ["sh", "-c", " && ".join(shlex.join(map(str, command)) for command in commands)]


def peak_of(path):
    return summary(path)["devices"][0]["peak_requested"]


def test_sixty_four_processes_at_once(out):
    text = """
        recorder, (wait, go), (count, ready) = os.getppid(), os.pipe(), os.pipe()
        for number in range(64):
            if os.fork() == 0:
                os.close(go)
                kept = torch.empty(1000 + number, dtype=torch.uint8)
                os.write(ready, b".")
                os._exit(len(os.read(wait, 1)))
        assert all(os.read(count, 1) for _ in range(64))
        print([line.split()[1] for line in open(f"/proc/{recorder}/status") if "VmHWM" in line][0])
        os.close(go)
        assert all(os.wait()[1] == 0 for _ in range(64))
    """
    kibibytes = last_json(record(out, script(text)).stdout)
    assert sorted(map(peak_of, out.parent.iterdir())) == list(range(1000, 1064))
    assert kibibytes < 500 * 1024 or SANITIZED


def test_an_argument_is_no_launcher(out):
    (out.parent / "t.py").write_text("import torch; torch.ones(1)")
    record(out, [PYTHON, out.parent / "t.py", "--strategy", "deepspeed"])
    assert peak_of(out) == 4


def test_a_launcher_is_not_recorded(out):
    (out.parent / "deepspeed").write_text("import torch; torch.ones(1)")
    record(out, [PYTHON, "-u", "-W", "ignore", out.parent / "deepspeed", "t.py"])
    assert not out.exists()


@pytest.mark.parametrize("way", ["at once", "variable", "group"])
def test_ranks_that_are_set_after_the_start(out, tmp_path_factory, way):
    record(out, trainer("ranks", way, tmp_path_factory.mktemp("store") / "all"))
    assert [peak_of(out.with_suffix(f".rank{rank}.tidemark")) for rank in (0, 1)] == [1_000_000, 1_000_001]
    assert not out.exists()  # their parent is no trainer


@pytest.mark.parametrize("way", ["at once", "group"])
def test_such_ranks_can_be_chosen(out, tmp_path_factory, way):
    record(out, trainer("ranks", way, tmp_path_factory.mktemp("store") / "one"), "--ranks", 1)
    assert files_in(out.parent) == ["run.rank1.tidemark"]
    assert peak_of(out.with_suffix(".rank1.tidemark")) == 1_000_001


def test_says_when_no_process_had_the_rank(out):
    assert "no process here had rank 5" in record(out, CPP_EXAMPLE, "--ranks", 5).stderr
    assert files_in(out.parent) == []


def test_a_deleted_output_is_written_again(out):
    text = """
        import time
        kept = torch.empty(1 << 18)
        while not os.path.exists(sys.argv[1]):
            time.sleep(0.01)
        os.remove(sys.argv[1])
        for folder in sys.argv[2:]:
            os.rmdir(folder)
    """
    record(out, script(text, out))
    assert peak_of(out) == MIB
    (gone := out.parent / "gone").mkdir()
    told = record(gone / "x", script(text, gone / "x", gone)).stderr
    assert "Cannot write" in told
    assert "Recorded" not in told


def test_a_file_with_a_ranks_name_is_kept(out):
    (notes := out.with_suffix(".rank3.tidemark")).write_text("notes")
    record(out, CPP_EXAMPLE, env=os.environ | {"RANK": "3", "WORLD_SIZE": "4"})
    assert notes.read_text() == "notes"
    [recording] = set(out.parent.iterdir()) - {notes}
    assert len(summary(recording)["devices"][0]["steps"]) == 20


@pytest.mark.parametrize("command", [["false"], ["no-such-trainer"]])
def test_last_weeks_files_pass_no_check_and_are_not_lost(out, command):
    record(out, CPP_EXAMPLE)
    old = out.read_bytes()
    (rank := out.with_suffix(".rank1.tidemark")).write_bytes(old)
    told = record(out, command, status=1 if command == ["false"] else 127).stderr
    for path in (out, rank):
        tidemark("check", path, "--no-leaks", status=2)
        assert f".{path.name}.old" in told
        assert path.with_name(f".{path.name}.old").read_bytes() == old


def test_a_new_recording_replaces_the_old(out):
    record(out, CPP_EXAMPLE)
    record(out, [*CPP_EXAMPLE, "--leak"])
    assert files_in(out.parent) == [out.name]
    tidemark("check", out, "--no-leaks", status=1)


def test_the_trainer_gets_the_name_and_not_the_process_before_or_after_it(out):
    helper = script("for _ in range(20): torch.ones(10_000_000)")
    record(out, shell(helper, [*PYTHON_EXAMPLE, "--leak"], helper))
    assert len(files_in(out.parent)) == 3
    tidemark("check", out, "--no-leaks", status=1)


def test_a_helper_that_makes_no_tensor_leaves_no_file(out):
    helper = script("torch.empty(0); torch.nn.Identity()(0)")
    record(out, shell(helper, PYTHON_EXAMPLE))
    assert files_in(out.parent) == [out.name]


def test_of_two_trainers_neither_gets_the_name(out):
    told = record(out, shell(CPP_EXAMPLE, [*CPP_EXAMPLE, "--leak"])).stderr
    assert "none has the name" in told
    assert len(files_in(out.parent)) == 2
    tidemark("check", out, "--no-leaks", status=2)


@pytest.mark.parametrize("way", [["export", "--to", "csv"], ["export", "--to", "pickle"], ["report"]])
def test_what_is_made_of_a_recording_is_as_private(out, way):
    record(out, CPP_EXAMPLE)
    tidemark(*way, out, "-o", out.with_name("made"), umask=0o022)
    assert stat.S_IMODE(out.with_name("made").stat().st_mode) == 0o600


def test_the_first_rank_to_fail_is_found_by_a_common_clock(out):
    # Rank 1 fails first, but later after its own start.
    fails = "import time; torch.ones(1); time.sleep(float(sys.argv[1])); torch.empty(1 << 47)"
    for rank, wait in ((1, 0.5), (0, 0)):
        record(out, script(fails, wait), status=1, env=os.environ | {"RANK": str(rank), "WORLD_SIZE": "2"})
    assert summary(out.parent)["first_oom"]["rank"] == 1


def test_two_recordings_in_one_file_are_refused(out):
    record(out, CPP_EXAMPLE)
    first = out.read_bytes()
    record(out, [*CPP_EXAMPLE, "--leak"])
    out.write_bytes(first + out.read_bytes())
    assert "more than one recording" in tidemark("check", out, "--no-leaks", status=2).stderr
