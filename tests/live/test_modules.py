"""Module figures, against counters that share no code with the recorder."""

import re

import pytest
from program import BIN, summary
from recorder import CPP_EXAMPLE, MIB, allocations, last_json, modules_of, record, script, trainer, unrecorded

FLOAT = 4


def recorded(tmp_path, command):
    result = record(tmp_path / "run.tidemark", command)
    return result, summary(tmp_path / "run.tidemark")


@pytest.mark.parametrize("way", ["plain", "frozen", "checkpoint", "reentrant", "ddp", "fsdp"])
def test_saved_bytes_equal_a_hook_counter(tmp_path, way):
    result, report = recorded(tmp_path, trainer("variants", way))
    assert result.stdout == unrecorded(trainer("variants", way))
    modules = modules_of(report)
    expected = last_json(unrecorded(trainer("variants", way, "count")))
    called = {name: module for name, module in modules.items() if module["calls"]}
    assert len(called) == 11
    for name, module in called.items():
        assert module["saved_bytes"] == expected.get(name, 0), name
        assert module["calls"] == 1
        assert module["rss_delta"] is not None
    assert (modules[""]["class"], modules["blocks.1"]["class"]) == ("Network", "Block")
    assert len(report["devices"][0]["steps"]) == 4


def test_activations_count_each_storage_once_and_no_weight(tmp_path):
    modules = modules_of(recorded(tmp_path, trainer("variants", "plain"))[1])
    narrow, wide, statistics = 128 * 64 * FLOAT, 128 * 256 * FLOAT, 2 * 128 * FLOAT
    assert modules["blocks.0.up"]["activation_bytes"] == narrow
    assert modules["blocks.0.up"]["saved_bytes"] == narrow + 64 * 256 * FLOAT
    assert modules["blocks.0"]["activation_bytes"] == 2 * narrow + statistics + 3 * wide


def test_compiling_is_unchanged(tmp_path):
    result, report = recorded(tmp_path, trainer("variants", "compile"))
    assert result.stdout == unrecorded(trainer("variants", "compile"))
    assert last_json(result.stdout)["graphs"] == 1
    assert modules_of(report)[""]["saved_bytes"] > 0
    assert len(report["devices"][0]["steps"]) == 4


def test_cpp_modules_by_name(tmp_path):
    modules = modules_of(recorded(tmp_path, CPP_EXAMPLE)[1])
    assert [(name, module["class"]) for name, module in modules.items()][:4] == [
        ("", "Network"),
        ("first", "Block"),
        ("first.up", "Linear"),
        ("first.down", "Linear"),
    ]
    assert modules["second.down"]["saved_bytes"] == (256 * 512 + 512 * 128) * FLOAT
    assert modules["second.down"]["activation_bytes"] == 256 * 512 * FLOAT
    assert modules["second.down"]["rss_delta"] is not None


def test_cpp_modules_without_the_header(tmp_path):
    # With the name that it looks up spoilt, the header does nothing.
    program = tmp_path / "trainer"
    program.write_bytes(
        (BIN / "example_trainer").read_bytes().replace(b"tidemark_agent_v1", b"tidemark_agent_v0")
    )
    program.chmod(0o700)
    modules = modules_of(recorded(tmp_path, [program])[1])
    named = modules_of(recorded(tmp_path, CPP_EXAMPLE)[1])
    assert modules["Network"]["saved_bytes"] == named[""]["saved_bytes"]
    assert modules["Network.Block.Linear"]["saved_bytes"] == sum(
        module["saved_bytes"] for module in named.values() if module["class"] == "Linear"
    )
    assert modules["Network.Block"]["rss_delta"] is not None


@pytest.mark.parametrize(("passes", "alive"), [("one by one", 1), ("together", 8)])
def test_activations_are_what_is_kept_at_one_time(tmp_path, passes, alive):
    text = """
        model = torch.nn.Sequential(torch.nn.Linear(64, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 1))
        optimizer = torch.optim.SGD(model.parameters(), 0.01)
        batches = [torch.randn(256, 64) for _ in range(8)]
        for step in range(3):
            losses = (model(batch).mean() for batch in batches)
            for loss in list(losses) if sys.argv[1] == "together" else losses:
                loss.backward()
            optimizer.step()
    """
    modules = modules_of(recorded(tmp_path, script(text, passes))[1])
    assert modules[""]["activation_bytes"] == alive * (MIB + 256 * 64 * FLOAT)
    assert modules["0"]["activation_bytes"] == alive * 256 * 64 * FLOAT


def test_backward_on_another_thread_gives_the_same_figures(tmp_path):
    text = """
        from concurrent.futures import ThreadPoolExecutor
        from torch.utils.checkpoint import checkpoint_sequential
        from torch.nn import GELU, Linear
        wide = lambda width: torch.nn.Sequential(Linear(8, width), GELU(), Linear(width, 8))
        model = torch.nn.Sequential(*[wide(8 * number) for number in range(1, 25)])
        optimizer, thread = torch.optim.SGD(model.parameters(), 0), ThreadPoolExecutor(1)
        for step in range(30):
            x = torch.randn(32, 8, requires_grad=True)
            loss = checkpoint_sequential(model, 24, x, use_reentrant=True).sum()
            thread.submit(loss.backward).result() if sys.argv[1] == "other" else loss.backward()
            optimizer.step()
            optimizer.zero_grad()
    """

    def by_module(thread):
        recorded(tmp_path, script(text, thread))
        return [(row["module"], row["requested"]) for row in allocations(tmp_path / "run.tidemark")]

    assert by_module("other") == by_module("same")


def test_a_model_that_is_150_levels_deep(tmp_path):
    text = """
        model = torch.nn.Linear(4, 4)
        for level in range(150):
            model = torch.nn.Sequential(model)
        model(torch.ones(4)).sum().backward()
    """
    deepest = modules_of(recorded(tmp_path, script(text))[1])[".".join("0" * 150)]
    assert (deepest["class"], deepest["calls"], deepest["activation_bytes"]) == ("Linear", 1, 4 * FLOAT)


def test_scripted_modules_have_their_parameters(tmp_path):
    text = "torch.jit.script(torch.nn.Sequential(torch.nn.Linear(4, 4)))(torch.ones(4))"
    assert modules_of(recorded(tmp_path, script(text))[1])[""]["parameter_bytes"] == 20 * FLOAT


def test_a_module_that_is_called_from_several_places_has_the_stack_of_each(out):
    program = """
        model = torch.nn.Sequential(torch.nn.Sequential(torch.nn.Linear(4, 4)))
        def train(): return model(torch.ones(3, 4))
        def evaluate(): return model(torch.ones(5, 4))
        def test(): return evaluate()
        for _ in range(3):
            train(), evaluate(), test()
    """
    record(out, script(program))
    outputs = [row for row in allocations(out) if row["op"] == "aten::addmm"]
    callers = [re.findall(r"\((train|evaluate|test)\)", row["stack"]) for row in outputs]
    assert callers == [["train"], ["evaluate"], ["test", "evaluate"]] * 3
