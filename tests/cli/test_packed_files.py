"""Compressed files, archives and pickled lists give the answers of the plain files in them."""

import bz2
import functools
import gzip
import io
import lzma
import pickle
import subprocess
import tarfile
import zipfile

import pytest
from program import DATA, summary, tidemark

LEAK = DATA / "snapshots/leak.pickle.gz"
RANKS = sorted((DATA / "snapshots/ranks").glob("*.pickle.gz"))


def plain(path):
    return gzip.decompress(path.read_bytes())


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, mode="w"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def save(tmp_path):
    def write(content):
        (path := tmp_path / "input").write_bytes(content)
        return path

    return write


PACKINGS = {
    "xz": lambda data: lzma.compress(data, preset=1),
    "bzip2": bz2.compress,
    "zstd": lambda data: subprocess.check_output(["zstd", "-c"], input=data),
    "gzip twice": lambda data: gzip.compress(gzip.compress(data)),
    "a Mac's zip": lambda data: zipped({"leak.pickle": data, "__MACOSX/._leak.pickle": b"x"}),
    "torch.save": lambda data: zipped({"leak/data.pkl": data, "leak/version": b"3"}),
    "tar.xz": lambda data: lzma.compress(tarred({"runs/leak.pickle": data}), preset=1),
    "a list of one": lambda data: pickle.dumps([pickle.loads(data)]),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_one_recording(packing, save):
    assert summary(save(PACKINGS[packing](plain(LEAK)))) == summary(LEAK)


def test_a_recording_of_tidemarks_own(save):
    path = DATA / "recorded/version2.tidemark"
    assert summary(save(bz2.compress(path.read_bytes()))) == summary(path)


COLLECTIONS = {
    "zip": lambda: zipped({path.name: path.read_bytes() for path in RANKS}),
    "tar.gz": lambda: tarred({f"./job/{path.stem}": plain(path) for path in RANKS}, "w:gz"),
    "list": lambda: pickle.dumps([pickle.loads(plain(path)) for path in RANKS]),
    "dict": lambda: pickle.dumps({rank: pickle.loads(plain(RANKS[rank])) for rank in (3, 1, 0, 2)}),
}


@pytest.mark.parametrize("kind", COLLECTIONS)
def test_several_ranks_are_a_folder(kind, save, tmp_path):
    path = save(COLLECTIONS[kind]())
    found, wanted = summary(path), summary(*RANKS)
    assert found["findings"] == wanted["findings"]
    assert summary(path / found["files"][2]["file"]) == summary(RANKS[2])
    assert "rank 3" in tidemark("check", path, "--max-peak", "1MiB", status=1).stdout
    tidemark("report", path, "-o", tmp_path / "report.html")
    assert "Name one, such as" in tidemark("advise", path, status=2).stderr
    assert "archive" in tidemark("report", LEAK, "-o", path, status=2).stderr


def test_a_name_in_an_archive_writes_nothing(save, tmp_path):
    path = save(tarred({"../outside": LEAK.read_bytes(), str(tmp_path / "absolute"): LEAK.read_bytes()}))
    assert len(summary(path)["files"]) == 2
    assert list(tmp_path.iterdir()) == [path] and not (tmp_path.parent / "outside").exists()


def test_an_archive_that_is_cut_short_passes_no_check(save):
    whole = tarred({path.name: path.read_bytes() for path in RANKS})
    assert tidemark("check", save(whole), "--max-peak", "80GiB")
    in_second_header = whole.index(RANKS[1].name.encode()) + 10
    tidemark("check", save(whole[:in_second_header]), "--max-peak", "80GiB", status=2)
    tidemark("check", save(whole[: len(whole) * 5 // 8]), "--max-peak", "80GiB", status=2)


def flipped(data):
    return data[:5000] + bytes([data[5000] ^ 0xFF]) + data[5001:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: flipped(lzma.compress(plain(LEAK), preset=1)), "cannot be unpacked"),
        (lambda: lzma.compress(b"some text"), "not a memory snapshot"),
        (
            lambda: functools.reduce(lambda inner, _: tarred({"a": inner}), range(6), b"x"),
            "layers of packing",
        ),
        (lambda: zipped({f"{rank}/data.pkl": plain(LEAK) for rank in "01"}), "several files named data.pkl"),
        (lambda: bz2.compress(b"\n" * 2**27), "bytes unpacked from each byte"),
    ],
)
def test_refusals_name_the_cause(content, cause, save):
    assert cause in tidemark("summary", save(content()), status=2).stderr
