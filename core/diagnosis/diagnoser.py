"""From photos to verdicts. The bot, the HTTP API, the command line and evaluation call this."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from core.diagnosis.label_policy import LabelPolicy
from core.diagnosis.prediction import Prediction
from core.diagnosis.saliency import Saliency
from core.diagnosis.similarity import SimilaritySpace
from core.diagnosis.verdict import UnknownReason, Verdict, VerdictKind
from core.engines.embedding import Engine, PreparedPhoto, embed_photos
from core.model.embeddings import Embeddings, EncoderOutputs
from core.model.storage import Model
from core.photo.decode import PhotoError, decode, read


class Diagnoser:
    """The inference pipeline: preprocessing, the encoders, the heads and the open-set gate."""

    def __init__(
        self, model: Model, engine: Engine, label_policy: LabelPolicy | None = None
    ) -> None:
        self.model, self.engine, self.label_policy = model, engine, label_policy or LabelPolicy()
        self.labels = self.label_policy.offered(model.labels)
        self.laboratory_labels = set(self.labels) - set(
            map(self.label_policy.name, model.field_labels)
        )
        self.side = model.config.architecture.side
        self.space = SimilaritySpace(model)
        self._saliency = Saliency(model)
        self._threads = ThreadpoolController()

    def predict(
        self, photos: Sequence[PreparedPhoto], embeddings: Embeddings | None = None
    ) -> list[Prediction]:
        """Each photo's label probabilities and gate result. Every interface comes through here."""
        if embeddings is None:
            embeddings = self.engine.embed(np.stack([photo.pixels for photo in photos]))
        return [
            replace(prediction, rejection=UnknownReason.POOR_PHOTO, defect=photo.defect)
            if photo.defect
            else prediction
            for prediction, photo in zip(self.predict_embedded(embeddings), photos, strict=True)
        ]

    def predict_embedded(self, embeddings: Embeddings) -> list[Prediction]:
        """The part of `predict` that needs no photo, so without the check of its quality."""
        # Idle BLAS threads spin for a while, and would take a core from the next photo's engine.
        with self._threads.limit(limits=1, user_api="blas"):
            predictions = self.model.heads.predict(embeddings)
            if isinstance(embeddings, EncoderOutputs):
                for row, seen in enumerate(predictions):
                    label = seen.leading_label(self.label_policy)
                    highlight = self._saliency.highlight(embeddings, row, label)
                    predictions[row] = replace(seen, highlight=highlight)
                embeddings = embeddings[:]  # without the patches, which are too large to store
            pairs = zip(predictions, self.space.pack(embeddings), strict=True)
        return [replace(prediction, embedding=packed) for prediction, packed in pairs]

    def predict_files(self, paths: Iterable[Path]) -> Iterator[Prediction | PhotoError]:
        """Each file's prediction, in order. A bad file gives its error, and the rest go on."""
        results = embed_photos(self.engine, self.side, paths, lambda path: decode(read(path)))
        for result in results:
            yield (
                result
                if isinstance(result, PhotoError)
                else self.predict([result[0]], result[1])[0]
            )

    def diagnose_files(
        self, paths: Iterable[Path], crop: str | None = None
    ) -> Iterator[tuple[Verdict, PhotoError | None]]:
        """Each file's verdict, in order, with the error of a bad file."""
        for result in self.predict_files(paths):
            if isinstance(result, PhotoError):
                yield self.error_verdict(result.failure), result
            else:
                yield result.verdict(self.model.name, self.label_policy, crop), None

    def error_verdict(self, cause: str) -> Verdict:
        """The verdict on a file that gave no picture."""
        return Verdict(VerdictKind.ERROR, self.model.name, cause)
