"""What the report's timeline shows, and how it answers to a mouse, keys and fingers."""

import pytest
from program import summary
from recordings import churning
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from trainer import MIB, SNAPSHOTS, holding, save

LEAK = SNAPSHOTS / "leak.pickle.gz"
OKABE_ITO = ["0072b2", "e69f00", "009e73", "cc79a7", "56b4e9", "d55e00", "f0e442"]
COLUMN = """
const canvas = document.querySelector("canvas");
const x = Math.floor(arguments[0] * (canvas.width - 1));
return [...canvas.getContext("2d").getImageData(x, 0, 1, canvas.height).data];
"""


def place(page, across, up):
    """A point of the plot, given in shares of its size."""
    box = page.driver.execute_script(
        "return arguments[0].getBoundingClientRect()", page.center(page.one(".plot"))
    )
    return round(box["left"] + across * box["width"]), round(box["bottom"] - up * box["height"])


def point_at(page, across, up):
    actions = ActionBuilder(page.driver, duration=0)
    actions.pointer_action.move_to_location(*place(page, across, up))
    page.wait_for_frames()
    actions.perform()
    return page.one("#tip")


def keys(page, text):
    ActionChains(page.driver, 0).send_keys(text).perform()


def span(page):
    first, last = page.visible_events()
    return last - first + 1


def solid_colors(page, across):
    """Of the pixels in a column that are not faded, from the top down."""
    data = page.driver.execute_script(COLUMN, across)
    return [bytes(data[at : at + 3]).hex() for at in range(0, len(data), 4) if data[at + 3] == 255]


def touch(page, *paths):
    """Each path is a finger's points, from where it goes down to where it lifts."""
    actions = ActionBuilder(page.driver)
    for index, path in enumerate(paths):
        finger = actions.add_pointer_input("touch", f"finger{index}")
        for at, share in enumerate(path):
            x, y = place(page, *share)
            finger.create_pointer_move(duration=0, x=x, y=y, origin="viewport")
            if at == 0:
                finger.create_pointer_down(button=0)
        finger.create_pointer_up(0)
    page.wait_for_frames()
    actions.perform()


def test_a_drag_zooms(show):
    page = show(LEAK)
    whole = page.visible_events()
    plot = page.center(page.one(".plot"))
    before = solid_colors(page, 0.1)
    quarter = plot.size["width"] // 4
    ActionChains(page.driver, 0).click_and_hold(plot).move_by_offset(quarter, 0).release().perform()
    assert page.visible_events() == pytest.approx([whole[1] / 2, whole[1] * 3 / 4], rel=0.01)
    assert solid_colors(page, 0.1) != before
    assert "train.py:8 (__init__)" in point_at(page, 0.5, 0.015).text
    page.press("step 3")
    assert page.sizes("#visible") == [summary(LEAK)["devices"][0]["steps"][3]["peak_allocated"]]
    page.press("Show all")
    assert page.visible_events() == whole


def test_a_sampled_timeline_still_tells_single_blocks(show, tmp_path):
    page = show(save(tmp_path / "run.pickle", churning(30_000, spike_at=15_000)))
    assert "samples" in page.one("#timeline").text
    assert page.all("#kept") == []
    for up, size, caller in [(0.15, 4 * MIB, "first"), (0.5, 4 * MIB, "first"), (0.72, 2 * MIB, "second")]:
        tip = point_at(page, 0.2, up)
        assert "One block of" in tip.text
        assert page.sizes("#tip .amount") == [size]
        assert f"({caller})" in tip.text
        assert page.sizes("#tip .layer-total") == [10 * MIB]
    ActionChains(page.driver, 0).click().perform()
    assert page.sizes("#picked .amount") == [2 * MIB]


def test_with_too_many_blocks_it_keeps_those_that_matter_and_marks_them(show, tmp_path):
    page = show(save(tmp_path / "run.pickle", churning(310_000, spike_at=155_000)))
    assert len(page.all(".overlay .kept")) == len(page.all("#kept button")) == 3
    assert "from this stack" in point_at(page, 0.25, 0.15).text
    assert page.sizes("#tip .amount") == [8 * MIB]
    page.center(page.all("#kept button")[1]).click()
    assert page.sizes("#visible") == [11 * MIB]
    assert "One block of" in point_at(page, 0.3, 0.15).text
    assert page.sizes("#tip .amount") == [4 * MIB]


def test_rss_does_not_flatten_the_tensors(show, live_recording):
    page = show(live_recording)
    height = page.one(".plot").size["height"]
    assert max(len(solid_colors(page, across / 10)) for across in range(10)) > height / 2
    assert page.one(".line-switch").text.startswith("RSS, up to")
    page.center(page.one(".line-switch")).click()
    assert "RSS" in page.texts(".overlay text")
    assert len(solid_colors(page, 0.5)) < height / 3


def test_a_finding_lights_its_blocks(show):
    page = show(LEAK)
    before = solid_colors(page, 1)
    page.one("#findings .warning h3").click()
    device = summary(LEAK)["devices"][0]
    share = device["leaks"][0]["bytes"] / device["final_requested"]
    assert len(solid_colors(page, 1)) == pytest.approx(share * len(before), abs=3)
    assert "metrics.py:14" in page.one("#lit").text
    page.press("Clear")
    assert solid_colors(page, 1) == before


def test_an_oom_goes_to_its_step(show):
    page = show(SNAPSHOTS / "oom_capacity.pickle.gz")
    whole = span(page)
    page.one("#findings .danger .action").click()
    assert span(page) < whole / 2
    assert "out of memory" in page.texts(".overlay text")


def test_the_largest_sites_have_distinct_colours_and_the_legend_lights_them(show, tmp_path):
    blocks = [((30 - line) * MIB, ("/app/model.py", line, "f")) for line in range(1, 15)]
    page = show(save(tmp_path / "run.pickle", holding(blocks)))
    names = page.texts("#timeline .legend button")
    assert names == [f"model.py:{line} (f)" for line in range(1, 11)] + ["smaller sites"]
    colors = []
    for entry in page.all("#timeline .legend button")[:10]:
        page.center(entry).click()
        lit = solid_colors(page, 1)
        assert len(set(lit[1:])) == 1  # below the block's edge
        colors.append(lit[-1])
    assert colors[:7] == OKABE_ITO
    assert len(set(colors)) == 10


def test_keys_work_under_the_mouse_without_a_click(show):
    page = show(LEAK)
    whole = span(page)
    before = point_at(page, 0.5, 0.1).text
    keys(page, "wW")
    assert span(page) == pytest.approx(whole / 1.5**2, abs=2)
    zoomed = page.visible_events()
    keys(page, "d")
    assert page.visible_events()[0] > zoomed[0]
    assert page.one("#tip").text.split(" · ")[0] not in ("", before.split(" · ")[0])
    keys(page, "a")
    ActionChains(page.driver, 0).key_down(Keys.CONTROL).send_keys("a").key_up(Keys.CONTROL).perform()
    assert page.visible_events() == zoomed
    keys(page, "ss")
    assert span(page) == whole


def test_keys_go_to_the_peak_but_not_from_the_filter_box(show):
    page = show(LEAK)
    whole = span(page)
    point_at(page, 0.5, 0.1)
    page.one("#filter").send_keys("p")
    assert span(page) == whole
    page.one("#filter").send_keys(Keys.BACKSPACE)
    point_at(page, 0.5, 1.2)
    page.one(".plot").send_keys("p")
    assert span(page) < whole / 10
    assert page.sizes("#visible") == [summary(LEAK)["devices"][0]["peak_active"]]


def test_the_wheel_scrolls_the_page_even_after_a_click(show):
    page = show(LEAK)
    whole = span(page)
    point_at(page, 0.5, 0.1)
    ActionChains(page.driver, 0).click().perform()
    before = page.driver.execute_script("return scrollY")
    ActionChains(page.driver, 0).scroll_from_origin(
        ScrollOrigin.from_element(page.one(".plot")), 0, -100
    ).perform()
    page.wait_until(f"return scrollY < {before}")
    assert span(page) == whole


def test_a_touchpad_pinch_zooms_by_as_much_as_the_fingers_move(show):
    page = show(LEAK)
    whole = span(page)
    # Browsers report a pinch to e times the size as turns that add up to 100.
    turn = (
        "arguments[0].dispatchEvent(new WheelEvent('wheel', {ctrlKey: true, deltaY: -2.5, cancelable: true}))"
    )
    page.driver.execute_script(f"for (let i = 0; i < 40; i++) {turn}", page.one(".plot"))
    assert span(page) == pytest.approx(whole / 2.718, rel=0.01)


def test_fingers_pinch_swipe_and_tap(show):
    page = show(LEAK)
    whole = span(page)
    touch(page, [(0.4, 0.5), (0.35, 0.5), (0.3, 0.5)], [(0.6, 0.5), (0.65, 0.5), (0.7, 0.5)])
    assert span(page) == pytest.approx(whole / 2, rel=0.02)
    first, last = page.visible_events()
    touch(page, [(0.6, 0.5), (0.5, 0.5), (0.4, 0.5)])
    moved = (last - first) / 5
    assert page.visible_events() == pytest.approx([first + moved, last + moved], rel=0.01)
    touch(page, [(0.5, 0.015)])
    assert "train.py:8 (__init__)" in page.one("#picked").text
    assert "One block of" in page.one("#tip").text
