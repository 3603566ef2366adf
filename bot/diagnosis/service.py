"""Turns a file's bytes into a verdict and a stored photo, off the event loop."""

import asyncio
import contextvars
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from bot.diagnosis.batcher import InferenceBatcher
from bot.diagnosis.decoder_process import DecodeAndEncode, decode_and_encode
from bot.metrics import EXAMINATIONS
from core.diagnosis.diagnoser import Diagnoser
from core.diagnosis.label_policy import LabelPolicy
from core.diagnosis.prediction import Prediction
from core.engines.embedding import Engine, EngineError, PreparedPhoto
from core.errors import LeafwiseError
from core.photo.decode import PhotoError, Pixels, decode, read, to_jpeg
from core.photo.quality import quality_issue
from data.cases.store import Case, DiagnosisResult, keep_file
from data.home import Home
from data.library.lessons import StoredPhoto, keep_photo

Result = TypeVar("Result")


class DiagnosisService:
    """The asynchronous front of the `Diagnoser`: decodes, batches, predicts and stores photos."""

    def __init__(
        self,
        diagnoser: Diagnoser,
        home: Home,
        decode_and_encode: DecodeAndEncode = decode_and_encode,
    ) -> None:
        self.diagnoser, self.home, self._decode = diagnoser, home, decode_and_encode
        self._thread = ThreadPoolExecutor(1, "decode")  # one, since decoding can take 1 GB
        self._batcher = InferenceBatcher()
        self._failed: tuple[Engine, str] | None = None

    @property
    def engine_failure(self) -> str | None:
        """Why the engine cannot answer. It lasts until the engine is replaced, or answers."""
        if self._failed and self._failed[0] is not self.diagnoser.engine:
            self._failed = None  # which frees the old engine's memory
        return self._failed[1] if self._failed else None

    async def diagnose(self, content: bytes, crop: str | None = None) -> DiagnosisResult:
        """Diagnose one file. An unreadable one gives a result with an error verdict."""
        diagnoser = self.diagnoser  # read once: a reload may replace it at any moment
        began = time.monotonic()
        try:
            seen, photo = await self._run(partial(self._start, diagnoser, content))
        except PhotoError as error:
            return self.error_result(error.failure)
        prediction = await self._result(diagnoser, seen)
        verdict = prediction.verdict(diagnoser.model.name, diagnoser.label_policy, crop)
        EXAMINATIONS.observe(time.monotonic() - began)
        return DiagnosisResult(verdict, diagnoser.model.checksum, photo, prediction, crop)

    async def explain(self, case: Case, stored: Prediction | None) -> bytes | None:
        """A diagnosed case's photo as a JPEG, with the parts that decided it highlighted.

        None if no one part did. A prediction that was `stored` without its highlight is made again.
        Raises `LeafwiseError` if the photo is gone, or if today's model then says something else.
        """
        assert case.photo
        highlight, path = stored and stored.highlight, self.home.root / case.photo
        if not highlight:
            diagnoser = self.diagnoser
            seen = await self.predict_stored(diagnoser, case.photo)
            best = next(iter(seen.scores(diagnoser.label_policy, case.crop)), None)
            if best != case.verdict.label or not (highlight := seen.highlight):
                raise LeafwiseError("The model no longer gives that answer.")
        if not highlight.cells:
            return None
        return await self._run(lambda: to_jpeg(highlight.draw(decode(read(path)))))

    async def predict_stored(self, diagnoser: Diagnoser, photo: str) -> Prediction:
        """The prediction for a photo in the home. Raises `PhotoError`."""
        path = self.home.root / photo
        prepared = await self._run(lambda: PreparedPhoto.of(decode(read(path)), diagnoser.side))
        return await self._result(diagnoser, self._batcher.submit(diagnoser, prepared))

    async def store_photo(self, content: bytes) -> str:
        """Store a photo without a verdict. Raises `PhotoError`."""
        return await self._run(lambda: keep_file(self.home, self._clean(content), ".jpg"))

    async def clean_photo(self, content: bytes) -> bytes:
        """The photo as an upright JPEG without metadata. Raises `PhotoError`."""
        return await self._run(partial(self._clean, content))

    async def store_lesson_photo(self, content: bytes) -> StoredPhoto:
        return await self._run(partial(keep_photo, self.home, content, self._clean))

    def set_label_policy(self, label_policy: LabelPolicy) -> None:
        if label_policy != self.diagnoser.label_policy:
            self.diagnoser = Diagnoser(self.diagnoser.model, self.diagnoser.engine, label_policy)

    def error_result(self, cause: str) -> DiagnosisResult:
        return DiagnosisResult(
            self.diagnoser.error_verdict(cause), self.diagnoser.model.checksum, None
        )

    async def _result(self, diagnoser: Diagnoser, future: Future[Prediction]) -> Prediction:
        try:
            prediction = await asyncio.wrap_future(future)
        except EngineError as error:
            self._failed = diagnoser.engine, str(error)
            raise
        self._failed = None
        return prediction

    async def _run(self, work: Callable[[], Result]) -> Result:
        context = contextvars.copy_context()  # tells `keep_file` who the sender is
        return await asyncio.get_running_loop().run_in_executor(self._thread, context.run, work)

    def _start(self, diagnoser: Diagnoser, content: bytes) -> tuple[Future[Prediction], str]:
        """Decode a file, submit it for inference, and store it while the model runs."""
        seen: list[Future[Prediction]] = []

        def submit(size: tuple[int, int], pixels: Pixels) -> None:
            prepared = PreparedPhoto(pixels, quality_issue(size, pixels))
            seen.append(self._batcher.submit(diagnoser, prepared))

        kept = self._decode(content, diagnoser.side, submit)
        return seen[-1], keep_file(self.home, kept, ".jpg")

    def _clean(self, content: bytes) -> bytes:
        return self._decode(content, 1, lambda size, pixels: None)
