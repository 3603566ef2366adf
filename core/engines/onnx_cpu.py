"""The fast engine on a CPU: ONNX Runtime, on graphs that are built once and cached. No torch."""

import ctypes
import logging
import os
import pickle
import platform
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import onnxruntime as ort
from numpy.typing import NDArray

from core.engines.cpu_features import machine_key
from core.engines.embedding import EngineInfo
from core.engines.graph_cache import cache_folder, cached_graphs, is_intact
from core.errors import LeafwiseError
from core.model.embeddings import Embeddings, EncoderOutputs
from core.model.storage import EncoderBundle
from core.photo.decode import Pixels

log = logging.getLogger(__name__)

VERSION = 4  # raise it when the graphs change
STAGES = {"convnext": "pixels", "early": "pixels", "late": "hidden"}  # each with its input

Arrays = dict[str, NDArray[Any]]


class BuildError(LeafwiseError):
    """The ONNX graph could not be built or opened on this machine."""


class CPUEngine:
    """Runs the encoders in ONNX Runtime, one photo a pass.

    Cores that share a matrix product lose time passing its parts around. So half of them run the
    ConvNeXt while the rest run the ViT's early blocks, and only its late blocks get them all.
    With enough photos, each has a core of its own instead.
    """

    info = EngineInfo("fast", "cpu")

    def __init__(self, graphs: Path, is_usable: Callable[[Path], bool] = Path.exists) -> None:
        self._graphs, self._is_usable, self._cores = graphs, is_usable, _cores()
        half = max(1, self._cores // 2)
        self._wide = {
            name: _session(graphs, name, self._cores if name == "late" else half) for name in STAGES
        }
        self._threads = ThreadPoolExecutor(self._cores, "engine")
        self.batch = 2 * self._cores

    def embed(self, pixels: Pixels) -> Embeddings:
        inputs = [{"pixels": one[None]} for one in pixels]
        shared = len(inputs) - len(inputs) % self._cores
        passes = self._side_by_side(inputs[:shared]) if shared else []
        return EncoderOutputs.of(passes + [self._alone(one) for one in inputs[shared:]])

    def _alone(self, given: Arrays) -> Arrays:
        convnext = self._threads.submit(_run, self._wide["convnext"], given)
        hidden = _run(self._wide["early"], given)
        return convnext.result() | _run(self._wide["late"], hidden)

    def _side_by_side(self, inputs: list[Arrays]) -> list[Arrays]:
        convnext, early, late = (partial(_run, self._narrow[name]) for name in STAGES)
        return [*self._threads.map(lambda one: convnext(one) | late(early(one)), inputs)]

    @cached_property
    def _narrow(self) -> dict[str, ort.InferenceSession]:
        """One thread each. They hold weights again, so they open at first need, if still usable."""
        wider = [
            n for n, s in self._wide.items() if s.get_session_options().intra_op_num_threads > 1
        ]
        opens = wider and self._is_usable(self._graphs)
        return self._wide | {name: _session(self._graphs, name, 1) for name in wider if opens}


def _run(session: ort.InferenceSession, given: Arrays) -> Arrays:
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, given), strict=True))


def _session(graphs: Path, stage: str, threads: int) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # 50 MB, for no speed
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = ort.InferenceSession(graphs / f"{stage}.onnx", options, ["CPUExecutionProvider"])
    if platform.libc_ver()[0] == "glibc":  # which would keep the 100 MB that loading has freed
        ctypes.CDLL(None).malloc_trim(0)
    return session


def open_cpu_engine(model: EncoderBundle) -> CPUEngine:
    """Raises `BuildError` if this machine cannot make a graph that agrees with eager."""
    try:
        graphs = cached_graphs(
            f"{model.fingerprint}-{VERSION}-{machine_key()}", partial(_build, model)
        )
    except OSError as error:
        raise BuildError(f"{cache_folder()} cannot be written: {error.strerror}.") from error
    try:
        return CPUEngine(graphs, is_intact)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise BuildError(f"ONNX Runtime cannot open {graphs}: {error}") from error


def _cores() -> int:
    """Those that this process may use, which `OMP_NUM_THREADS` lowers, as it does for torch."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(wanted) or cores) if wanted.isdecimal() else cores


def _build(model: EncoderBundle, folder: Path) -> None:
    """In a process of its own, so that torch's memory does not stay with the service."""
    architecture = model.config.architecture
    for weights in (architecture.convnext.weights, architecture.vit.weights):
        if weights:
            weights.fetch()
    log.info("Building the fast engine for this model and machine. This happens once.")
    command = [sys.executable, "-P", "-m", "core.engines.onnx_build", str(folder)]
    given = pickle.dumps(EncoderBundle(model.config, model.adapters, model.stored_bank))
    child = subprocess.run(command, input=given, capture_output=True, check=False)
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BuildError(f"Its build failed: {cause or f'exit status {child.returncode}'}")
