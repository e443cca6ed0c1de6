"""The page's filter and the command line's are two programs. Here both get the same cases."""

from program import summary, tidemark
from trainer import SNAPSHOTS, holding, save

LEAK = SNAPSHOTS / "leak.pickle.gz"
MAIN = ("/x/ann/main.py", 3, "main")
TORCH = "/opt/env/site-packages/torch"
STACKS = [
    [("/x/ann/lab/model.py", 18, "forward"), MAIN],
    [("/x/ann/lab/model.py", 180, "forward"), MAIN],
    [("/x/ann/lab/model.py", 18, "forward"), (f"{TORCH}/nn/modules/module.py", 5, "_call_impl"), MAIN],
    [(f"{TORCH}/optim/adam.py", 18, "step"), ("/x/ann/lab/train.py", 1, "fit"), MAIN],
    [("/x/ann/my data/load[1].py", 2, "read"), MAIN],
    [("C:\\proj\\win.py", 4, "forward_pass")],
    [("kernel.cpp", 9, "at::native::empty(int)")],
    [],
]
# Each block has a bit of its own, so equal bytes are the same blocks.
SMALL = holding([(512 << bit, *stack) for bit, stack in enumerate(STACKS)])
FILTERS = r"""
model.py
model.py:18
model.py:180
model.py:1
path:model.py:18
-model.py:18
*.py
*.py:18
:18
/main.py
lab/
lab\model.py
lab/*.py
m?del.py
[lm]odel.py
[!m]odel.py
[a-n]odel.*
[z-a]odel.py
load[1].py
load[
"my data/"
path:"my data/" path:train.py
model.py train.py
model.py path:train.py
main.py -model.py -optim/
forward
fn:forward
fn:*_pass
path:forward
fn:forward -path:win.py
module.py
-fn:_call_impl
at::native
empty(int)
Model.py
nothing_at_all
category:other
-category:oth
""".strip().splitlines()
REAL_FILTERS = [
    "model.py",
    "-metrics.py",
    "metrics.py:14",
    "*.py",
    "fn:backward",
    "module.py",
    "category:act category:param",
    "category:activations -model.py:29",
]


def type_filter(page, text):
    script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
    page.driver.execute_script(script, page.one("#filter"), text)
    return page.one("#filtered").text


def assert_agrees(page, path, text):
    status = type_filter(page, text)
    device = summary(path, f"--filter={text}")["devices"][0]
    assert "cannot" not in status, text
    assert page.sizes("#hidden-bytes") == [device["hidden_by_filter"]], text
    return device


def test_both_hide_the_same_blocks(show, tmp_path):
    path = save(tmp_path / "run.pickle", SMALL)
    page = show(path)
    for text in FILTERS:
        device = assert_agrees(page, path, text)
        assert page.sizes("#visible") == [device["peak_active"] - device["hidden_by_filter"]], text


def test_both_list_the_same_sites_and_leaks_of_a_real_run(show):
    page = show(LEAK)
    for text in REAL_FILTERS:
        device = assert_agrees(page, LEAK, text)
        assert page.sizes("#sites") == [site["bytes"] for site in device["top_sites"][:12]], text
        trends = device["leaks"] + device["growing"] + device["cycles"]
        assert len(page.all("#trends tbody tr")) == len(trends), text


def test_both_refuse_the_same_filters(show):
    page = show(LEAK)
    whole = page.sizes("#visible")
    for text in ['"open', "path:", "-", "colour:red", "category:cheese"]:
        status = type_filter(page, text)
        reason = status.removeprefix("The filter is not applied: ").split(";")[0].rstrip(".")
        assert reason in tidemark("summary", LEAK, f"--filter={text}", status=2).stderr
        assert page.sizes("#visible") == whole


def test_it_says_what_it_cannot_evaluate(show):
    page = show(LEAK)
    whole = page.sizes("#visible")
    for text in ["size > 1 MiB", "step:3", "-module:head", "-/home/ml/lab/model.py"]:
        assert f"cannot evaluate “{text.replace(' ', '')}”" in type_filter(page, text)
        assert page.sizes("#visible") == whole


def test_merged_stacks_are_filtered_too(show, tmp_path):
    root = ("/app/train.py", 1, "main")
    blocks = [(512 * line, (f"/app/{'ab'[line % 2]}.py", line, "f"), root) for line in range(1, 2600)]
    path = save(tmp_path / "many.pickle", holding(blocks))
    page = show(path)
    for text in ["train.py", "-train.py", "a.py", "-b.py", "fn:main", "*.py", "c.py"]:
        assert_agrees(page, path, text)
    assert "cannot evaluate" in type_filter(page, "a.py:2")
    assert page.sizes("#visible") == page.sizes("#unsure-bytes") == [sum(range(2, 600, 2)) * 512]


def test_a_common_caller_is_known_however_unlike_the_merged_stacks_are(show, tmp_path):
    blocks = [(512 * i, (f"/app/m{i}.py", 1, f"f{i}"), ("/app/train.py", i, "main")) for i in range(1, 2600)]
    path = save(tmp_path / "many.pickle", holding(blocks))
    assert assert_agrees(show(path), path, "train.py")["hidden_by_filter"] == 0


def test_a_filter_that_matches_nothing_says_so(show):
    page = show(LEAK)
    page.one("#filter").send_keys("nothing_at_all")
    assert "matches nothing" in page.one("#filtered").text
    assert page.one(".plot .empty").text == "No block matches the filter."
    assert page.texts("h2:has(.badge)") == ["Findingsnot filtered", "Stepsnot filtered"]
    type_filter(page, "")
    assert page.all("h2 .badge") == page.all(".plot .empty") == []


def test_so_does_one_that_the_page_was_written_with(show):
    page = show(LEAK, "--filter", "nothing_at_all")
    assert page.one(".plot .empty").text == "No block matches the filter."
