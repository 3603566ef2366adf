"""File bytes to verdict on each engine, side by side. A part of `benchmarks.speed`."""

import statistics
import time
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import torch

from benchmarks import stock
from benchmarks.timing import grainy, keep_heap, medians
from core.diagnosis.diagnoser import Diagnoser
from core.diagnosis.highlight import Highlight
from core.engines.embedding import PreparedPhoto
from core.engines.select import open_engine
from core.model.storage import load_model
from core.photo.decode import decode, to_jpeg
from data.home import SHIPPED_MODEL
from leafwise.tables import print_table
from tests.support.verdicts import diagnose

MANY = 16


def compare(title, model, engines, folder, many, runtimes):
    """A stock runtime stops at the embeddings, and is spared the quality check and the heads."""
    small, large = grainy((1280, 960)), grainy((4000, 3000))
    (path := folder / "small.jpg").write_bytes(small)
    doctors = {name: Diagnoser(model, engine) for name, engine in engines.items()}
    ways = {name: lambda x, d=d: diagnose(d, [decode(x)]) for name, d in doctors.items()}
    ways |= {name: lambda x, run=run: run(stock.file_inputs(x)) for name, run in runtimes.items()}
    columns = [
        medians({name: partial(way, content) for name, way in ways.items()}, repeats)
        for content, repeats in ((small, 21), (large, 7))
    ]
    rows = [
        [name, *(f"{times[name]:.1f} ({times[name] / times['Fast']:.2f}×)" for times in columns)]
        for name in ways
    ]
    print_table(["Ms a photo", "1280 × 960", "12 megapixels"], rows, title)
    folders = {n: lambda d=d: list(d.diagnose_files([path] * many)) for n, d in doctors.items()}
    rows = [[name, f"{ms / many:.1f}"] for name, ms in medians(folders, 3).items()]
    print_table([f"{many} photos at once", "Ms a photo"], rows)


def stages(model, engine):
    content, diagnoser = grainy((1280, 960)), Diagnoser(model, engine)
    picture = decode(content)
    photo = PreparedPhoto.of(picture, diagnoser.side)
    outputs, highlight = engine.embed(photo.pixels[None]), Highlight(10, tuple(range(40, 50)))
    works = {
        "Decoding": lambda: decode(content),
        "Resizing and the quality check": lambda: PreparedPhoto.of(picture, diagnoser.side),
        "The encoders": lambda: engine.embed(photo.pixels[None]),
        "The heads, the gate and the patches to highlight": lambda: diagnoser.predict(
            [photo], outputs
        ),
        "Later, a highlight's picture": lambda: to_jpeg(highlight.draw(decode(content))),
    }
    rows = [[name, f"{ms:.1f}"] for name, ms in medians(works, 21).items()]
    print_table(["A 1280 × 960 photo", "Ms"], rows)


def first_start(folder):
    model, seconds = load_model(SHIPPED_MODEL), []
    for attempt in range(3):
        with patch("core.engines.graph_cache.cache_folder", return_value=folder / str(attempt)):
            start = time.perf_counter()
            assert open_engine(model, "cpu").info.kind == "fast"
            seconds.append(time.perf_counter() - start)
    print(f"Building and opening the fast engine takes {statistics.median(seconds):.1f} s.")


def on_cpu(folder):
    model = load_model(SHIPPED_MODEL)
    engines = {kind.title(): open_engine(model, "cpu", kind) for kind in ("eager", "fast")}
    keep_heap()
    compare("CPU", model, engines, folder, MANY, stock.runtimes(folder))
    stages(model, engines["Fast"])


def on_gpu(folder):
    """On random weights of the shipped architecture, so that it needs no download."""
    if not torch.cuda.is_available():
        print("No GPU: its benchmark is skipped.")
        return
    model = load_model(SHIPPED_MODEL)
    made = model.config.architecture
    blank = {part: replace(getattr(made, part), weights=None) for part in ("convnext", "vit")}
    config = replace(model.config, architecture=replace(made, **blank))
    model = replace(model, config=config)
    engines = {kind.title(): open_engine(model, "cuda", kind) for kind in ("eager", "fast")}
    compare(torch.cuda.get_device_name(), model, engines, folder, 256, {})
    batch = np.zeros((32, made.side, made.side, 3), dtype=np.uint8)
    times = [
        medians({name: lambda e=e, n=n: e.embed(batch[:n]) for name, e in engines.items()}, 20)
        for n in (1, 32)
    ]
    rows = [[name, *(f"{column[name]:.1f}" for column in times)] for name in engines]
    print_table(["Ms, the engine alone", "1 photo", "32 photos"], rows)
