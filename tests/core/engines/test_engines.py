import json
import logging
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from core.diagnosis.diagnoser import Diagnoser
from core.engines import onnx_build, onnx_cpu, parity, select
from core.engines.eager import EagerEngine
from core.engines.graph_cache import cache_folder, cached_graphs
from core.engines.onnx_export import export
from core.engines.quantise import quantise
from core.model.storage import load_model
from core.networks.dual_encoder import build_encoders
from core.photo.decode import decode, to_pixels
from tests.support.gpu import FAULTS, simulate_gpu
from tests.support.pictures import COLOURS, jpeg, picture
from tests.support.verdicts import diagnose
from trainer.training.overrides import choose_recipe

PIXELS = np.stack([to_pixels(picture(colour), 32) for colour in COLOURS.values()])
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture
def model(smoke_model):
    return load_model(smoke_model)


@pytest.fixture
def fast(model):
    """The first test to ask builds it, and the others find it in the cache."""
    return onnx_cpu.open_cpu_engine(model)


def assert_alike(ours, theirs, tolerance):
    for name in ("convnext", "vit", "plant", "green", "logits"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=tolerance)


@pytest.mark.parametrize("cores", [1, 2, 4])
def test_it_gives_eagers_embeddings_whatever_shares_the_batch(model, monkeypatch, cores):
    monkeypatch.setattr(onnx_cpu, "_cores", lambda: cores)
    fast = onnx_cpu.open_cpu_engine(model)
    together = fast.embed(PIXELS)
    assert_alike(together, EagerEngine(model, "cpu").embed(PIXELS), 0.15)
    assert_alike(together[2:3], fast.embed(PIXELS[2:3]), 0)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize(("backbone", "bits"), [("resnet101", None), ("convnext", 7)])
def test_another_backbone_exports_too(model, tmp_path, backbone, bits):
    made = choose_recipe("smoke", backbone=backbone).architecture
    adapters = {"convnext": build_encoders(made)[0].adapters()}
    config = replace(model.config, architecture=made)
    eager = EagerEngine(replace(model, config=config, adapters=model.adapters | adapters), "cpu")
    expected = eager.embed(PIXELS)
    export(eager.pair, torch.tensor(PIXELS), bits, tmp_path)
    assert_alike(onnx_cpu.CPUEngine(tmp_path).embed(PIXELS), expected, 0.15 if bits else 0.001)


def test_both_engines_give_each_patch_its_token_and_scores(model, fast):
    ours, eager = fast.embed(PIXELS), EagerEngine(model, "cpu").embed(PIXELS)
    np.testing.assert_allclose(ours.tokens.mean(axis=1), np.split(ours.vit, 2, 1)[1], atol=1e-5)
    assert len(ours.scores) == 2
    for mine, theirs in zip(ours.scores, eager.scores, strict=True):
        np.testing.assert_allclose(mine, theirs, atol=0.15)


def test_an_encoder_served_smaller_gets_the_pixels_that_pillow_would_give(model):
    def served_at(side, sides):
        made = replace(model.config.architecture, side=side, served_sides=sides)
        return replace(model, config=replace(model.config, architecture=made))

    rng, smaller = np.random.default_rng(0), served_at(48, (32, 32))
    large = Image.fromarray(rng.integers(64, 192, (48, 48, 3), np.uint8))
    ours = EagerEngine(smaller, "cpu").embed(np.asarray(large)[None])
    expected = EagerEngine(model, "cpu").embed(to_pixels(large, 32)[None])
    assert_alike(replace(ours, green=expected.green), expected, 0.05)
    assert smaller.fingerprint != served_at(48, None).fingerprint


def test_the_command_needs_no_torch_and_sends_no_telemetry(model, fast, smoke_model, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(COLOURS["tomato/healthy"]))
    script = (
        "import atexit, os, sys; from leafwise.cli import main; "
        "atexit.register(lambda: print('torch' in sys.modules, "
        "os.environ['ORT_DISABLE_TELEMETRY'])); main()"
    )
    words = ["diagnose", "a.jpg", "--json", "--device", "cpu", "--model", smoke_model]
    unset = ("LEAFWISE_ENGINE", "ORT_DISABLE_TELEMETRY")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    output = subprocess.check_output([sys.executable, "-c", script, *words], env=environment)
    verdict, state = output.decode().splitlines()
    [expected] = diagnose(Diagnoser(model, fast), [decode((tmp_path / "a.jpg").read_bytes())])
    answer = json.loads(verdict)
    assert (answer["label"], answer["confidence"]) == (expected.label, expected.confidence)
    assert (answer["candidates"][0]["label"], state) == ("tomato/healthy", "False 1")


def test_eager_answers_for_a_graph_that_cannot_be_opened(model, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(
        onnx_cpu, "_build", lambda _, folder: (folder / "convnext.onnx").write_bytes(b"half")
    )
    with caplog.at_level(logging.WARNING):
        info = select.open_engine(model, "cpu").info
    assert info.kind == "eager" and "cannot open" in info.fallback and info.fallback in caplog.text


def test_a_graph_that_departs_from_eager_is_never_cached(model, fast, tmp_path, monkeypatch):
    vit = model.adapters["vit"] | {"prompts": np.ones((2, 2, 64), "f")}
    other = replace(model, adapters=model.adapters | {"vit": vit})
    monkeypatch.setattr(onnx_build, "export", lambda *_: None)
    monkeypatch.setattr(onnx_build, "CPUEngine", lambda _: fast)
    monkeypatch.setattr(parity, "TOLERANCE", 0.01)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(SystemExit, match="differ from the eager"):
        cached_graphs("key", partial(onnx_build.build, other))
    assert not list(cache_folder().glob("key*"))


def test_a_loud_channel_is_smoothed_and_a_hopeless_layer_stays_in_float32():
    torch.manual_seed(0)
    layer, inputs = nn.Linear(64, 8), torch.randn(3, 50, 64)
    inputs[..., 0] *= 300
    layer.weight.data[:, 0] /= 300
    factors = quantise(layer, inputs, 8)[layer].factors
    assert factors[0] > 10 * factors[1:].max()
    assert quantise(layer, inputs, 2) == {}


@pytest.mark.parametrize("kind", ["fast", "eager"])
@pytest.mark.parametrize("gpu", [{"fault": fault} for fault in FAULTS] + [{"free_gb": 0.3}])
def test_an_unfit_gpu_leaves_the_photos_to_the_cpu(model, fast, monkeypatch, kind, gpu):
    simulate_gpu(monkeypatch, **gpu)
    engine = select.open_engine(model, "cuda", kind)
    assert (engine.info.kind, engine.info.device) == (kind, "cpu") and "GPU" in engine.info.fallback
    assert_alike(engine.embed(PIXELS), fast.embed(PIXELS), 0.15)


@pytest.mark.parametrize("error", [FAULTS["out of memory"], RuntimeError("It cannot be recorded.")])
def test_so_does_a_gpu_that_fails_while_the_engine_opens(model, fast, monkeypatch, error):
    def fail(*_):
        raise error

    simulate_gpu(monkeypatch)
    monkeypatch.setattr("core.engines.cuda.CUDAEngine", fail)
    monkeypatch.setattr("core.engines.eager.EagerEngine", fail)
    assert_alike(select.open_engine(model, "cuda").embed(PIXELS), fast.embed(PIXELS), 0)


@needs_gpu
@pytest.mark.parametrize("kind", ["eager", "fast"])
def test_cuda_gives_the_cpus_embeddings_at_any_batch_size(model, kind):
    engine, many = select.open_engine(model, "cuda", kind), np.tile(PIXELS, (9, 1, 1, 1))
    assert isinstance(engine, EagerEngine) == (kind == "eager") and engine.device.type == "cuda"
    for count in (1, 3, len(many)):
        assert_alike(
            engine.embed(many[:count]), EagerEngine(model, "cpu").embed(many[:count]), 0.05
        )


@needs_gpu
def test_cuda_answers_when_its_memory_is_taken(model):
    engine, ballast = select.open_engine(model, "cuda"), []
    before = engine.embed(PIXELS)
    for size in (2**30, 2**20, 2**9):
        with pytest.raises(torch.OutOfMemoryError):
            while True:
                ballast.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    assert_alike(engine.embed(PIXELS), before, 0)
    ballast.clear()
    torch.cuda.empty_cache()
