import numpy as np
import pytest
import torch

from core.engine import EagerEngine
from core.errors import LeafwiseError
from core.model import load_model
from core.networks.encoder import pick_device
from core.networks.pair import build_encoders
from trainer.recipes import SMOKE

PIXELS = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), dtype=np.uint8)


def test_an_untrained_convnext_is_timms_and_merging_changes_nothing():
    convnext, _ = build_encoders(SMOKE.architecture)
    pixels = torch.tensor(PIXELS)
    untrained = convnext(pixels)
    torch.testing.assert_close(untrained, convnext.net(convnext.standardise(pixels)))
    for parameter in convnext.trained_parameters().values():
        parameter.data += 0.3
    trained = convnext(pixels)
    convnext.merge()
    torch.testing.assert_close(convnext(pixels), trained, atol=1e-4, rtol=1e-4)
    assert not torch.allclose(trained, untrained, atol=0.01)


def test_only_prompts_train_and_each_tuned_block_gets_its_own():
    _, vit = build_encoders(SMOKE.architecture)
    lengths = []
    for block in vit.net.blocks:
        block.register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].shape[1]))
    vit(torch.tensor(PIXELS))[:, 0].sum().backward()
    assert lengths == [5, 5, 5, 5, 7, 7]
    assert list(vit.trained_parameters()) == ["prompts"]
    assert (vit.prompts.grad.abs().sum(dim=(1, 2)) > 0).all()


def test_auto_is_cuda_when_present(monkeypatch):
    for gpus, expected in ((0, "cpu"), (1, "cuda")):
        monkeypatch.setattr(torch.cuda, "is_available", lambda n=gpus: n > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda n=gpus: n)
        assert pick_device("auto").type == expected
    for name, words in (("cuda:1", "no GPU"), ("tpu", "not a device")):
        with pytest.raises(LeafwiseError, match=words):
            pick_device(name)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_gives_the_cpus_embeddings(smoke_model):
    cpu, cuda = (EagerEngine(load_model(smoke_model), d).embed(PIXELS) for d in ("cpu", "cuda"))
    for name in ("convnext", "vit", "plant"):
        np.testing.assert_allclose(getattr(cuda, name), getattr(cpu, name), atol=0.02)
