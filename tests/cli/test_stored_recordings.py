"""A .tidemark file of each format version. These files are never made anew."""

import gzip

from program import DATA, summary, tidemark

VERSION_1 = DATA / "recorded/version1.tidemark"


def test_version_1_opens_whole():
    report = summary(VERSION_1)
    [device] = report["devices"]
    assert (device["events"], device["peak_requested"], len(device["steps"])) == (14_244, 14_878_936, 10)
    assert device["tracks"]["rss"]["peak"] == 367_415_296
    assert [(leak["site"], leak["bytes_per_step"]) for leak in device["leaks"]] == [
        ("/opt/lab/train.py:74", 262_144)
    ]
    modules = {module["name"]: module for module in report["modules"]}
    assert (modules["blocks.3.attn"]["class"], modules["blocks.3.attn"]["saved_bytes"]) == (
        "Attention",
        983_048,
    )


def test_gzipped_and_renamed(tmp_path):
    (tmp_path / "copy.dat").write_bytes(gzip.compress(VERSION_1.read_bytes()))
    assert summary(tmp_path / "copy.dat")["devices"] == summary(VERSION_1)["devices"]


def test_a_damaged_chunk_ends_it_with_a_note(tmp_path):
    damaged = bytearray(VERSION_1.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "damaged").write_bytes(damaged)
    report = summary(tmp_path / "damaged")
    assert 0 < report["devices"][0]["events"] < 14_244
    assert any("damaged" in note for note in report["notes"])
    tidemark("check", tmp_path / "damaged", "--max-peak", "1GiB", status=2)


def test_version_2_opens_whole():
    """A made-up run of 20,000 steps, of which it had room for few."""
    [device] = summary(DATA / "recorded/version2.tidemark", "--device", 0)["devices"]
    assert (device["peak_allocated"], device["final_allocated"]) == (423_628_800, 21 << 20)
    assert [oom["step"] for oom in device["ooms"]] == [9000]
    assert [(leak["site"], leak["bytes"]) for leak in device["leaks"]] == [("/lab/train.py:4", 20 << 20)]
    assert {0, 1234, 19_999} < {step["index"] for step in device["steps"]}
