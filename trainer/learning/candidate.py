"""Builds a candidate model: new heads, fitted on a model's embedding bank and some lessons."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sqlite_utils import Database

from core.classifier.heads import Heads
from core.classifier.local_head import LocalCases
from core.classifier.patch_classes import unlisted_class
from core.diagnosis.label_policy import LabelPolicy
from core.errors import LeafwiseError
from core.model.embeddings import EmbeddingBank, Embeddings, photo_id
from core.model.storage import Model, ModelConfig, SourceInfo, save_model
from data.cases.embeddings import newest_vectors
from data.cases.late_answers import ruled_out
from data.datasets.manifest import is_public
from data.library.lessons import Lesson, still_needed
from trainer.learning.embedding_cache import EmbeddingCache
from trainer.learning.promotion import HeldOutResults, held_out_results
from trainer.metrics import validation_metrics

MAX_TAUGHT = 300  # the newest photos of a label from one source; more would not move its mean
LOCAL_CASES = 2000  # the newest, against which the local head learns the lessons
MIN_FARMERS = 4  # behind a label's lessons, before cross-validation leaves out whole farmers


class TooLittleLeftError(LeafwiseError):
    """So many of a model's photos were deleted that its heads cannot be fitted."""

    pass


@dataclass(frozen=True)
class CandidateModel:
    """A refitted model that has not been promoted yet, with its held-out results."""

    base: Model
    config: ModelConfig
    heads: Heads
    bank: EmbeddingBank
    results: HeldOutResults
    lessons: list[Lesson]  # all that it holds, through its encoders or its heads
    cases: list[int]  # those against which its local head learned

    def save(self, folder: Path) -> None:
        save_model(folder, self.config, self.base.adapters, self.heads, self.bank.pack())


@dataclass(frozen=True)
class RefitBase:
    """The encoders and the embedding bank on which a refit builds."""

    model: Model
    base_checksum: str  # the checksum of the starting model that it descends from
    trained_locally: bool  # every photo in its memory is a lesson, and leaves when that does

    def partition(
        self, lessons: Sequence[Lesson], label_policy: LabelPolicy
    ) -> tuple[list[Lesson], list[Lesson]]:
        """The lessons that the memory holds already, and those that the heads can learn."""
        bank, labels = self.model.bank, [label_policy.name(label) for label in self.model.labels]
        rows = {(int(i), labels[t]) for i, t in zip(bank.photo_ids, bank.targets, strict=True)}
        # A public set that made the model comes again in other sizes, under other digests.
        public = {
            s.name for s in self.model.config.sources if is_public(s) and not self.trained_locally
        }
        remembered, others, seen = [], [], Counter[tuple[str, str]]()
        known = {label for _, label in rows}
        for lesson in reversed(lessons):
            if (lesson.photo_id, lesson.label) in rows:
                remembered.append(lesson)
            elif lesson.may_train and not (lesson.source in public and lesson.label in known):
                seen[lesson.label, lesson.source] += 1
                if seen[lesson.label, lesson.source] <= MAX_TAUGHT:
                    others.append(lesson)
        waiting = still_needed(
            others, {r.label for r in remembered} if self.trained_locally else known
        )
        return remembered, [lesson for lesson in reversed(others) if lesson.label not in waiting]


def build(
    base: RefitBase,
    lessons: Sequence[Lesson],
    label_policy: LabelPolicy,
    embedding_cache: EmbeddingCache,
    as_of: float = math.inf,
) -> CandidateModel:
    """`as_of` leaves out later cases, so that a model can be built again as it was."""
    remembered, taught = base.partition(lessons, label_policy)
    taught = embedding_cache.prepare(base.model, taught)
    embeddings = embedding_cache.load(base.model, [lesson.digest for lesson in taught])
    bank, config = _bank(base, remembered, taught, embeddings, label_policy)
    if len(config.labels) < 2 or len(set(bank.held_out[~bank.taught])) < 2:
        raise TooLittleLeftError("Too few of the photos that made this model are left.")
    labels, sources = config.labels, [source.name for source in config.sources]
    numbers, cases = _local_cases(embedding_cache.db, base.model, taught, label_policy, as_of)
    fit = config.fit(bank, cases)
    config = replace(config, figures=validation_metrics(fit, labels, sources))
    results = held_out_results(fit, labels, embedding_cache.synthetic_negatives(base.model))
    held = remembered + taught
    return CandidateModel(base.model, config, fit.heads, bank, results, held, numbers)


def _local_cases(
    db: Database, model: Model, taught: list[Lesson], label_policy: LabelPolicy, as_of: float
) -> tuple[list[int], LocalCases]:
    """The newest cases' numbers, and what the local head may know of them."""
    numbers, vectors = newest_vectors(db, model.fingerprint, as_of, LOCAL_CASES)
    lessons = {lesson.case_id: lesson.photo_id for lesson in taught}
    photos = [lessons.get(number, 0) for number in numbers]
    rows, unticked = {number: row for row, number in enumerate(numbers)}, defaultdict(list)
    for number, label in ruled_out(db, min(rows, default=0)):
        if number in rows:
            unticked[label_policy.name(label)].append(rows[number])
    return numbers, LocalCases(vectors, np.array(photos, np.uint64), unticked)


def _bank(
    base: RefitBase,
    remembered: list[Lesson],
    taught: list[Lesson],
    embeddings: Embeddings,
    label_policy: LabelPolicy,
) -> tuple[EmbeddingBank, ModelConfig]:
    old, infos = base.model.bank, {s.name: s for s in base.model.config.sources}
    if base.trained_locally:
        old = old[np.isin(old.photo_ids, np.array([r.photo_id for r in remembered], np.uint64))]
    names = [label_policy.name(base.model.labels[t]) for t in old.targets] + [
        t.label for t in taught
    ]
    source_names = [[*infos][source] for source in old.sources] + [t.source for t in taught]
    labels, targets = np.unique(names, return_inverse=True)
    sources, indices, counts = np.unique(source_names, return_inverse=True, return_counts=True)
    split, is_taught = len(old.targets), np.ones(len(taught), dtype=bool)
    bank = replace(old, targets=targets[:split], sources=indices[:split]) + EmbeddingBank(
        embeddings,
        targets[split:],
        indices[split:],
        held_out=~is_taught,
        photo_ids=np.array([lesson.photo_id for lesson in taught], dtype=np.uint64),
        taught=is_taught,
        groups=np.array(_groups(taught), dtype=np.uint64),
    )
    for lesson in remembered + taught:  # the library's terms are the newer, where it has any
        if lesson.source not in infos or lesson.source_info != SourceInfo(lesson.source):
            infos[lesson.source] = lesson.source_info
    listed = [
        replace(infos[name], photos=count)
        for name, count in zip(sources.tolist(), counts.tolist(), strict=True)
    ]
    # A class whose label has no photo left can no longer be named.
    renamed = map(label_policy.name, base.model.config.patch_labels)
    classes = [name if name in labels else unlisted_class(name) for name in renamed]
    changes = {"labels": labels.tolist(), "sources": listed, "patch_labels": classes}
    return bank, replace(base.model.config, **changes)


def _groups(lessons: Sequence[Lesson]) -> list[int]:
    """What cross-validation leaves out together: a farmer's photos, or else one plant's."""
    farmers = Counter(
        label for label, _ in {(x.label, x.farmer_id) for x in lessons if x.farmer_id}
    )
    return [
        abs(x.farmer_id)
        if x.farmer_id and farmers[x.label] >= MIN_FARMERS
        else photo_id(x.group_id)
        for x in lessons
    ]
