"""The report on narrow screens and on paper."""

import base64

import pytest
from recordings import three_devices
from trainer import MIB, SNAPSHOTS, holding, save

# A4 within its margins, in CSS pixels.
PAPER_WIDTH = 680
# The cells that are cut off, or whose text has too few letters to a line.
UNREADABLE = """
return [...document.querySelectorAll("td, th")].filter((cell) => {
  const box = cell.getBoundingClientRect();
  const em = parseFloat(getComputedStyle(cell).fontSize);
  const isProse = cell.innerText.length > 12 && !cell.matches(".figure");
  const isSqueezed = isProse && box.width < 7 * em && box.height > 4 * em;
  const edge = cell.closest(".table").getBoundingClientRect().right;
  const isCut = box.right > edge + 1 || cell.scrollWidth > box.width + 1;
  return box.width > 0 && (isSqueezed || isCut);
}).map((cell) => cell.innerText);
"""
# WebDriver cannot look at a page while it prints, so this puts the rules for paper in force on the screen.
AS_ON_PAPER = """
for (const { media } of document.styleSheets[0].cssRules) {
  if (media) media.mediaText = media.mediaText === "print" ? "all" : "not all";
}
dispatchEvent(new Event("beforeprint"));
"""


def assert_readable(page):
    assert len(page.all("td")) > 10
    assert page.driver.execute_script(UNREADABLE) == []
    assert page.driver.execute_script(
        "const root = document.documentElement; return root.scrollWidth <= root.clientWidth"
    )


@pytest.fixture(
    params=["live", "leak.pickle.gz", "oom_capacity.pickle.gz", "ranks", "../formats/trainer.log"]
)
def recording(request):
    return request.getfixturevalue("live_recording") if request.param == "live" else SNAPSHOTS / request.param


def test_tables_are_readable_at_any_width(show, recording):
    page = show(recording)
    for listing in ["Stack tree", "Largest blocks"]:
        page.resize(1360)
        if page.all("#peak"):
            page.press(listing)
        for width in (390, 700, 960):
            page.resize(width)
            assert_readable(page)


def test_tables_are_readable_on_paper(show, recording):
    page = show(recording, width=PAPER_WIDTH)
    page.driver.execute_script(AS_ON_PAPER)
    assert_readable(page)


def test_paper_gets_the_rows_and_stacks_that_take_a_click(show, tmp_path):
    blocks = [(line * MIB, ("/app/model.py", line, "f")) for line in range(1, 251)]
    snapshot = holding(blocks, oom_at=999)
    snapshot["device_traces"][0][-1]["frames"] = [{"filename": "/app/late.py", "line": 4, "name": "ask"}]
    page = show(save(tmp_path / "run.pickle", snapshot), width=PAPER_WIDTH)
    page.driver.execute_script(AS_ON_PAPER)
    sites = page.one("#sites").text
    assert sites.count("model.py:") == 200
    assert "And 50 more rows." in sites
    assert page.one("#ooms .stack").text == "late.py:4 (ask)"


def test_paper_gets_every_device_and_the_screen_stays_as_it_was(show, tmp_path):
    page = show(save(tmp_path / "run.pickle", three_devices()))
    screen = page.one("main").get_property("textContent")
    keep = "addEventListener('beforeprint', () => document.body.dataset.printed = arguments[0].textContent)"
    page.driver.execute_script(keep, page.one("main"))
    assert base64.b64decode(page.driver.print_page()).startswith(b"%PDF")
    printed = page.one("body").get_attribute("data-printed")
    assert all(f"{name}.py:1 (f)" in printed for name in ("first", "second", "third"))
    assert printed.count("Events 0 to") == 3
    assert page.one("main").get_property("textContent") == screen


def test_paper_gets_every_rank(show):
    page = show(SNAPSHOTS / "ranks", width=PAPER_WIDTH)
    page.driver.execute_script(AS_ON_PAPER)
    assert [heading.text[:6] for heading in page.all(".subject")] == [f"Rank {rank}" for rank in (2, 0, 1, 3)]
    assert [plot.is_displayed() for plot in page.all(".plot")] == [True] * 4
