"""The cache of built graphs. The graph here is the overflow probe, which needs no build."""

import errno
from pathlib import Path

import pytest
from onnx import parser

from core.engines import cpu_features, onnx_cpu, select
from core.engines.cpu_features import OVERFLOW_PROBE
from core.engines.graph_cache import KEPT, cache_folder, cached_graphs
from core.engines.onnx_cpu import STAGES
from core.model.storage import load_model

PROBE_TEXT = """
<ir_version: 10, opset_import: ["" : 20]>
probe (uint8[4,4] x) => (int32[4,1] y) <int8[4,1] w = {127, 127, 127, 127}> {
    y = MatMulInteger(x, w)
}
"""


@pytest.fixture(autouse=True)
def builds(monkeypatch, tmp_path):
    def build(model, folder):
        built.append([(folder / f"{name}.onnx").write_bytes(OVERFLOW_PROBE) for name in STAGES])

    built = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(onnx_cpu, "_build", build)
    return built


@pytest.fixture
def model(colour_model):
    return load_model(colour_model)


def flip_a_bit_of_a_weight():
    [graph] = cache_folder().glob("*/late.onnx")
    graph.write_bytes(graph.read_bytes().replace(b"\x7f", b"\x7e", 1))
    return graph


def make_read_only(monkeypatch):
    def refuse(*args, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    for method in ("mkdir", "unlink"):
        monkeypatch.setattr(Path, method, refuse)
    monkeypatch.setattr("os.utime", refuse)


def test_the_probe_is_its_text():
    assert parser.parse_model(PROBE_TEXT).SerializeToString() == OVERFLOW_PROBE


def test_one_flipped_bit_has_the_graph_built_again(model, builds, caplog):
    for _ in range(2):
        select.open_engine(model, "cpu")
    assert len(builds) == 1
    graph = flip_a_bit_of_a_weight()
    assert select.open_engine(model, "cpu").info.kind == "fast"
    assert (len(builds), graph.read_bytes()) == (2, OVERFLOW_PROBE) and "damaged" in caplog.text


def test_a_graph_damaged_after_the_start_is_not_read_again(model, monkeypatch):
    monkeypatch.setattr(onnx_cpu, "_cores", lambda: 2)
    engine = select.open_engine(model, "cpu")
    flip_a_bit_of_a_weight()
    assert engine._narrow == engine._wide


def test_a_read_only_cache_serves_an_intact_graph_and_no_other(model, monkeypatch):
    select.open_engine(model, "cpu")
    with monkeypatch.context() as patch:
        make_read_only(patch)
        assert str(select.open_engine(model, "cpu").info) == "the fast engine on cpu"
        flip_a_bit_of_a_weight()
        with pytest.raises(onnx_cpu.BuildError, match="cannot be written: Read-only"):
            onnx_cpu.open_cpu_engine(model)


def test_a_cpu_without_vnni_does_not_take_the_graph_of_one_with_it(model, builds, monkeypatch):
    for bits, expected in ((8, 1), (7, 2), (8, 2)):
        monkeypatch.setattr(cpu_features, "safe_bits", lambda bits=bits: bits)
        select.open_engine(model, "cpu")
        assert len(builds) == expected


def test_only_a_few_graphs_are_kept():
    cache_folder().mkdir(parents=True)
    (cache_folder() / "release-0.1.0.onnx").write_bytes(b"graph")
    for number in range(KEPT + 2):
        cached_graphs(f"key{number}", lambda folder: (folder / "a.onnx").write_bytes(b"graph"))
    assert len(list(cache_folder().rglob("*.onnx"))) == KEPT


def test_a_killed_build_that_runs_on_cannot_write_into_the_next():
    drafts = []

    def fail(folder):
        drafts.append(folder)
        raise KeyboardInterrupt

    def build(folder):
        (folder / "a.onnx").write_bytes(b"ours")
        with pytest.raises(FileNotFoundError):
            (drafts[0] / "a.onnx").write_bytes(b"another model's")

    with pytest.raises(KeyboardInterrupt):
        cached_graphs("first", fail)
    drafts[0].mkdir()  # as a kill leaves it
    assert (cached_graphs("second", build) / "a.onnx").read_bytes() == b"ours"
    assert not list(cache_folder().glob("draft*"))
