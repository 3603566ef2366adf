"""The real heads and verdicts over an engine that sees only a picture's colour, for speed."""

import numpy as np

from core.doctor import Doctor
from core.fitting import GateTargets, fit_heads
from core.memory import Embeddings, Memory
from core.model import Credit, Description, Model
from tests.support.pictures import COLOURS
from trainer.recipes import SMOKE


def embeddings_of(colours):
    values = np.asarray(colours, dtype=np.float32) / 255
    return Embeddings(values, values, plant=(np.ptp(values, axis=1) > 0.1).astype(np.float32))


class ColourEngine:
    def embed(self, pixels):
        return embeddings_of(pixels.mean(axis=(1, 2)))


def colour_memory(spread=12):
    targets = np.repeat(np.arange(len(COLOURS)), 40)
    noise = np.random.default_rng(0).normal(0, spread, (len(targets), 3))
    colours = np.array(list(COLOURS.values()))[targets] + noise
    sources = (targets == list(COLOURS).index("rice/brown-spot")).astype(int)
    numbers = np.arange(len(targets), dtype=np.uint64)
    return Memory(embeddings_of(colours), targets, sources, numbers % 2 == 0, numbers)


def colour_doctor():
    memory = colour_memory()
    heads, _ = fit_heads(memory, len(COLOURS), GateTargets(familiar=0.95))
    sources = [Credit("field", 120, None, None, True), Credit("bench", 40, None, None, False)]
    description = Description("smoke", SMOKE.architecture, list(COLOURS), sources, {})
    return Doctor(Model("colours", "0123456789ab", description, {}, heads, memory), ColourEngine())
