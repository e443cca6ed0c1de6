"""A finding names the variable that holds the memory, and a block says what it is."""

import json

import pytest
from program import summary, tidemark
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
