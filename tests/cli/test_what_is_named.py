"""Which device, line and phase a summary leads with."""

from program import summary, tidemark
from trainer import MIB, holding, of_size, save

MAIN = ("/app/train.py", 9, "main")


def test_the_device_that_ran_out_of_memory_comes_first(tmp_path):
    busy = holding([(MIB, MAIN)] * 20)
    failed = of_size(1, oom_at=9, device=1)
    both = {
        "segments": busy["segments"] + failed["segments"],
        "device_traces": [busy["device_traces"][0], failed["device_traces"][1]],
    }
    assert tidemark("summary", save(tmp_path / "two.pickle", both)).stdout.startswith("Device 1")


def test_library_lines_are_named_beneath_a_line_that_has_most_of_the_peak(tmp_path):
    library = "/env/site-packages/transformers/modeling.py"
    snapshot = holding([(8 * MIB, (library, 70, "attend"), MAIN), (2 * MIB, (library, 90, "project"), MAIN)])
    [device] = summary(save(tmp_path / "one.pickle", snapshot))["devices"]
    expected = "Beneath the first: modeling.py:70 (attend) 8.0 MiB, modeling.py:90 (project) 2.0 MiB."
    assert expected in device["findings"][0]


def test_generated_code_is_not_the_users_wherever_its_cache_is(tmp_path):
    generated = ("/app/cache/xy/c" + "xy7" * 17 + ".py", 40, "call")
    [device] = summary(save(tmp_path / "one.pickle", holding([(MIB, generated, MAIN)])))["devices"]
    assert device["top_sites"][0]["site"] == "/app/train.py:9"
