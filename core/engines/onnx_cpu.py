"""The fast engine on a CPU: ONNX Runtime, on a graph that is built once and cached. No torch."""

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
from itertools import repeat
from pathlib import Path

import onnxruntime as ort

from core.engines.cpu_features import machine_key
from core.engines.embedding import EngineInfo
from core.engines.graph_cache import cache_folder, cached_graph, is_intact
from core.errors import LeafwiseError
from core.model.embeddings import Embeddings, EncoderOutputs
from core.model.storage import EncoderBundle
from core.photo.decode import Pixels

log = logging.getLogger(__name__)

VERSION = 3  # raise it when the graph changes


class BuildError(LeafwiseError):
    """The ONNX graph could not be built or opened on this machine."""


class CPUEngine:
    """Runs the encoders in ONNX Runtime, one photo a pass.

    A photo gets every core, unless there are enough photos to give each core its own.
    """

    info = EngineInfo("fast", "cpu")

    def __init__(self, graph: Path, is_usable: Callable[[Path], bool] = Path.exists) -> None:
        self._graph, self._is_usable, self._cores = graph, is_usable, _cores()
        self._wide = _session(graph, self._cores)
        self._names = [output.name for output in self._wide.get_outputs()]
        self._threads = ThreadPoolExecutor(self._cores, "engine")
        self.batch = 2 * self._cores

    def embed(self, pixels: Pixels) -> Embeddings:
        inputs = [{"pixels": one[None]} for one in pixels]
        shared = len(inputs) - len(inputs) % self._cores
        rows = (
            [*self._threads.map(self._narrow.run, repeat(None), inputs[:shared])] if shared else []
        )
        rows += [self._wide.run(None, one) for one in inputs[shared:]]
        return EncoderOutputs.of([dict(zip(self._names, row, strict=True)) for row in rows])

    @cached_property
    def _narrow(self) -> ort.InferenceSession:
        """It holds the weights again, so it opens at first need, if the file is still usable."""
        opens = self._cores > 1 and self._is_usable(self._graph)
        return _session(self._graph, 1) if opens else self._wide


def _session(graph: Path, threads: int) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = ort.InferenceSession(graph, options, ["CPUExecutionProvider"])
    if platform.libc_ver()[0] == "glibc":  # which would keep the 100 MB that loading has freed
        ctypes.CDLL(None).malloc_trim(0)
    return session


def open_cpu_engine(model: EncoderBundle) -> CPUEngine:
    """Raises `BuildError` if this machine cannot make a graph that agrees with eager."""
    try:
        graph = cached_graph(
            f"{model.fingerprint}-{VERSION}-{machine_key()}", partial(_build, model)
        )
    except OSError as error:
        raise BuildError(f"{cache_folder()} cannot be written: {error.strerror}.") from error
    try:
        return CPUEngine(graph, is_intact)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise BuildError(f"ONNX Runtime cannot open {graph}: {error}") from error


def _cores() -> int:
    """Those that this process may use, which `OMP_NUM_THREADS` lowers, as it does for torch."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(wanted) or cores) if wanted.isdecimal() else cores


def _build(model: EncoderBundle, graph: Path) -> None:
    """In a process of its own, so that torch's memory does not stay with the service."""
    architecture = model.config.architecture
    for weights in (architecture.convnext.weights, architecture.vit.weights):
        if weights:
            weights.fetch()
    log.info("Building the fast engine for this model and machine. This happens once.")
    command = [sys.executable, "-P", "-m", "core.engines.onnx_build", str(graph)]
    given = pickle.dumps(EncoderBundle(model.config, model.adapters, model.stored_bank))
    child = subprocess.run(command, input=given, capture_output=True, check=False)
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BuildError(f"Its build failed: {cause or f'exit status {child.returncode}'}")
