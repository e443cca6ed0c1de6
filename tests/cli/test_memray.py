"""Captures of the real memray, compared with what memray itself reads from them."""

import gzip
import json
import os
import shutil
import struct
import subprocess
import sys
from collections import Counter

import memray
import pytest
from program import DATA, summary, tidemark

WORKLOAD = DATA / "formats/memray_workload.py"


def capture(folder, *options, script=WORKLOAD, arguments=()):
    path = folder / "capture.bin"
    command = [sys.executable, "-m", "memray", "run", "-q", "-o", path, *options, script, *arguments]
    subprocess.run(command, check="kill" not in arguments)
    return path


def by_line(device, name=WORKLOAD.name):
    sites = [site for site in device["top_sites"] if f"{name}:" in site["site"]]
    return {int(site["site"].rsplit(":", 1)[1]): site["bytes"] for site in sites}


def memrays_lines(path):
    lines = Counter()
    for record in memray.FileReader(path).get_high_watermark_allocation_records(merge_threads=False):
        own = [line for _, file, line in record.stack_trace() if file.endswith(WORKLOAD.name)]
        if own:
            lines[own[0]] += record.size
    return lines


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--no-compress"],
        ["--native"],
        ["--trace-python-allocators"],
        ["--aggregate"],
        ["--aggregate", "--native"],
    ],
    ids=" ".join,
)
def test_agrees_with_memray(options, tmp_path):
    path = capture(tmp_path, *options)
    reader = memray.FileReader(path)
    [device] = summary(path)["devices"]
    assert device["kind"] == "host"
    assert device["peak_allocated"] == device["peak_requested"] == reader.metadata.peak_memory
    assert device["final_allocated"] == sum(record.size for record in reader.get_leaked_allocation_records())
    assert device["tracks"]["rss"]["peak"] == max(sample.rss for sample in reader.get_memory_snapshots())
    assert device["peak_reserved"] is None
    expected = memrays_lines(path)
    assert [by_line(device)[line] for line in (13, 17, 23)] == [expected[line] for line in (13, 17, 23)]


def test_agrees_with_memray_stats(tmp_path):
    path = capture(tmp_path)
    subprocess.run(
        [sys.executable, "-m", "memray", "stats", "--json", "-o", tmp_path / "s.json", path], check=True
    )
    stats = json.loads((tmp_path / "s.json").read_text())
    assert summary(path)["devices"][0]["peak_allocated"] == stats["metadata"]["peak_memory"]
    assert f"{stats['total_num_allocations']:,} allocations" in tidemark("summary", path).stdout


def test_a_killed_process(tmp_path):
    path = capture(tmp_path, arguments=["kill"])
    result = summary(path)
    assert result["devices"][0]["peak_allocated"] == memray.FileReader(path).metadata.peak_memory
    assert "killed" in result["notes"][0]


@pytest.mark.parametrize("name", ["memray_11", "memray_11_aggregated"])
def test_format_11(name):
    truth = json.loads((DATA / f"formats/{name}.truth.json").read_text())
    [device] = summary(DATA / "formats" / truth["file"])["devices"]
    assert (device["peak_allocated"], device["final_allocated"]) == (truth["peak"], truth["final"])
    assert {str(line): by_line(device)[line] for line in (13, 17, 23)} == truth["lines"]


def test_format_13_adds_search_paths_to_the_header(tmp_path):
    path = capture(tmp_path, "--no-compress")
    data = path.read_bytes()
    header_end = data.index(b"\0", 49) + 1 + 23
    paths = b"/lib/python3.13\0/site-packages\0\0/a\0/b\0\0"
    newer = tmp_path / "newer.bin"
    newer.write_bytes(data[:7] + struct.pack("<i", 13) + data[11:header_end] + paths + data[header_end:])
    assert summary(newer) == summary(path)


@pytest.mark.parametrize("version", [10, 14])
def test_other_formats_are_refused_by_name(version, tmp_path):
    path = tmp_path / "capture.bin"
    path.write_bytes(b"memray\0" + struct.pack("<i", version) + bytes(100))
    assert f"format {version}" in tidemark("summary", path, status=2).stderr


def test_gzipped(tmp_path):
    path = capture(tmp_path)
    (tmp_path / "packed").write_bytes(gzip.compress(path.read_bytes()))
    assert summary(tmp_path / "packed") == summary(path)


LIBRARY = """#include <cstdlib>
#include <sys/mman.h>
void* kept;
[[gnu::always_inline]] inline void inlined(int size) {
  kept = std::malloc(size);
}
extern "C" void grab() {
  inlined(30'000'000);
  auto* pages = static_cast<char*>(mmap(nullptr, 1 << 24, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  munmap(pages + (1 << 20), 1 << 22);
  kept = std::malloc(50'000'000);
}
"""


@pytest.mark.skipif(
    not sys.platform.startswith("linux") or not shutil.which("g++"), reason="needs ELF and g++"
)
def test_native_frames_and_partial_unmapping(tmp_path):
    source, library, script = tmp_path / "grab.cpp", tmp_path / "libgrab.so", tmp_path / "main.py"
    source.write_text(LIBRARY)
    subprocess.run(["g++", "-g", "-O1", "-shared", "-fPIC", source, "-o", library], check=True)
    script.write_text(f"import ctypes\nctypes.CDLL({os.fspath(library)!r}).grab()\n")
    path = capture(tmp_path, "--native", script=script)
    [device] = summary(path, "--own", "grab.cpp")["devices"]
    assert device["peak_allocated"] == memray.FileReader(path).metadata.peak_memory
    assert by_line(device, "grab.cpp") == {5: 30_000_000, 9: 3 << 22, 11: 50_000_000}
    assert by_line(summary(path, "--filter", "fn:inlined")["devices"][0], "main.py") == {2: 30_000_000}

    # Another build would give wrong names.
    source.write_text("int other[5000] = {1};\n" + LIBRARY)
    subprocess.run(["g++", "-g", "-O1", "-shared", "-fPIC", source, "-o", library], check=True)
    result = summary(path, "--own", "grab.cpp")
    assert by_line(result["devices"][0], "grab.cpp") == {}
    assert any("libgrab.so" in note for note in result["notes"])


@pytest.mark.parametrize(
    "program",
    [
        "import asyncio, decimal, http.client, unittest, xml.dom.minidom",
        "import numpy\nrows = numpy.ones((2000, 2000)); numpy.sort(rows @ rows)",
    ],
)
def test_a_program_without_a_loop_has_no_steps(tmp_path, program):
    (tmp_path / "job.py").write_text(program)
    subprocess.run(
        [sys.executable, "-m", "memray", "run", "-qo", "job.bin", "job.py"], cwd=tmp_path, check=True
    )
    [device] = summary(tmp_path / "job.bin")["devices"]
    assert (device["steps"], device["leaks"]) == (None, None)


def test_a_very_long_capture_keeps_its_peak_and_its_leak(tmp_path):
    script = tmp_path / "long.py"
    script.write_text(
        "kept = []\n"
        "for turn in range(700):\n"
        "    words = [str(number) for number in range(3000)]\n"
        "    kept.append(bytearray(50_000))\n"
        "    if turn == 333:\n"
        "        bytearray(90_000_000)\n"
    )
    path = capture(tmp_path, "--trace-python-allocators", script=script)
    quick, whole = summary(path), summary(path, "--all-steps")
    assert any("--all-steps" in note for note in quick["notes"])
    for key in ("events", "peak_requested", "final_requested", "top_sites", "tracks"):
        assert quick["devices"][0][key] == whole["devices"][0][key]
    [leak] = quick["devices"][0]["leaks"]
    assert leak["site"].endswith("long.py:4")
    assert leak["bytes_per_step"] == pytest.approx(50_000, rel=0.05)
    assert quick["devices"][0]["steps"][-1]["index"] == pytest.approx(699, rel=0.05)


@pytest.mark.parametrize("turns", [300, 500, 900])
def test_turns_whose_counter_allocates_nothing_are_steps_too(turns, tmp_path):
    """Python shares the numbers up to 256, so only later turns allocate on the loop's own line."""
    script = tmp_path / "counted.py"
    script.write_text(
        "kept = []\n"
        f"for turn in range({turns}):\n"
        "    words = [str(number) for number in range(300)]\n"
        "    kept.append(bytearray(50_000))\n"
    )
    [device] = summary(capture(tmp_path, "--trace-python-allocators", script=script))["devices"]
    assert device["steps"][-1]["index"] == turns - 1
    assert device["leaks"][0]["bytes_per_step"] == pytest.approx(50_000, rel=0.01)
