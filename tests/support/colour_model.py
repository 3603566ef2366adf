"""The real heads and verdicts over an engine that sees only a picture's colour, for speed.

Run as a module, it is the `leafwise` command with that engine.
"""

import numpy as np

from core.classifier.settings import HeadSettings
from core.engines.embedding import EngineInfo
from core.model.embeddings import EmbeddingBank, Embeddings, EncoderOutputs
from core.model.storage import ModelConfig, SourceInfo, save_model
from tests.support.pictures import COLOURS
from trainer.training.recipes import SMOKE

WAVES = np.random.default_rng(0).normal(0, 1 / 70, (3, 48))


def embeddings_of(colours):
    """Near colours get alike embeddings, and far ones unrelated ones."""
    colours = np.asarray(colours, dtype=np.float32)
    values = np.cos(colours @ WAVES + np.arange(48)).astype(np.float32)
    return Embeddings(values, np.tile(values, 2), (np.ptp(colours, axis=1) > 25).astype(np.float32))


def outputs_of(pixels, colours):
    """The embeddings of `colours`, with a token for each of the pictures' 4 × 4 patches."""
    step = pixels.shape[1] // 4
    patches = pixels.reshape(-1, 4, step, 4, step, 3).mean(axis=(2, 4)).reshape(-1, 3)
    tokens = embeddings_of(patches).convnext.reshape(len(pixels), 16, -1)
    return EncoderOutputs(**vars(embeddings_of(colours)), tokens=tokens)


class ColourEngine:
    batch = 4
    info = EngineInfo("eager", "cpu")

    def __init__(self, model=None, device=None, kind=None):
        pass

    def embed(self, pixels):
        return outputs_of(pixels, pixels.mean(axis=(1, 2)))


def colour_memory(spread=12, seed=0):
    targets = np.repeat(np.arange(len(COLOURS)), 40)
    noise = np.random.default_rng(seed).normal(0, spread, (len(targets), 3))
    colours = np.array(list(COLOURS.values()))[targets] + noise
    sources = (targets == list(COLOURS).index("rice/brown-spot")).astype(int)
    numbers = np.arange(len(targets), dtype=np.uint64)
    return EmbeddingBank.trained(
        embeddings_of(colours), targets, sources, numbers % 2 == 0, numbers
    )


def write_colour_model(folder, seed=0, settings=None):
    bank, gate = colour_memory(seed=seed), settings or HeadSettings()
    sources = [
        SourceInfo("field", 120, background="field"),
        SourceInfo("bench", 40, background="plain"),
    ]
    config = ModelConfig("smoke", SMOKE.architecture, list(COLOURS), sources, {}, gate)
    adapters = {name: {"seed": np.array([seed])} for name in ("convnext", "vit")}
    heads = config.fit(bank).heads
    save_model(folder, config, adapters, heads, bank.pack())
    return folder


if __name__ == "__main__":
    from leafwise import cli, wiring

    wiring.open_engine = ColourEngine
    cli.main()
