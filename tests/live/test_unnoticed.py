"""A trainer must not be able to tell that it is recorded."""

import os
import signal
import subprocess
import time

import pytest
from program import TIDEMARK, summary
from recorder import (
    CPP_EXAMPLE,
    FAKES,
    last_json,
    modules_of,
    record,
    running,
    script,
    trainer,
    unrecorded,
    wait_until,
)

COUNTS_SIGNALS = """
    import signal, time
    torch.ones(1)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    print("ready", flush=True)
    for _ in range(10):
        signal.sigwait([signal.SIGTERM])
        print("twice" if signal.sigtimedwait([signal.SIGTERM], 0.15) else "once", flush=True)
"""


def test_no_tracer_mode_or_compiler_sees_the_recorder(out):
    assert record(out, trainer("watchers")).stdout == unrecorded(trainer("watchers"))
    assert modules_of(summary(out))


def test_profilers_follow_work_to_another_thread_and_leave_it_again(out):
    program = trainer("forked_work")
    assert record(out, program).stdout == unrecorded(program) == "1 True\n" * 3


def test_an_exception_from_a_signal_always_arrives(out):
    # The signals land while new models are being named, which takes a search of this large heap.
    text = """
        import signal, time
        def preempt(*_):
            raise KeyError
        signal.signal(signal.SIGALRM, preempt)
        heap = [[number] for number in range(2_000_000)]
        for _ in range(5):
            model, x = torch.nn.Linear(8, 8), torch.ones(8)
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.005)
                model(x)
                time.sleep(1)
                print("lost")
            except KeyError:
                print("arrived")
    """
    assert record(out, script(text)).stdout.split() == ["arrived"] * 5


@pytest.mark.parametrize("target", ["group", "recorder", "every process"])
def test_a_signal_arrives_once(out, target):
    command = [TIDEMARK, "run", "-o", out, "--", *script(COUNTS_SIGNALS)]
    with running(*command, start_new_session=True) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        with open(f"/proc/{recorder.pid}/task/{recorder.pid}/children") as children:
            job = [recorder.pid, *map(int, children.read().split())]
        for _ in range(10):
            for pid in {"group": [-recorder.pid], "recorder": job[:1], "every process": job[::-1]}[target]:
                os.kill(pid, signal.SIGTERM)
            assert recorder.stdout.readline() == "once\n"
        assert recorder.wait() == 0


def test_a_stalled_output_does_not_outlast_a_signal(tmp_path):
    os.mkfifo(tmp_path / "unread")
    with running(
        TIDEMARK, "run", "-o", tmp_path / "unread", "--", *script("torch.ones(1); print(os.getpid())")
    ) as run:
        pid = int(run.stdout.readline())
        wait_until(lambda: not os.path.exists(f"/proc/{pid}"))
        time.sleep(0.5)
        run.terminate()
        assert run.wait(timeout=60) == -signal.SIGTERM


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
def test_an_unwritable_standard_error_loses_nothing(out, redirection):
    words = [TIDEMARK, "run", "-o", out, "--log-peaks", "--", *CPP_EXAMPLE]
    subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *words], check=True, stdout=subprocess.DEVNULL)
    report = summary(out)
    assert len(report["devices"][0]["steps"]) == 20
    assert report["notes"] == []


def test_a_library_may_fork_while_it_is_loaded(out):
    text = "import ctypes; torch.ones(1); ctypes.CDLL(sys.argv[1])"
    command = [TIDEMARK, "run", "-o", out, "--", *script(text, FAKES / "libslow_library.so")]
    with running(*command, start_new_session=True) as recorder:
        assert recorder.stdout.readline() == "loading\n"
        time.sleep(0.5)  # by then the agent waits for the loader, to look at the new library
        print(file=recorder.stdin, flush=True)
        try:
            assert recorder.wait(timeout=30) == 0
        finally:
            if recorder.poll() is None:
                os.killpg(recorder.pid, signal.SIGKILL)


def as_other_build(version, **more):
    return os.environ | {"LD_PRELOAD": str(FAKES / "libother_build.so"), "FAKE_TORCH_VERSION": version} | more


@pytest.mark.parametrize("version", ["2.99.0", "3.0.0a0+nv", "2.10.0a0"])
def test_any_version_that_passes_the_check_gets_everything(out, version):
    record(out, trainer("variants", "plain"), env=as_other_build(version))
    report = summary(out)
    assert report["notes"] == []
    saved = last_json(unrecorded(trainer("variants", "plain", "count")))
    assert modules_of(report)["blocks.1"]["saved_bytes"] == saved["blocks.1"]
    assert modules_of(report)["blocks.1"]["backward_peak"] > 0
    assert report["devices"][0]["at_peak"]["optimizer_state"] > 0


def test_a_known_version_that_fails_the_check_is_not_read(out):
    result = record(out, trainer("variants", "plain"), env=as_other_build("2.14.0", FAKE_SHIFTED_TENSORS="1"))
    assert result.stdout == unrecorded(trainer("variants", "plain"))
    assert "layout of PyTorch 2.14.0 is not known" in result.stderr
    module = modules_of(summary(out))["blocks.1"]
    assert (module["calls"], module["saved_bytes"], module["parameter_bytes"]) == (1, None, None)


def test_a_search_within_a_constructor_that_python_has_specialised(out):
    # Python 3.13 then puts a frame beneath it whose globals are whatever the stack held there before. With
    # this padding, that is the part of leaf()'s frame that is no address.
    program = """
    class Box:
        def __init__(self, size):
            try:
                torch.empty(size)
            except RuntimeError:  # an OOM, at which the holders are searched
                pass
    def fill(sizes):
        a = b = c = d = e = f = g = h = None
        for size in sizes:
            Box(size)
    def leaf():
        pass
    def soil():
        leaf()
    padding = fill.__code__.co_nlocals + fill.__code__.co_stacksize - 5
    soil.__code__ = soil.__code__.replace(co_stacksize=padding)
    fill([8] * 200)
    soil()
    fill([2**50])
    """
    record(out, script(program))
    assert len(summary(out)["devices"][0]["ooms"]) == 1
