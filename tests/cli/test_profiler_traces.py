"""Traces and timelines of torch.profiler: real ones made here, recorded ones, and broken ones."""

import gzip
import json
import warnings

import pytest
from program import DATA, summary, tidemark

FORMATS = DATA / "formats"


def memory(ts, size, address, total, reserved=2**21, device=(1, 0), tid=1, name="[memory]"):
    arguments = {"Bytes": size, "Addr": address, "Total Allocated": total, "Total Reserved": reserved}
    arguments |= {"Device Type": device[0], "Device Id": device[1]}
    arguments = {key: value for key, value in arguments.items() if value is not None}
    return {"ph": "i", "name": name, "pid": 1, "tid": tid, "ts": ts, "args": arguments}


def scope(name, ts, dur, cat="python_function", tid=1, **arguments):
    return {
        "ph": "X",
        "cat": cat,
        "name": name,
        "pid": 1,
        "tid": tid,
        "ts": ts,
        "dur": dur,
        "args": arguments,
    }


@pytest.fixture
def save(tmp_path):
    def write(content):
        if isinstance(content, list):
            content = json.dumps({"schemaVersion": 1, "traceEvents": content})
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def sites(device):
    return {site["site"]: site["bytes"] for site in device["top_sites"]}


@pytest.fixture(scope="module")
def profiled(tmp_path_factory):
    import torch
    from torch.cuda._memory_viz import profile_plot

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.up = torch.nn.Linear(64, 512)
            self.down = torch.nn.Linear(512, 8)

        def forward(self, x):
            return self.down(self.up(x).relu())

    def keep(kept):
        kept.append(torch.ones(5000))

    folder = tmp_path_factory.mktemp("profiled")
    net, kept = Net(), []
    optimizer = torch.optim.Adam(net.parameters())
    schedule = torch.profiler.schedule(wait=0, warmup=1, active=10, repeat=1)
    options = {"profile_memory": True, "with_stack": True, "record_shapes": True}
    with torch.profiler.profile(schedule=schedule, **options) as profiler:
        for _ in range(11):
            net(torch.randn(256, 64)).sum().backward()
            optimizer.step()
            optimizer.zero_grad()
            keep(kept)
            profiler.step()
    profiler.export_chrome_trace(str(folder / "trace.json"))
    with warnings.catch_warnings(action="ignore"):
        for name in ("timeline.json", "timeline.raw.json.gz"):
            profiler.export_memory_timeline(str(folder / name), device="cpu")
        (folder / "plot.html").write_text(profile_plot(profiler))
    with torch.profiler.profile() as profiler:
        net(torch.randn(2, 64))
    profiler.export_chrome_trace(str(folder / "no_memory.json"))
    return folder, keep.__code__.co_firstlineno


def test_real_trace_agrees_with_its_totals(profiled):
    folder, keep_line = profiled
    events = [
        e for e in json.loads((folder / "trace.json").read_text())["traceEvents"] if e["name"] == "[memory]"
    ]
    totals = [e["args"]["Total Allocated"] for e in sorted(events, key=lambda e: e["ts"])]
    [device] = summary(folder / "trace.json")["devices"]
    assert (device["kind"], device["events"]) == ("host", len(events))
    assert (device["peak_allocated"], device["final_allocated"]) == (max(totals), totals[-1])
    assert device["peak_reserved"] is None
    assert len(device["steps"]) == 10
    [leak] = device["leaks"]
    assert leak["site"].endswith(f"test_profiler_traces.py:{keep_line}")
    assert leak["bytes_per_step"] == 20000


def test_real_trace_has_modules(profiled):
    modules = {module["name"]: module for module in summary(profiled[0] / "trace.json")["modules"]}
    assert list(modules) == ["Net_0", "Net_0.Linear_0", "Net_0.Linear_1"]
    up = modules["Net_0.Linear_0"]
    assert (up["class"], up["calls"], up["forward_delta"]) == ("Linear", 1, 256 * 512 * 4)
    assert up["backward_peak"] >= 64 * 512 * 4


def test_real_timelines_agree_with_their_rows(profiled):
    folder = profiled[0]
    _, rows = json.loads((folder / "timeline.json").read_text())
    highest = max(rows, key=sum)
    [device] = summary(folder / "timeline.json")["devices"]
    assert (device["peak_allocated"], device["final_allocated"]) == (sum(highest), sum(rows[-1]))
    assert [
        device["at_peak"][key] for key in ("parameters", "optimizer_state", "activations", "gradients")
    ] == [highest[index] for index in (1, 2, 5, 6)]
    level = peak = 0
    for _, _, size, _ in json.loads(gzip.decompress((folder / "timeline.raw.json.gz").read_bytes())):
        level += size
        peak = max(peak, level)
    [device] = summary(folder / "timeline.raw.json.gz")["devices"]
    assert (device["peak_allocated"], device["final_allocated"]) == (peak, level)
    assert device["at_peak"]["parameters"] == highest[1]


def test_real_profile_plot_page(profiled):
    [device] = summary(profiled[0] / "plot.html")["devices"]
    assert (device["kind"], device["peak_reserved"]) == ("host", None)
    assert device["at_peak"]["parameters"] == 4 * (65 * 512 + 513 * 8)
    assert any("test_profiler_traces.py:" in site for site in sites(device))


def test_trace_without_memory_names_the_option(profiled):
    assert "profile_memory=True" in tidemark("summary", profiled[0] / "no_memory.json", status=2).stderr


def test_recorded_gpu_trace():
    truth = json.loads((FORMATS / "profiler_stacks.truth.json").read_text())
    result = summary(FORMATS / truth["file"])
    gpu, cpu = result["devices"]
    for key in ("peak_allocated", "final_allocated", "peak_reserved", "final_reserved"):
        assert gpu[key] == truth[key]
    assert (gpu["peak_requested"], gpu["peak_active"]) == (None, None)
    assert len(gpu["steps"]) == truth["steps"]
    assert cpu["kind"] == "host"
    assert not any(site.startswith("torch/") for site in sites(gpu))
    assert any("before the profiler started" in note for note in result["notes"])


@pytest.mark.parametrize(
    "name", ["profiler_stacks.pt.trace.json.gz", "memory_timeline.json.gz", "memory_timeline.raw.json.gz"]
)
def test_resaved_files_give_the_same_summary(name, save):
    data = json.loads(gzip.decompress((FORMATS / name).read_bytes()))
    expected = summary(FORMATS / name)
    pretty = json.dumps(data, indent="\t", sort_keys=True).replace("\n", "\r\n")
    for content in (
        json.dumps(data, separators=",:").encode(),
        pretty.encode("utf-8-sig"),
        pretty.encode("utf-16"),
    ):
        assert summary(save(content)) == expected


@pytest.mark.parametrize(
    ("name", "site", "function"),
    [
        (rb"lib\cuda\x.py(3): f", "lib\\cuda\\x.py:3", "f"),
        (rb"lib\new\train.py(3): f", "lib\\new\\train.py:3", "f"),
        (rb"lib\utils\train.py(3): f", "lib\\utils\\train.py:3", "f"),
        (rb'{"a": "b"}(3): f', '{"a": "b"}:3', "f"),
        (b'a.py(3): say "x", "y"', "a.py:3", 'say "x", "y"'),
        (b"a.py(3): f\xff\xc3\xa9", "a.py:3", "fé"),
        (b"a.py(3): f\n\x01g", "a.py:3", "f\n\x01g"),
    ],
)
def test_invalid_names(name, site, function, save):
    filler = [scope("aten::view", 100 + i, 1, "cpu_op") for i in range(3000)]
    events = [*filler, scope("NAME", 1, 5, odd="BARE"), memory(2, 1024, 4096, 1024), *filler]
    text = json.dumps({"info": {"backend": "BARE"}, "traceEvents": events}).encode()
    result = summary(save(text.replace(b"NAME", name).replace(b'"BARE"', b"N/A")))
    [top] = result["devices"][0]["top_sites"]
    assert (top["site"], top["function"], top["bytes"]) == (site, function, 1024)
    assert not any("Skipped" in note for note in result["notes"])


def test_an_event_beyond_repair_is_skipped_with_a_note(save):
    text = json.dumps([memory(1, 512, 4096, 512), scope("a", 1, 1, odd="BAD"), memory(2, 512, 8192, 1024)])
    result = summary(save(text.replace('"BAD"', "[1, 2}")))
    assert result["devices"][0]["peak_allocated"] == 1024
    assert "Skipped 1 event" in result["notes"][0]


def test_a_trace_cut_short_opens_with_a_note(save):
    text = json.dumps({"traceEvents": [memory(1, 512, 4096, 512), memory(2, 512, 8192, 1024)]})
    result = summary(save(text[:-30]))
    assert result["devices"][0]["peak_allocated"] == 512
    assert "cut short" in result["notes"][0]


def test_devices_threads_and_order(save):
    events = [
        memory(30, -512, 4096, 10240, device=(6, 1), tid=2),
        memory(10, 512, 4096, 10752, device=(6, 1)),
        memory(10, 2048, 2**63 + 4096, 2048, device=(12, 0), tid=2),
        memory(20, 7, 64, 7, reserved=0, device=(0, -1)),
        scope("a.py(1): main", 5, 20),
        scope("b.py(1): worker", 5, 40, tid=2),
        scope("c.py(1): on_the_gpu", 5, 40, "gpu_user_annotation"),
    ]
    xpu, hip, cpu = summary(save(events))["devices"]
    assert (xpu["index"], sites(xpu)) == (0, {"b.py:1": 2048})
    assert (hip["index"], hip["peak_allocated"], hip["final_allocated"]) == (1, 10752, 10240)
    assert sites(hip) == {"older than the recording": 10240, "a.py:1": 512}
    assert (cpu["peak_requested"], cpu["peak_reserved"]) == (7, None)


def test_the_level_follows_the_totals_where_events_are_missing(save):
    events = [memory(1, 512, 4096, 512), memory(2, 512, 8192, 9216), memory(3, -512, 4096, 512)]
    result = summary(save(events))
    assert (result["devices"][0]["peak_allocated"], result["devices"][0]["final_allocated"]) == (9216, 512)
    assert any("without an event 2 times" in note for note in result["notes"])


def test_an_annotation_may_outlive_the_call_that_opens_it(save):
    events = [
        scope("a.py(1): main", 0, 100),
        scope("a.py(5): __enter__", 10, 10),
        scope("region", 15, 50, "user_annotation"),
        memory(16, 512, 4096, 512),
        memory(30, 1024, 8192, 1536),
    ]
    assert sites(summary(save(events), "--filter", "fn:region")["devices"][0]) == {
        "a.py:1": 1024,
        "a.py:5": 512,
    }


def test_without_python_calls_the_site_is_the_operator(save):
    events = [
        scope("aten::add", 1, 9, "cpu_op"),
        scope("aten::empty", 2, 3, "cpu_op"),
        memory(3, 512, 4096, 512),
    ]
    result = summary(save(events))
    assert sites(result["devices"][0]) == {"aten::add": 512}
    assert any("with_stack=True" in note for note in result["notes"])


def test_out_of_memory(save):
    events = [memory(1, 2**20, 4096, 2**20), memory(2, 2**30, None, 2**20, name="[OutOfMemory]")]
    [device] = summary(save([scope("a.py(1): main", 0, 9), *events]))["devices"]
    [oom] = device["ooms"]
    assert (oom["size"], oom["cause"], oom["site"], oom["largest_free"]) == (
        2**30,
        "capacity",
        "a.py:1",
        None,
    )
    assert device["peak_allocated"] == 2**20


def test_a_trace_of_2021_has_sizes_only(save):
    events = [memory(ts, size, None, None, None) for ts, size in enumerate([-4096, 512, 1024, 4096, -512], 1)]
    operator = scope("aten::add", 1, 9, "Operator", tid="1", **{"Call stack": "a.py(7): f;a.py(2): main"})
    result = summary(save([*events, operator]))
    [device] = result["devices"]
    assert (device["peak_allocated"], device["final_allocated"], device["peak_reserved"]) == (
        5632,
        5120,
        None,
    )
    assert sites(device) == {"a.py:7": 5632}
    assert any("lower bounds" in note for note in result["notes"])


def test_a_page_with_a_trace(save):
    trace = json.dumps({"traceEvents": [scope("a.py(1): <\\/script>", 0, 9), memory(1, 512, 4096, 512)]})
    page = f'<!DOCTYPE html><script>if (x["traceEvents"]) y = {{"traceEvents": []}}</script><p>{trace}</p>'
    assert sites(summary(save(page))["devices"][0]) == {"a.py:1": 512}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[[], []]", "without events"),
        ("[[1, 2], [3, 4]]", "export_memory_timeline"),
        ("[[1], [[0, 1, 2]]]", "export_memory_timeline"),
        ('{"learning_rate": 0.1}', "not a memory snapshot"),
        ('{"a": ' + "[" * 200, "limit of 100 levels"),
        (json.dumps([memory(1, 2**60, 4096, 0)]), "bytes in a block"),
        (json.dumps([memory(1, 512, 4096, 512, device=(1, 5000))]), "4,096 devices"),
        ("<html><head><title>GPU Memory Timeline HTML</title></head></html>", "only a picture"),
        ("<!DOCTYPE html><script>let alloc_data = {}</script>", "PyTorch 2.0"),
        ("<!DOCTYPE html><p>Hello</p>", "holds no snapshot or trace"),
    ],
)
def test_refusals_name_the_cause(content, cause, save):
    assert cause in tidemark("summary", save(content), status=2).stderr
