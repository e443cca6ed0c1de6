"""A finding names the variable that holds the memory, and a block says what it is."""

import json

import pytest
from program import SANITIZED, summary, tidemark
from recorder import ATTACHABLE, CPP_EXAMPLE, advance, allocations, attached, record, running, script, trainer


def growth_in(path):
    report = summary(path)
    [device] = report["devices"]
    return device["leaks"] + device["growing"] + (device["cycles"] or []) + (report["host_growth"] or [])


HOLDERS = {
    "view": "view():trainer.meter.values[*]",
    "global_list": "HISTORY[*]",
    "several_lines": "several_lines():records[*][*]",
    "dictionary": "dictionary():by_patient[*]",
    "made_up_attributes": "made_up_attributes():store[*]",
    "slots": "slots():results[*].logits",
    "in_queue": "in_queue():pending.queue[*]",
    "closure": "closure():callbacks[*].<lambda>():kept",
    "partial": "partial():callbacks[*].args[*]",
    "generator": "generator():readers[*].rows():matrix",
    "traceback": "traceback():errors[*].__traceback__.validate():scaled",
    "hook": "model.head._forward_hooks[*].<lambda>():kept",
    "cache": "mask_for[*]",
    "gradient": "gradient():inputs[*].grad",
    "graph": "graph():total.grad_fn",
    "custom_function": "custom_function():losses[*].grad_fn",
    "checkpointed": "checkpointed():losses[*].grad_fn",
    "array": "array():arrays[*]",
    "tensor_as_array": "tensor_as_array():arrays[*]",
    "objects": "objects():rows[*][*]",
    "linked_list": "linked_list():newest.previous.value",
    "cycle": "<cycle: Link.previous>.value",
    "other_thread": "work():outputs[*]",
    "thread_local": "thread_local():local.outputs[*]",
    "class_attribute": "Registry.seen[*]",
    "library_global": "logging.kept_for_later[*]",
    "comprehension": "comprehension():<comprehension>[*]",
    "concatenated": "concatenated():history",
    "frozen": "frozen():outputs[*]",
    "native": "<no Python object>",
    "touchy": "touchy():boxes[*].value",
}


@pytest.mark.parametrize("kind", HOLDERS)
def test_each_kind_of_holder(out, kind):
    record(out, trainer("keepers", kind))
    assert growth_in(out)[0]["held_by"][0]["path"] == HOLDERS[kind]
    assert "secret" not in json.dumps(summary(out)) + str(allocations(out))


@pytest.mark.skipif(SANITIZED, reason="a search may outlast its limit")
def test_a_search_of_an_ordinary_heap_comes_to_its_end(out):
    record(out, trainer("keepers", "native"))
    assert "cut short" not in " ".join(summary(out)["notes"])


def test_a_finding_says_what_the_blocks_are(out):
    record(out, trainer("keepers", "view"))
    [device] = summary(out)["devices"]
    assert device["findings"][0].startswith(
        "256.0 KiB more every step is held by `view():trainer.meter.values[*]`: 40 x float32[64, 1024]"
    )
    assert "by aten::addmm in `head`" in device["findings"][0]
    assert "kept as a 4.0 KiB view" in device["findings"][0]
    # Most of them were born after the last search.
    assert device["top_holders"][0]["path"] == HOLDERS["view"]
    assert device["top_holders"][0]["bytes"] >= 38 * 256 * 1024
    kept = allocations(out, "--filter", "holder:meter.values op:addmm dtype:float32 module:head")
    assert 38 <= len(kept) <= 40
    assert allocations(out, "--filter", "dtype:bfloat16") == []
    assert HOLDERS["view"] in tidemark("check", out, "--no-leaks", status=1).stdout


def test_one_holder_is_one_finding(out):
    record(out, trainer("keepers", "several_lines"))
    [leak] = growth_in(out)
    assert (leak["bytes_per_step"], len(leak["other_sites"])) == (3 * 256 * 1024, 2)


def test_blocks_have_their_names_and_their_nodes(out):
    record(out, trainer("keepers", "view"))
    rows = allocations(out)
    named = {row["name"]: (row["category"], row["shape"]) for row in rows}
    assert named["head.weight"] == ("parameters", "[1024, 256]")
    assert named["grad of head.weight"][0] == "gradients"
    assert named["exp_avg of body.bias"] == ("optimizer_state", "[256]")
    hidden = [row for row in rows if row["module"] == "act" and row["saved_by"]]
    assert len(hidden) == 40
    assert {(row["dtype"], row["shape"]) for row in hidden} == {("float32", "[64, 256]")}


def test_a_custom_function_is_the_node_that_saves(out):
    program = """
        class Gate(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                ctx.save_for_backward(x > 0)
                return x.abs()
            @staticmethod
            def backward(ctx, gradient):
                return gradient * ctx.saved_tensors[0]
        weight = torch.ones(777, requires_grad=True)
        for _ in range(5):
            Gate.apply(weight).sum().backward()
    """
    record(out, script(program))
    saved = [(row["op"], row["saved_by"]) for row in allocations(out) if row["saved_by"]]
    assert saved == [("aten::gt", "GateBackward")] * 5


def test_libtorch_blocks_are_identified(out):
    record(out, [*CPP_EXAMPLE, "--steps", 5])
    rows = allocations(out)
    assert any(row["name"].endswith(".weight") and row["category"] == "parameters" for row in rows)
    assert any(row["op"] == "aten::addmm" and row["dtype"] == "float32" for row in rows)


@pytest.mark.parametrize("in_python", [False, True], ids=["cpp", "python"])
def test_with_native_stacks_late_steps_are_identified_like_early_ones(out, in_python):
    # Enough allocations to pass all that the recorder would ever observe.
    program = """
        model = torch.nn.Sequential(*(torch.nn.Linear(4, 4) for _ in range(30)))
        for _ in range(900):
            model(torch.ones(2, 4)).sum().backward()
    """
    record(out, script(program) if in_python else [*CPP_EXAMPLE, "--steps", 1100], "--stacks", "all")
    rows = allocations(out)
    steps = ("5", "890" if in_python else "1090")
    early, late = ([(row["op"], row["saved_by"]) for row in rows if row["step"] == step] for step in steps)
    assert ("aten::addmm", "AddmmBackward0" if in_python else "GeluBackward0") in early
    assert early == late


def test_no_block_of_a_long_call_gets_the_operator_of_another(out):
    program = """
        def run(x):
            for operator in [torch.sin] * 40 + [torch.cos] * 40:
                x = operator(x)
        for _ in range(3):
            run(torch.ones(123))
    """
    record(out, script(program))
    operators = [row["op"] for row in allocations(out) if row["function"] == "run"]
    assert len(operators) == 240
    assert operators[0] == "aten::sin"
    assert "aten::sin" not in operators[40:80]


def test_the_late_blocks_of_one_operator_have_that_operator(out):
    program = """
        rnn = torch.nn.GRU(8, 8)
        for _ in range(3):
            rnn(torch.ones(30, 2, 8))[0].sum().backward()
    """
    record(out, script(program))
    rows = [row for row in allocations(out) if row["shape"] == "[2, 8]"]
    assert all(row["op"].startswith("aten::") for row in rows)
    assert {row["saved_by"] for row in rows if row["op"] == "aten::gru"} == {"autograd"}


def test_an_oom_lists_who_holds_the_memory(out):
    program = """
        def main():
            hoard = [torch.ones(1 << 20) for _ in range(3)]
            torch.empty(1 << 50, dtype=torch.uint8)
        main()
    """
    record(out, script(program), status=1)
    [oom] = summary(out)["devices"][0]["ooms"]
    assert oom["held_by"] == [{"path": "main():hoard[*]", "bytes": 12 << 20}]


def test_after_an_attach(out):
    program = """
        import time
        def main():
            outputs = []
            while True:
                outputs.append(torch.ones(1 << 16))
                print(flush=True)
                time.sleep(0.005)
        main()
    """
    with running(*ATTACHABLE, *script(program)) as process:
        advance(process, 1)
        with attached(process.pid, out):
            advance(process, 100)
    assert growth_in(out)[0]["held_by"][0]["path"] == "main():outputs[*]"


def test_a_cache_of_keys_and_values_is_a_category(out):
    program = """
        past_key_values = []
        for _ in range(50):
            past_key_values.append(torch.ones(1 << 16))
    """
    record(out, script(program))
    assert summary(out)["devices"][0]["at_peak"]["kv_cache"] == 50 << 18


def test_a_huge_heap_ends_the_search_with_a_note(out):
    record(out, trainer("keepers", "huge_heap"))
    assert "a search for holders was cut short" in " ".join(summary(out)["notes"])
    assert growth_in(out)[0]["held_by"][0]["path"] == HOLDERS["view"]
