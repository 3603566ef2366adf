"""How much each patch speaks for a photo's likeliest condition, from the pass that diagnosed it."""

from math import isqrt

import numpy as np
from PIL import Image

from core.arrays import Floats
from core.classifier.patch_classes import PatchClasses
from core.diagnosis.highlight import Highlight
from core.labels import HEALTHY, condition_of, is_nameless
from core.model.embeddings import EncoderOutputs
from core.model.storage import Model


class Saliency:
    """Reads a model's patch scores, or its prototypes for a label that the patch heads lack."""

    def __init__(self, model: Model) -> None:
        self._labels, self._prototypes = model.labels, model.heads.prototypes
        classes = PatchClasses(model.config.patch_classes)
        self._columns_of: dict[str, list[int]] = {}  # several, for labels that were merged
        for label, column in zip(model.config.patch_labels, classes.condition, strict=True):
            if classes.conditions[column] != HEALTHY:  # whose scores are never trained
                self._columns_of.setdefault(label, []).append(column)

    def highlight(self, outputs: EncoderOutputs, row: int, label: str) -> Highlight:
        if condition_of(label) == HEALTHY or is_nameless(label):  # neither has a sign to show
            return Highlight()
        if not (columns := self._columns_of.get(label)):
            return Highlight.of(self._activation_map(outputs, row, label))
        maps = [_square(scores[row][:, columns].max(axis=1)) for scores in outputs.scores]
        finest = maps[-1].shape
        resized = [Image.fromarray(one).resize(finest, Image.Resampling.BILINEAR) for one in maps]
        return Highlight.of(np.array(resized).mean(axis=0))

    def _activation_map(self, outputs: EncoderOutputs, row: int, label: str) -> Floats:
        """Each ViT patch's part in the similarity to the label's nearest prototype.

        One view of a photo is its mean patch, so the parts add up (Zhou et al. 2016).
        """
        known, tokens = self._prototypes, outputs.tokens[row]
        view = known.views[-1]
        means = view.means[known.targets == self._labels.index(label)]
        nearest = (view.whiten(tokens.mean(axis=0, keepdims=True)) @ means.T).argmax()
        return _square(tokens @ view.damp(means[nearest]))


def _square(values: Floats) -> Floats:
    return np.ascontiguousarray(values.reshape(isqrt(len(values)), -1), np.float32)
