"""The source keeps to the layers that the CMake files declare."""

import os
import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]
MOST_FILES = 20
SOURCES = [
    path.relative_to(ROOT)
    for top in ("core", "widgets", "app")
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".h", ".cpp")
]


def wrong_way_includes(source, text):
    layers = [line.split(";") for line in Path(os.environ["TIDEMARK_LAYERS"]).read_text().split()]
    reach = {folders[0]: folders for folders in layers}[source.parent.as_posix()]
    included = re.findall(r'^#\s*include ["<]((?:core|widgets|app|resources|tests|\.\.)/.*)[">]', text, re.M)
    return [header for header in included if Path(header).parent.as_posix() not in reach]


def test_no_include_goes_the_wrong_way():
    found = {source: wrong_way_includes(source, (ROOT / source).read_text()) for source in SOURCES}
    assert len(found) > 100
    assert {source: headers for source, headers in found.items() if headers} == {}


def test_an_analysis_may_not_call_the_source_back():
    text = '#include "core/model/recording.h"\n#include "core/query/source.h"\n'
    assert wrong_way_includes(Path("core/analysis/leaks/new.cpp"), text) == ["core/query/source.h"]


def test_no_folder_is_a_grab_bag():
    sizes = Counter(source.parent for source in SOURCES)
    assert {folder: size for folder, size in sizes.items() if size > MOST_FILES} == {}
