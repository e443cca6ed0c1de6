"""A report of several files or devices."""

import shutil

from program import summary, tidemark
from recordings import on_devices, three_devices
from selenium.webdriver.support.ui import Select
from trainer import MIB, SNAPSHOTS, load, of_size, save


def test_a_folder_opens_on_the_outlier_and_a_click_shows_any_rank(show):
    page = show(SNAPSHOTS / "ranks")
    peaks = [file["peak"] for file in summary(SNAPSHOTS / "ranks")["files"]]
    assert "Rank 2 is the outlier" in page.one("#files .finding").text
    assert page.sizes("#files td:nth-last-child(3)") == peaks
    assert page.one(".subject").text.startswith("Rank 2 ")
    assert page.sizes("#visible") == [peaks[2]]
    for rank, path in enumerate(sorted((SNAPSHOTS / "ranks").glob("*.gz"))):
        page.center(page.all("#files td:nth-child(2)")[rank]).click()
        assert page.one(".subject").text == f"Rank {rank} ({path.name}) · Device 0"
        assert page.texts("[aria-current=true]") == [path.name]
        assert page.sizes("#visible") == [peaks[rank]]
        assert page.sizes("#sites") == [
            site["bytes"] for site in summary(path)["devices"][0]["top_sites"][:12]
        ]


def test_files_beyond_the_limit_are_shown_in_brief(show, tmp_path):
    for rank in range(10):
        save(tmp_path / f"run_rank{rank}.pickle", of_size(20 if rank == 9 else 8))
    page = show(tmp_path)
    assert page.sizes("#visible") == [20 * MIB]
    page.press("run_rank8.pickle")
    assert page.one(".subject").text == "Rank 8 (run_rank8.pickle)"
    assert page.sizes("#brief") == [8 * MIB]
    assert "tidemark report run_rank8.pickle" in page.one("#brief").text
    page.press("Show the file")
    assert page.sizes("#visible") == [20 * MIB]


def test_the_device_list_marks_the_peak_and_the_oom(show, tmp_path):
    page = show(save(tmp_path / "run.pickle", three_devices()))
    assert page.texts("#device option") == [
        "Device 2 · peak 2.0 MiB · out of memory",
        "Device 0 · peak 1.0 MiB",
        "Device 1 · highest peak 9.0 MiB",
    ]
    Select(page.one("#device")).select_by_index(2)
    assert page.one(".subject").text == "Device 1"
    assert page.sizes("#visible") == [9 * MIB]


def test_a_finding_about_another_device_goes_there(show, tmp_path):
    leaking = load("leak")
    for segment in leaking["segments"]:
        segment["device"] = 1
    leaking["device_traces"] = leaking["device_traces"][:1]
    page = show(save(tmp_path / "run.pickle", on_devices(of_size(1, oom_at=9), leaking)))
    assert page.one(".subject").text == "Device 0"
    page.one("#findings .warning .action").click()
    assert page.one(".subject").text == "Device 1"
    assert page.texts(".legend [aria-pressed=true]") == ["metrics.py:14 (update)"]


def test_a_report_is_as_private_as_any_file_in_it(tmp_path):
    shutil.copytree(SNAPSHOTS / "ranks", ranks := tmp_path / "ranks")
    for path in ranks.iterdir():
        path.chmod(0o600 if path.name.endswith("_0.pickle.gz") else 0o644)
    tidemark("report", ranks, "-o", page := tmp_path / "report.html")
    assert page.stat().st_mode & 0o077 == 0
