"""Refits and promotes models: from new lessons to a live model, one process at a time."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from core.diagnosis.label_policy import LabelPolicy
from core.engines.embedding import Engine
from core.errors import LeafwiseError
from core.model.storage import EncoderBundle, Model, checksum_of, load_model
from data.cases.retention import sweep
from data.db.connection import transaction, update
from data.labels.admin import load_label_policy
from data.labels.store import register_labels
from data.library import lessons as library
from data.library.assign_splits import assign_splits
from data.library.lessons import Lesson
from data.registry.versions import ModelRegistry, ModelVersion
from trainer.learning import promotion
from trainer.learning.candidate import CandidateModel, RefitBase, TooLittleLeftError, build
from trainer.learning.embedding_cache import EmbeddingCache
from trainer.learning.promotion import HeldOutResults, dump_results, load_results


class OvertakenError(Exception):
    """The model that a candidate was compared with is no longer live."""


@dataclass
class UpdateResult:
    """What an update did, for the job's report."""

    lines: list[str] = field(default_factory=list)
    refused: list[tuple[list[Lesson], str]] = field(default_factory=list)
    promoted: bool = False
    new_labels: list[str] = field(default_factory=list)


class ModelUpdater:
    """Refits the heads from the lessons, checks the candidate, and promotes it in the registry."""

    def __init__(
        self, registry: ModelRegistry, open_engine: Callable[[EncoderBundle], Engine]
    ) -> None:
        self.registry, self.db, self.home = registry, registry.db, registry.home
        self.embedding_cache = EmbeddingCache(self.db, self.home, open_engine)

    @property
    def policy(self) -> LabelPolicy:
        return load_label_policy(self.db)

    def usable(self, version: ModelVersion | None) -> list[Lesson]:
        return library.usable(library.all_lessons(self.db), self.registry.learned(version))

    def unlearn(self) -> UpdateResult:
        """Take what was undone or deleted out of every kept model. This needs no promotion."""
        return self._locked(lambda outcome: None)

    def refit(self, *, folders: bool) -> UpdateResult:
        """Learn what is new. `folders` takes in added folders too, whose embedding may be long."""
        assign_splits(self.db, self.home)
        live = self.registry.live()
        base = self._base(live)
        self.embedding_cache.prepare(base.model, self._new(base, live, folders))  # outside the lock
        return self._locked(partial(self._learn, folders))

    def try_encoders(self, model: Model, note: str) -> UpdateResult:
        """Let encoders that trained on this library compete with the live model."""
        live = self.registry.live()
        checksum = live.base_checksum if live else checksum_of(self.registry.base_dir)
        base = RefitBase(model, checksum, trained_locally=True)

        def compete(candidate: CandidateModel, live: ModelVersion, outcome: UpdateResult) -> None:
            if reason := self._rejection_reason(candidate, live, new_encoders=True):
                number = self._store(candidate, base, live, f"{note} Refused. {reason}")
                outcome.lines.append(f"{note} The result, model {number}, is refused. {reason}")
            else:
                self._promote(candidate, base, live, note, outcome)

        return self._with_lessons(base, self.usable, compete)

    def adopt_new_base(self) -> UpdateResult:
        """After an upgrade, teach the lessons to the new starting model and serve it.

        It needs no promotion check: a safer model may well speak less, and a rollback remains.
        Lessons that the live model has not learned are left to the next refit, which checks them.
        """
        live = self.registry.live()
        if not (live and self.registry.has_new_base(live)):
            return UpdateResult()
        model = load_model(self.registry.base_dir)
        base = RefitBase(model, model.checksum, trained_locally=False)

        def adopt(candidate: CandidateModel, live: ModelVersion, outcome: UpdateResult) -> None:
            if self.registry.has_new_base(live):  # else another process has done it meanwhile
                note = "Taught the lessons to the new starting model."
                self._promote(candidate, base, live, note, outcome, compare=False)

        def checked(live: ModelVersion | None) -> list[Lesson]:
            learned = self.registry.learned(live)
            return [lesson for lesson in self.usable(live) if lesson.id in learned]

        return self._with_lessons(base, checked, adopt)

    def _with_lessons(
        self,
        base: RefitBase,
        select: Callable[[ModelVersion | None], list[Lesson]],
        decide: Callable[[CandidateModel, ModelVersion, UpdateResult], None],
    ) -> UpdateResult:
        """Fit heads for the selected lessons on other encoders, and pass them to `decide`."""
        lessons = base.partition(select(self.registry.live()), self.policy)[1]
        self.embedding_cache.prepare(base.model, lessons)  # outside the lock

        def work(outcome: UpdateResult) -> None:
            live = self._live()
            decide(build(base, select(live), self.policy, self.embedding_cache), live, outcome)

        return self._locked(work)

    def live_results(self) -> HeldOutResults:
        with self.home.lock("models"):
            return self.results(self._live().id)

    def _locked(self, work: Callable[[UpdateResult], None]) -> UpdateResult:
        outcome = UpdateResult()
        with self.home.lock("models"):
            while True:
                self._unlearn(outcome)
                try:
                    work(outcome)
                    break
                except OvertakenError:  # by a rollback; start again from what serves now
                    continue
            self._unlearn(outcome)
            self.registry.prune()
            sweep(self.db, self.home)
        return outcome

    def _unlearn(self, outcome: UpdateResult) -> None:
        while version := next(iter(self.registry.stale()), None):
            was_live = version == self.registry.live()
            try:
                mended = self._rebuild(version)
            except LeafwiseError as error:
                if was_live and not isinstance(error, TooLittleLeftError):
                    raise
                self.registry.drop(version.id)
                outcome.lines.append(f"Model {version.id} is withdrawn. {error}")
                continue
            revision = int((version.folder or "").partition(".")[2] or 0) + 1
            folder = self._save(mended, f"v{version.id}.{revision}")
            with transaction(self.db):
                self._fill(version.id, folder, mended)
            if was_live:
                outcome.lines.append(f"Model {version.id} has unlearned what was taken back.")

    def _new(self, base: RefitBase, live: ModelVersion | None, folders: bool) -> list[Lesson]:
        learned = self.registry.learned(live)
        usable = self.usable(live)
        # A new label that an expert has given should not wait while a folder has its photos.
        wanted = {lesson.label for lesson in usable if lesson.kind != "folder"}
        wanted -= {*map(self.policy.name, base.model.labels)}
        offered = [
            lesson
            for lesson in usable
            if folders or lesson.kind != "folder" or lesson.id in learned or lesson.label in wanted
        ]
        return [
            lesson for lesson in base.partition(offered, self.policy)[1] if lesson.id not in learned
        ]

    def _learn(self, folders: bool, outcome: UpdateResult) -> None:
        live = self.registry.live()
        base = self._base(live)
        new = self.embedding_cache.prepare(base.model, self._new(base, live, folders))
        if not new:
            return
        live, batches = self._live(), defaultdict(list)
        for lesson in new:
            batches[lesson.batch_id].append(lesson)
        learned = self.registry.learned(live)
        old = [lesson for lesson in self.usable(live) if lesson.id in learned]
        plausible = [batch for batch in batches.values() if self._check_batch(base, batch, outcome)]
        if candidate := self._bisect(base, live, old, plausible, outcome)[1]:
            count = sum(lesson.id not in learned for lesson in candidate.lessons)
            if count:
                self._promote(
                    candidate, base, live, f"Refitted the heads. New photos: {count}.", outcome
                )

    def _check_batch(self, base: RefitBase, batch: list[Lesson], outcome: UpdateResult) -> bool:
        model, policy = base.model, LabelPolicy(self.policy.renames)
        known = set(map(policy.name, model.field_labels))
        judged = [lesson for lesson in batch if lesson.label in known]
        seen = model.heads.predict(self.embedding_cache.load(model, [x.digest for x in judged]))
        answers = [(x.label, p.verdict("", policy)) for x, p in zip(judged, seen, strict=True)]
        if reason := promotion.contradiction(answers):
            self._refuse(batch, reason, outcome)
        return not reason

    def _bisect(
        self,
        base: RefitBase,
        live: ModelVersion,
        kept: list[Lesson],
        batches: Sequence[list[Lesson]],
        outcome: UpdateResult,
    ) -> tuple[list[Lesson], CandidateModel | None]:
        """`kept` with the batches that pass, and their candidate. Halving finds those at fault."""
        if not batches:
            return kept, None
        trial = sorted(kept + [x for batch in batches for x in batch], key=lambda lesson: lesson.id)
        candidate = build(base, trial, self.policy, self.embedding_cache)
        known = {*map(self.policy.name, base.model.labels)}
        offered = {lesson.label for batch in batches for lesson in batch}
        if failed := promotion.unlearnable(candidate.results, sorted(offered - known)):
            for label, reason in failed.items():
                self._refuse(
                    [x for batch in batches for x in batch if x.label == label], reason, outcome
                )
            rest = ([x for x in batch if x.label not in failed] for batch in batches)
            return self._bisect(base, live, kept, list(filter(None, rest)), outcome)
        photos = [[lesson.photo_id for lesson in batch] for batch in batches]
        rejection_reason = self._rejection_reason(candidate, live) or promotion.inconsistency(
            candidate.results, photos
        )
        if not rejection_reason:
            return trial, candidate
        if len(batches) == 1:
            note = f"Refitted with batch {batches[0][0].batch_id}. Refused. {rejection_reason}"
            number = self._store(candidate, base, live, note)
            self._refuse(batches[0], f"Model {number} was refused. {rejection_reason}", outcome)
            return kept, None
        middle = len(batches) // 2
        kept, first = self._bisect(base, live, kept, batches[:middle], outcome)
        kept, second = self._bisect(base, live, kept, batches[middle:], outcome)
        return kept, second or first

    def _refuse(self, lessons: list[Lesson], reason: str, outcome: UpdateResult) -> None:
        library.set_aside(self.db, [lesson.id for lesson in lessons], reason)
        outcome.refused.append((lessons, reason))

    def _base(self, version: ModelVersion | None) -> RefitBase:
        model = load_model(self.registry.folder_of(version) if version else self.registry.base_dir)
        if not (version and version.folder) and model.heads.prototypes.taught.any():
            raise LeafwiseError(
                f"The model {model.name} holds another installation's lessons, which a refit would "
                "lose. Start from the model that it came from, and add those photos here."
            )
        return RefitBase(
            model,
            version.base_checksum if version else model.checksum,
            bool(version and version.trained_locally),
        )

    def _live(self) -> ModelVersion:
        """The live version, with current held-out results. The base model's is made at need."""
        while not (live := self.registry.live()):
            base = self._base(None)
            with transaction(self.db):
                number = self._add(base, None, "The starting model.")
                self.registry.activate(number, [number])
        if not self.results(live.id):
            results = dump_results(self._rebuild(live).results, self.policy)
            update(self.db, "models", live.id, marks=results)
        return live

    def _rebuild(self, version: ModelVersion) -> CandidateModel:
        learned = self.registry.learned(version)
        kept = [lesson for lesson in library.all_lessons(self.db) if lesson.id in learned]
        return build(
            self._base(version), kept, self.policy, self.embedding_cache, version.created_at
        )

    def results(self, number: int) -> HeldOutResults:
        return load_results(self.registry.held_out_results(number), self.policy)

    def _rejection_reason(
        self, candidate: CandidateModel, live: ModelVersion, *, new_encoders: bool = False
    ) -> str | None:
        champions = {number: self.results(number) for number in live.champions}
        return promotion.rejection_reason(
            candidate.results, self.results(live.id), champions, new_encoders=new_encoders
        )

    def _promote(
        self,
        candidate: CandidateModel,
        base: RefitBase,
        live: ModelVersion,
        note: str,
        outcome: UpdateResult,
        *,
        compare: bool = True,
    ) -> None:
        known = {*map(self.policy.name, self._base(live).model.labels)}
        new_labels = LabelPolicy().offered(set(candidate.config.labels) - known)
        note += f" New labels: {', '.join(new_labels)}." if new_labels else ""
        if lost := len(known - set(candidate.config.labels)):
            note += f" Labels that it lacks, for want of their photos: {lost}."
        note += f" {promotion.summary(candidate.results, self.results(live.id))}" if compare else ""
        number = self._store(candidate, base, live, f"{note} It was overtaken before it served.")
        holders = [(holder, self.results(holder)) for holder in live.champions]
        best = (
            promotion.champions_after(number, candidate.results, holders) if compare else [number]
        )
        with transaction(self.db):
            if self.registry.live() != live:
                raise OvertakenError
            register_labels(self.db, candidate.config.labels)
            update(self.db, "models", number, note=note)
            self.registry.activate(number, best)
        outcome.lines.append(f"{note} Model {number} now serves.")
        outcome.promoted, outcome.new_labels = True, new_labels

    def _store(
        self, candidate: CandidateModel, base: RefitBase, live: ModelVersion, note: str
    ) -> int:
        number = self._add(base, live.id, note)
        folder = self._save(candidate, f"v{number}")
        with transaction(self.db):
            self._fill(number, folder, candidate)
        return number

    def _add(self, base: RefitBase, parent: int | None, note: str) -> int:
        row = {
            "origin": base.base_checksum,
            "own": base.trained_locally,
            "encoders": base.model.fingerprint,
        }
        return self.registry.add(parent_id=parent, status="refused", note=note, **row)

    def _save(self, candidate: CandidateModel, name: str) -> str:
        shutil.rmtree(self.home.learned / name, ignore_errors=True)  # left by a killed run
        candidate.save(self.home.learned / name)
        return name

    def _fill(self, number: int, folder: str, candidate: CandidateModel) -> None:
        taken = [lesson.id for lesson in candidate.lessons]
        results = dump_results(candidate.results, self.policy)
        self.registry.set_contents(number, folder, results, taken, candidate.cases)
