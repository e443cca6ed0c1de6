"""The main job, done with each package that `./dev package` has built."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sandbox
from sandbox import ROOT, VERSION

ON_DEBIAN = Path("/etc/debian_version").exists()
DEB = pytest.param("deb", marks=pytest.mark.skipif(not ON_DEBIAN, reason="only Debian builds the .deb"))
SNAPSHOT = ROOT / "tests/data/snapshots/leak.pickle.gz"
TRUTH = json.loads(SNAPSHOT.with_name("leak.truth.json").read_text())


@pytest.fixture(scope="module", params=["tarball", "conda", DEB])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def system(kind, tmp_path_factory):
    folder = tmp_path_factory.mktemp(kind)
    home = folder / "home"
    home.mkdir()
    shutil.copy(SNAPSHOT, home)
    yield getattr(sandbox, f"install_{kind}")(home)
    shutil.rmtree(folder)


def device(system, file):
    return json.loads(system.run("tidemark", "summary", file, "--json"))["devices"][0]


def test_version_is_the_changelogs(system):
    assert system.run("tidemark", "--version") == f"tidemark {VERSION}\n"
    assert f"\n## {VERSION}\n" in (system.prefix / "share/doc/tidemark/CHANGELOG.md").read_text()


def test_opens_a_snapshot_and_writes_a_report(system):
    assert device(system, SNAPSHOT.name)["peak_allocated"] == TRUTH["peak_allocated"]
    system.run("tidemark", "report", SNAPSHOT.name, "-o", "report.html")
    assert TRUTH["leaks"][0]["site"] in (system.home / "report.html").read_text()


@pytest.mark.parametrize("stacks", ["python", "all"])
def test_records_the_example_and_finds_its_leak(system, stacks):
    shutil.copy(system.prefix / "share/doc/tidemark/examples/train.py", system.home)
    lines = (system.home / "train.py").read_text().splitlines()
    leak = next(number for number, line in enumerate(lines, 1) if "# the leak" in line)
    trainer = [sys.executable, "train.py", "--leak"]
    system.run("tidemark", "run", "--stacks", stacks, "-o", f"{stacks}.tidemark", "--", *trainer)
    sites = [found["site"] for found in device(system, f"{stacks}.tidemark")["leaks"]]
    assert sites == [f"{system.home}/train.py:{leak}"]


def test_draws_the_window(system, kind):
    if kind == "tarball":
        assert not (system.prefix / "bin/tidemark-gui").exists()
        return
    system.run("tidemark", SNAPSHOT.name, "--screenshot", "window.png")
    assert (system.home / "window.png").read_bytes().startswith(b"\x89PNG")
    desktop = ["applications/tidemark.desktop", "mime/packages/tidemark.xml"]
    for name in [*desktop, "icons/hicolor/scalable/apps/tidemark.svg"]:
        assert (system.prefix / "share" / name).is_file()
    metadata = (system.prefix / "share/metainfo/org.tidemark.Tidemark.metainfo.xml").read_text()
    assert f'<release version="{VERSION}"' in metadata


def test_has_its_manual_completions_and_notices(system):
    patterns = ["man/man1/tidemark.1*", "bash-completion/completions/tidemark", "zsh/*/_tidemark"]
    for pattern in [*patterns, "fish/*/tidemark.fish", "doc/tidemark/LICENSE", "doc/tidemark/NOTICES.md"]:
        (file,) = (system.prefix / "share").glob(pattern)
        assert file.stat().st_size > 500


def test_names_no_folder_of_the_build(system):
    for file in [*system.prefix.glob("bin/tidemark*"), system.prefix / "lib/tidemark/libtidemark_agent.so"]:
        assert bytes(ROOT) not in file.read_bytes()
        assert b"/tidemark/env-" not in file.read_bytes()


def test_cmake_finds_the_header(system):
    build = system.home / "consumer"
    source = Path(__file__).with_name("consumer")
    # Not CMAKE_PREFIX_PATH, which would mix Debian's C headers with this compiler's.
    found = f"-DTidemark_DIR={system.prefix}/share/cmake/Tidemark"
    subprocess.run(["cmake", "-G", "Ninja", "-S", source, "-B", build, found], check=True)
    subprocess.run(["cmake", "--build", build], check=True)
    assert system.run(build / "consumer") == "alone\n"
    assert system.run("tidemark", "run", "-o", "header.tidemark", "--", build / "consumer") == "recorded\n"


RECORD_AND_ASK = """
import torch, tidemark
with tidemark.record("block.tidemark"):
    torch.ones(2**20)
assert tidemark.summary("block.tidemark")["devices"][0]["peak_allocated"] >= 2**22
"""


def test_the_wheel_works_in_a_new_venv(tmp_path):
    (wheel,) = sandbox.PACKAGES.glob(f"tidemark-{VERSION}-py3-none-manylinux_2_28_x86_64.whl")
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "--no-index", wheel], check=True)
    system = sandbox.System(sandbox.BARE_GLIBC, tmp_path, venv)
    assert system.run("tidemark", "--version") == f"tidemark {VERSION}\n"
    system.run("python", "-c", RECORD_AND_ASK)
    assert "tidemark(max_peak" in system.run("python", "-m", "pytest", "--markers")


def test_has_the_python_module(system):
    folder = system.inside(system.prefix) / "lib/tidemark/python"
    system.run(sys.executable, "-c", RECORD_AND_ASK, PYTHONPATH=folder)
    assert (system.home / "block.tidemark").exists()
