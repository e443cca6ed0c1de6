"""`tidemark report`, in a real browser."""

import base64
import html
import re
import zlib

import pytest
from program import DATA, summary, tidemark
from trainer import MIB, SNAPSHOTS, holding, save

LEAK = SNAPSHOTS / "leak.pickle.gz"
HOSTILE = "</script><img src=/hit onerror=console.error(1)><!--slot:data-->"


def all_text(*arguments):
    """All that a report gives away."""
    page = tidemark("report", *arguments, "-o", "-").stdout
    packed = re.search(r'type="text/plain">([^<]*)<', page)[1]
    return page.replace(packed, zlib.decompress(base64.b64decode(packed + "==")).decode())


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
    findings = [" ".join(card.text.split()) for card in page.all("#findings .words")]
    assert findings == [" ".join(finding.replace("`", "").split()) for finding in device["findings"]]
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
    assert any(code.text.startswith("torch.utils.checkpoint") for code in page.all("main code"))
    assert "`" not in page.one("main").text


def test_it_has_two_themes(show):
    page = show(LEAK)
    light = page.one("body").value_of_css_property("background-color")
    page.one("#theme").click()
    assert page.one("body").value_of_css_property("background-color") != light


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


def test_a_site_is_copied_as_an_editor_takes_it(show, tmp_path):
    stack = [("/x/ann/lab/metrics.py", 14, "update"), ("/x/ann/main.py", 1, "main")]
    page = show(save(tmp_path / "run.pickle", holding([(MIB, *stack)])))
    page.center(page.one("#sites .location")).click()
    assert page.driver.execute_script("return getSelection().toString()") == "lab/metrics.py:14"
    assert page.one("#sites td").text == "lab/metrics.py:14 (update)"


def test_the_end_of_the_work_is_told_from_the_exit(show, live_recording):
    page = show(live_recording)
    device = summary(live_recording)["devices"][0]
    _, at_end_of_work, after_exit = page.sizes("#requested")
    assert after_exit == device["final_requested"] < page.sizes("#trends")[1] <= at_end_of_work
    assert page.sizes("#never-freed h3") == [at_end_of_work]
    assert "at the end of the work" in page.one("#never-freed h3").text


def test_holders_are_listed(show, live_recording):
    page = show(live_recording)
    assert "view():trainer.meter.values[*]" in page.one(".finding code").text
    assert "view():trainer.meter.values[*]" in page.one("#holders").text


def test_modules_are_ranked_with_rss_over_the_run(show):
    page = show(DATA / "recorded/version1.tidemark")

    def first_row():
        return [cell.text for cell in page.one("#modules tbody tr").find_elements("css selector", "td")]

    assert first_row()[0].startswith("blocks.* ×4") and first_row()[3] == "22.4 MiB"
    assert "resident memory" in page.one("#modules").text
    page.driver.find_element("xpath", "//button[text()='Last whole step']").click()
    assert not first_row()[3].endswith("MiB")
