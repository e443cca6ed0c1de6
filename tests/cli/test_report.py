"""`tidemark report`, in a real browser."""

import base64
import html
import re
import sys
import zlib

import pytest
from browser import Browser
from program import BIN, ROOT, summary, tidemark
from selenium.webdriver import ActionChains
from trainer import MIB, SNAPSHOTS, holding, save

LEAK = SNAPSHOTS / "leak.pickle.gz"
HOSTILE = "</script><img src=/hit onerror=console.error(1)><!--slot:data-->"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(scope="module")
def browser(folder):
    browser = Browser(folder)
    yield browser
    browser.close()


@pytest.fixture
def show(browser, folder, request):
    """Writes a report and opens it. No test may leave a message in the console, or make another request."""
    name = re.sub(r"\W", "_", request.node.name) + ".html"

    def show(*arguments, wrap=None):
        page = tidemark("report", *arguments, "-o", "-").stdout
        (folder / name).write_text(wrap(page) if wrap else page)
        browser.visit(name)
        if not wrap:
            browser.wait_until_drawn()
        return browser

    browser.console.clear()
    browser.server.requests.clear()
    yield show
    assert browser.console == []
    assert browser.server.requests == [f"/{name}"]


def all_text(*arguments):
    """All that a report gives away."""
    page = tidemark("report", *arguments, "-o", "-").stdout
    packed = re.search(r'type="text/plain">([^<]*)<', page)[1]
    return page.replace(packed, zlib.decompress(base64.b64decode(packed + "==")).decode())


def visible_events(page):
    return [int(number.replace(",", "")) for number in re.findall(r"[\d,]+", page.one("#visible").text)[:2]]


def assert_counters(page, device):
    for counter in ("requested", "allocated", "active", "reserved"):
        known = [device[f"{when}_{counter}"] for when in ("peak", "final")]
        assert page.sizes(f"#{counter}") == [figure for figure in known if figure is not None]


@pytest.mark.parametrize(
    "name",
    [
        "leak.pickle.gz",
        "wrapped.pickle.gz",
        "libtorch.pickle.gz",
        "oom_capacity.pickle.gz",
        "no_frames.pickle.gz",
    ],
)
def test_figures_equal_the_summary(show, name):
    page = show(SNAPSHOTS / name)
    device = summary(SNAPSHOTS / name)["devices"][0]
    assert_counters(page, device)
    findings = [" ".join(card.text.split()) for card in page.all("#findings .finding")]
    assert findings == [" ".join(finding.split()) for finding in device["findings"]]
    assert page.sizes("#visible") == [device["peak_active"]]
    assert page.sizes("#sites") == [site["bytes"] for site in device["top_sites"][:12]]
    assert page.sizes("#categories") == [
        size for key, size in device["at_peak"].items() if size and key != "rounding"
    ]
    assert page.sizes("#never-freed h3") == [device["final_requested"]]
    leaks = device["leaks"] or []
    assert page.sizes("#trends")[: 2 * len(leaks) : 2] == [leak["bytes_per_step"] for leak in leaks]
    assert page.sizes("#steps td:nth-child(2)") == [
        step["peak_allocated"] for step in (device["steps"] or [])[:12]
    ]
    assert len(page.all("#ooms .finding")) == len(device["ooms"])


def test_a_snapshot_without_history_has_no_peak(show):
    page = show(SNAPSHOTS / "state_only.pickle")
    assert_counters(page, summary(SNAPSHOTS / "state_only.pickle")["devices"][0])
    assert "unknown" in page.one("#active").text
    assert page.all("#timeline") == []


def test_zoom_and_hover(show):
    page = show(LEAK)
    whole = visible_events(page)
    plot = page.center(page.one(".plot"))
    picture = "return document.querySelector('canvas').toDataURL()"
    before = page.driver.execute_script(picture)
    quarter = plot.size["width"] // 4
    ActionChains(page.driver, 0).click_and_hold(plot).move_by_offset(quarter, 0).release().perform()
    assert visible_events(page) == pytest.approx([whole[1] / 2, whole[1] * 3 / 4], rel=0.01)
    assert page.driver.execute_script(picture) != before
    ActionChains(page.driver, 0).move_to_element_with_offset(plot, 0, plot.size["height"] // 2 - 5).perform()
    assert "train.py:8 (__init__)" in page.one("#tip").text
    page.press("step 3")
    assert page.sizes("#visible") == [summary(LEAK)["devices"][0]["steps"][3]["peak_allocated"]]
    page.press("Show all")
    assert visible_events(page) == whole


@pytest.mark.parametrize(
    ("typed", "term"), [("model.py", "path:model.py"), ("-metrics.py", "-path:metrics.py")]
)
def test_the_path_filter_agrees_with_the_command_line(show, typed, term):
    page = show(LEAK)
    page.one("#filter").send_keys(typed)
    device = summary(LEAK, f"--filter={term}")["devices"][0]
    assert page.sizes("#sites") == [site["bytes"] for site in device["top_sites"][:12]]
    assert page.sizes("#visible")[0] < device["peak_active"]
    assert page.sizes("#trends") == []
    assert typed in page.one("#filtered").text


def test_trees_open_and_the_flame_graph_zooms(show):
    page = show(LEAK)
    page.center(page.all("#sites .branch button")[0]).click()
    assert "adam.py" in page.one("#sites").text
    page.all("#sites .branch button")[0].click()
    assert "adam.py" not in page.one("#sites").text
    page.press("Stack tree")
    assert "train.py:26 (fit)" in page.one("#sites").text
    box = '.flame [aria-label="train.py:18 (step)"]'
    page.center(page.one(box)).click()
    assert page.one(box).size["width"] == pytest.approx(page.one(".flame").size["width"], abs=1)


def test_it_honours_the_filter_and_the_range_and_says_so(show):
    page = show(LEAK, "--filter", "path:metrics.py", "--range", "step:3-5")
    assert "steps 3 to 5" in page.one("#scope").text
    assert "path:metrics.py" in page.one("#scope").text
    assert page.sizes("#allocated strong") == [summary(LEAK)["devices"][0]["steps"][5]["peak_allocated"]]
    assert len(page.all("#steps tbody tr")) == 3
    assert all("metrics.py" in row.text for row in page.all("#sites tbody tr"))


def test_totals_stay_exact_where_small_stacks_are_merged(show, tmp_path):
    blocks = [(512 * line, ("/app/model.py", line, "forward")) for line in range(1, 2600)]
    page = show(save(tmp_path / "many.pickle", holding(blocks)))
    total = [sum(size for size, _ in blocks)]
    assert page.sizes("#visible") == page.sizes("#peak .controls") == page.sizes("#never-freed h3") == total
    assert "merged" in page.one("#sites").text


def test_hostile_names_stay_text(show, tmp_path):
    snapshot = holding([(MIB, (f"/app/{HOSTILE}.py", 1, HOSTILE))], user_metadata=HOSTILE)
    save(tmp_path / "<img src=hit>.pickle", snapshot)
    (tmp_path / "<img src=skipped>").write_bytes(b"")
    page = show(tmp_path, "--title", HOSTILE, "--filter=-<img/>")
    page.press("Largest blocks")
    assert page.one("h1").text == HOSTILE
    assert page.one("#sites").text.count(HOSTILE) >= 2
    assert page.all("img") == []


def test_real_metadata_with_markup_stays_text(show):
    page = show(SNAPSHOTS / "compiled.pickle.gz")
    page.press("Largest blocks")
    assert "</script><b>" in page.one("#sites").text


@pytest.mark.parametrize("sandbox", ["allow-scripts", ""])
def test_it_works_in_a_sandboxed_frame(show, sandbox):
    frame = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">'
    frame += '<iframe sandbox="{}" srcdoc="{}" width=1200 height=800></iframe>'
    page = show(LEAK, wrap=lambda report: frame.format(sandbox, html.escape(report)))
    page.driver.switch_to.frame(0)
    if sandbox:
        page.wait_until_drawn()
        page.all("#links button")[-1].click()
        assert page.sizes("#visible") == [summary(LEAK)["devices"][0]["peak_active"]]
    assert "metrics.py:14 (update) keeps 4.0 MiB more" in page.one("main").text


def test_it_has_two_themes_and_prints(show):
    page = show(LEAK)
    light = page.one("body").value_of_css_property("background-color")
    page.one("#theme").click()
    assert page.one("body").value_of_css_property("background-color") != light
    assert base64.b64decode(page.driver.print_page()).startswith(b"%PDF")


def test_a_folder_shows_the_overview_and_then_the_outlier(show):
    page = show(SNAPSHOTS / "ranks")
    peaks = [file["peak"] for file in summary(SNAPSHOTS / "ranks")["files"]]
    assert "Rank 2 is the outlier" in page.one("#files .finding").text
    assert page.sizes("#files td:nth-last-child(3)") == peaks
    assert page.sizes("#visible") == [peaks[2]]


@pytest.mark.parametrize(
    ("paths", "shown"),
    [
        (["/home/ann/lab/a.py", "/home/ann/lab/nets/b.py"], ["a.py", "nets/b.py"]),
        (["/home/ann/a.py"], ["a.py"]),
        (["/g/data/x7/ann/a.py", "/g/data/x7/ann/lab/b.py"], ["a.py", "lab/b.py"]),
        (["/mnt/nfs/people/ann/lab/a.py", "/mnt/nfs/shared/lib/b.py"], ["a.py", "b.py"]),
        (["/data/launch.py", "/data/ann/lab/a.py"], ["launch.py", "a.py"]),
        (["/mnt/nfs/launch.py", "/mnt/nfs/users/ann/a.py"], ["launch.py", "a.py"]),
        (["C:\\Users\\ann\\lab\\a.py", "\\\\server\\share\\ann\\b.py"], ["a.py", "b.py"]),
        (["../../ann/a.py", "/Workspace/ann@example.org/b.py"], ["a.py", "b.py"]),
        (
            ["<eval_with_key>.4 from /x y/ann/a.py:12 in forward"],
            ["<eval_with_key>.4 from a.py:12 in forward"],
        ),
        (["/opt/ann/lib/python3.12/site-packages/peft/a.py"], ["site-packages/peft/a.py"]),
        (["/var/tmp/torchinductor_ann/xy/c1.py", "/a.py", "rel/b.py"], ["c1.py", "a.py", "rel/b.py"]),
    ],
)
def test_paths_do_not_say_whose_they_are(paths, shown, tmp_path):
    path = save(tmp_path / "ann" / "run.pickle", holding([(MIB, (path, 1, "f")) for path in paths]))
    text = all_text(path)
    assert sorted(re.findall(r'"path":"([^"]+)"', text)) == sorted(shown)
    assert not re.search(r"(\b|_)ann\b", text)
    assert "ann/" in all_text(path, "--full-paths")


def test_paths_in_other_text_do_not_either(tmp_path):
    frame = ("/lab/a.cpp", 1, "run<(lambda at /x/ann/a.cpp:3)>")
    path = save(
        tmp_path / "run.pickle", holding([(MIB, frame)], user_metadata="data=/x/ann/shard_7.bin in /x/ann")
    )
    text = all_text(path, "--filter", "-path:/x/ann/old/")
    assert "shard_7.bin" in text
    assert not re.search(r"\bann\b", text)


def test_source_comes_only_from_under_the_root(tmp_path):
    root = tmp_path / "checkout"
    root.mkdir()
    (root / "model.py").write_text("first\nmoved_here()\n")
    (root / ".env").write_text("SECRET\n")
    (tmp_path / "keys.py").write_text("SECRET\n")
    (root / "link.py").symlink_to(tmp_path / "keys.py")
    files = ["/elsewhere/lab/model.py", "../keys.py", tmp_path / "keys.py", root / "../keys.py"]
    files += [root / "link.py", root / ".env", root / "model.py"]
    path = save(tmp_path / "run.pickle", holding([(MIB, (str(file), 1, "f")) for file in files]))
    assert "moved_here" not in all_text(path)
    text = all_text(path, "--source-root", root)
    assert text.count("moved_here") == 2
    assert "SECRET" not in text


@pytest.mark.skipif(not (BIN.parent / "lib/tidemark").exists(), reason="this build does not record")
def test_holders_are_listed(show, tmp_path):
    out = tmp_path / "run.tidemark"
    tidemark("run", "-o", out, "--", sys.executable, ROOT / "tests/live/trainers/keepers.py", "view")
    page = show(out)
    assert "view():trainer.meter.values[*]" in page.one(".finding code").text
    assert "view():trainer.meter.values[*]" in page.one("#holders").text
