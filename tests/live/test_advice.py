"""Each prediction against a run of the program with that change made."""

import json

import pytest
from program import summary, tidemark
from recorder import TRAINERS, line_of, record, script, trainer

WASTEFUL = TRAINERS / "wasteful.py"
SMALL_BATCH = ["--batch", 1, "--length", 8, "--width", 128]


def ask(*arguments):
    return json.loads(tidemark(*arguments, "--json").stdout)


def recorded(path, *arguments):
    record(path, trainer("wasteful", *arguments))
    return path


def peak_of(path):
    return summary(path)["devices"][0]["peak_allocated"]


@pytest.mark.parametrize(
    ("kind", "job", "line", "subject"),
    [
        ("checkpoint", ["transformer"], "each layer", "layers.*"),
        ("checkpoint", ["cnn", "--length", 32, "--depth", 10], "each layer", "layers.*"),
        ("last_use", ["transformer"], "the loss", "train_step():logits"),
        ("unused", ["transformer", "--average", *SMALL_BATCH], "the copy", "average"),
        ("foreach", ["transformer", *SMALL_BATCH], "the update", None),
        ("no_grad", ["transformer", "--validate", 4], "validation", None),
        ("gradients", ["transformer", "--validate", 4, "--batch", 2], "the update", None),
    ],
)
def test_a_change_gives_the_predicted_peak(tmp_path, kind, job, line, subject):
    plan = ask("advise", recorded(tmp_path / "before.tidemark", *job))
    advice = next(each for each in plan["advice"] if each["kind"] == kind)
    assert (advice["site"], advice["subject"]) == (line_of(WASTEFUL, line), subject)
    fixed = recorded(tmp_path / "after.tidemark", *job, "--fix", kind)
    assert advice["peak_allocated"] == pytest.approx(peak_of(fixed), rel=0.05)
    assert advice["saves"] == plan["peak_allocated"] - advice["peak_allocated"]
    if kind != "checkpoint":
        assert kind not in [each["kind"] for each in ask("advise", fixed)["advice"]]


def test_changes_together_are_replayed_and_not_added(tmp_path):
    plan = ask("advise", before := recorded(tmp_path / "before.tidemark", "transformer"))
    fixes = [word for each in plan["advice"] for word in ("--fix", each["kind"])]
    together = peak_of(recorded(tmp_path / "after.tidemark", "transformer", *fixes))
    assert plan["peak_allocated_with_all"] == pytest.approx(together, rel=0.05)
    assert summary(before)["devices"][0]["best_advice"]["text"] == plan["advice"][0]["text"]


HELD_PAST_ITS_NODE = """
    weight = torch.ones(4096, 1024, requires_grad=True)
    def step():
        wide = (torch.ones(1, 4096) @ weight) * torch.ones(512, 1)
        loss = wide.sin().sum()
        if "del" in sys.argv:
            del wide
        loss.backward(retain_graph="retain" in sys.argv)
        weight.grad = None
    for _ in range(6):
        step()
"""


def test_a_variable_that_outlasts_its_use_in_backward(out, tmp_path):
    record(out, script(HELD_PAST_ITS_NODE))
    [advice] = ask("advise", out)["advice"]
    assert "`del` it before calling backward()" in advice["text"]
    record(fixed := tmp_path / "fixed.tidemark", script(HELD_PAST_ITS_NODE, "del"))
    assert advice["peak_allocated"] == peak_of(fixed) < peak_of(out)


def test_a_del_frees_nothing_that_a_retained_graph_keeps(out):
    record(out, script(HELD_PAST_ITS_NODE, "retain"))
    assert [each["text"] for each in ask("advise", out)["advice"] if each["kind"] == "last_use"] == []


@pytest.mark.parametrize("way", ["reentrant", "not reentrant", "hooks"])
def test_a_del_frees_nothing_that_a_checkpoint_or_a_hook_keeps(out, way):
    program = """
        from torch.utils.checkpoint import checkpoint
        first, second = torch.nn.Linear(64, 1024), torch.nn.Linear(1024, 4096)
        def block(x):
            wide = second(x.relu())
            return wide.sin().cos().sum()
        def step():
            x = first(torch.ones(1024, 64))
            if sys.argv[1] == "hooks":
                with torch.autograd.graph.saved_tensors_hooks(lambda x: [x.detach()], lambda kept: kept[0]):
                    loss = block(x.sin())
            else:
                loss = checkpoint(block, x, use_reentrant=sys.argv[1] == "reentrant")
            del x
            loss.backward()
            first.zero_grad(), second.zero_grad()
        for _ in range(6):
            step()
    """
    record(out, script(program, way))
    assert [each["text"] for each in ask("advise", out)["advice"] if each["kind"] == "last_use"] == []


def test_a_tensor_that_only_backward_reads_is_not_unused(out):
    program = """
        mask = torch.ones(1024, 1024)
        model = torch.nn.Linear(1024, 1024)
        model.weight.register_hook(lambda gradient: gradient * mask)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for _ in range(6):
            model(torch.ones(1024)).sum().backward()
            optimizer.step()
    """
    record(out, script(program))
    assert [each["text"] for each in ask("advise", out)["advice"] if each["kind"] == "unused"] == []


def test_data_that_is_read_in_turns_or_in_evaluation_is_not_unused(out):
    program = """
import torch
batches = [torch.randn(256, 256) for _ in range(40)]
held_out = torch.randn(4096, 256)
model = torch.nn.Linear(256, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for batch in batches:
    model(batch).sum().backward()
    optimizer.step()
with torch.no_grad():
    model(held_out)
"""
    record(out, script(program))
    assert ask("advise", out)["advice"] == []


def test_fit_allows_for_the_square_of_the_length(tmp_path):
    def at(batch, length, *more):
        name = f"{batch}_{length}.tidemark"
        return recorded(tmp_path / name, "transformer", "--batch", batch, "--length", length, *more)

    files = [at(2, 32), at(4, 32, "--steps", 9), at(2, 64)]
    sizes = ["--sizes", "2,4,2", "--lengths", "32,32,64", "--length", 256]
    wanted = peak_of(at(10, 256, "--steps", 2))
    assert ask("fit", *files, *sizes, "--at", 10)["peak_allocated"] == pytest.approx(wanted, rel=0.01)
    assert ask("fit", *files, *sizes, "--limit", wanted * 102 // 100)["largest"] == 10


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (["--contrastive"], ["--contrastive"], "square of the batch size"),
        ([], ["--width", 96], "do not scale linearly"),
        ([], ["--batch", 4, "--length", 128], "do not scale linearly"),
        ([], ["--depth", 9], "not the same job"),
        ([], ["--batch", 4], "same batch size"),
    ],
)
def test_fit_refuses_with_the_cause(tmp_path, first, second, cause):
    small = recorded(tmp_path / "a.tidemark", "transformer", "--batch", 4, *first)
    large = recorded(tmp_path / "b.tidemark", "transformer", "--batch", 8, *second)
    assert cause in tidemark("fit", small, large, "--sizes", "4,8", "--at", 64, status=2).stderr
