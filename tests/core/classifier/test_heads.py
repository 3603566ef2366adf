from dataclasses import replace

import numpy as np
import pytest

from core.arrays import softmax, unit
from core.classifier.heads import fit_heads
from core.classifier.patch_classes import PatchClasses
from core.classifier.prototypes import fit_prototypes
from core.classifier.settings import HeadSettings
from core.diagnosis.label_policy import LabelPolicy
from core.model.embeddings import EmbeddingBank, Embeddings
from tests.support.colour_model import colour_memory, embeddings_of
from tests.support.pictures import COLOURS, UNFAMILIAR

LABELS, SETTINGS = list(COLOURS), HeadSettings()


def fit(bank, labels=LABELS, classes=(), patch_labels=None, cases=None):
    return fit_heads(bank, labels, SETTINGS, list(classes), patch_labels or list(classes), cases)


def lessons(colour, target, count=8, spread=8, source=2, first=1000):
    colours = np.array(colour) + np.random.default_rng(first).normal(0, spread, (count, 3))
    ids, true = np.arange(first, first + count, dtype=np.uint64), np.ones(count, bool)
    columns = np.full(count, target), np.full(count, source)
    return EmbeddingBank(embeddings_of(colours), *columns, ~true, ids, true, ids)


def label_of(heads, colour):
    return heads.predict(embeddings_of([colour]))[0].verdict("", LabelPolicy()).label


def test_own_similarity_is_that_of_a_fit_without_the_photos_group():
    taught = replace(lessons(UNFAMILIAR, 0, spread=30), groups=np.arange(8, dtype=np.uint64) // 2)
    bank = colour_memory() + taught
    own = fit_prototypes(bank)[1][:, -8:]
    for row in range(8):
        others, _ = fit_prototypes(colour_memory() + taught[taught.groups != taught.groups[row]])
        expected = others.similarity(taught.embeddings[row : row + 1])[:, 0, others.taught]
        np.testing.assert_allclose(own[:, row], expected[:, 0], atol=1e-4)


def test_whitening_shrinks_what_varies_within_a_label():
    bank, rng = colour_memory(), np.random.default_rng(0)
    values = np.eye(48)[bank.targets] + rng.normal(0, 0.02, (160, 48))
    values[:, -1] = rng.normal(0, 1, 160)  # such as the lighting
    embeddings = replace(bank.embeddings, convnext=values.astype("f4"))
    [space, *_] = fit_prototypes(replace(bank, embeddings=embeddings))[0].views
    plain, white = unit(values - space.centre), space.whiten(values)
    assert np.abs(white[:, -1]).mean() < np.abs(plain[:, -1]).mean() / 2


def test_no_photo_is_scored_by_heads_that_saw_it():
    bank = colour_memory() + lessons(UNFAMILIAR, 0)
    noise = np.random.default_rng(0).normal(size=(len(bank.targets), 500)).astype("f4")
    found = fit(replace(bank, embeddings=replace(bank.embeddings, convnext=noise, vit=noise)))
    pairs = zip(found.predictions, found.rows.targets, strict=True)
    right = np.array([seen.probabilities[LABELS[target]] for seen, target in pairs])
    assert right[found.rows.held_out].mean() < 0.3 and right[found.rows.taught].mean() < 0.5
    assert (
        found.heads.predict(Embeddings(noise, noise, bank.embeddings.plant))[-1].probabilities[
            LABELS[0]
        ]
        > 0.5
    )  # the same lesson, judged by heads that hold it


def test_mistakes_on_validation_photos_raise_the_confidence_threshold():
    lenient = HeadSettings(min_confidence=0.5)
    clean, noisy = (fit_heads(colour_memory(n), LABELS, lenient, [], []).heads for n in (12, 70))
    assert clean.gate.thresholds.confidence == 0.5 < noisy.gate.thresholds.confidence


def test_one_source_with_random_labels_moves_no_threshold():
    clean = colour_memory()
    clean = replace(clean, sources=np.arange(160) // 2 % 2)
    shuffled = np.random.default_rng(0).permutation(clean.targets)
    noisy = replace(clean, targets=shuffled, sources=np.full(160, 2))[clean.held_out]
    before, after = fit(clean).heads, fit(clean + noisy).heads
    assert after.gate.thresholds == before.gate.thresholds
    assert after.classifier.temperature == pytest.approx(before.classifier.temperature, abs=0.05)


@pytest.mark.parametrize("trained", [False, True])
def test_a_label_with_few_photos_needs_a_similar_photo_even_after_retraining(trained):
    few = lessons(UNFAMILIAR, 4)
    few = replace(few, taught=few.taught ^ trained)
    heads = fit(colour_memory() + few, [*LABELS, "tomato/purpling"]).heads
    assert label_of(heads, UNFAMILIAR) == "tomato/purpling"
    [nearby] = heads.predict(embeddings_of([(170, 40, 200)]))
    assert "tomato/purpling" in nearby.blocked_labels and LABELS[0] not in nearby.blocked_labels


def test_the_crops_other_labels_from_the_same_source_lift_the_minimum():
    bank = colour_memory() + lessons(UNFAMILIAR, 4)
    for target in (2, 3):
        bank += lessons(COLOURS[LABELS[target]], target, first=1000 * target)
    assert (fit(bank, [*LABELS, "tomato/purpling"]).heads.prototypes.min_similarity == -1).all()


def with_logits(bank, classes):
    sizes = PatchClasses(classes).sizes
    logits = np.random.default_rng(0).normal(size=(len(bank.targets), 2, sum(sizes))).astype("f4")
    logits += 6 * PatchClasses(classes).summing_matrix.T[bank.targets % 4, None]
    return replace(bank, embeddings=replace(bank.embeddings, logits=logits))


def test_with_no_lessons_the_patch_heads_decide_alone():
    classes = sorted([*LABELS, "tomato/unlisted"])
    bank = with_logits(colour_memory(), classes)
    heads = fit(bank, classes=classes).heads
    [seen] = heads.predict(bank.embeddings[:1])

    crop, condition, own = np.split(bank.embeddings.logits[0].mean(axis=0), [3, 7])
    crops, conditions = (sorted({name.split("/")[part] for name in classes}) for part in (0, 1))
    logits = [
        crop[crops.index(a)] + condition[conditions.index(b)] + own[at]
        for at, (a, b) in enumerate(name.split("/") for name in classes)
    ]
    expected = softmax(np.array(logits) / heads.classifier.temperature)
    for name, ceiling in zip(crops, softmax(crop / heads.classifier.temperature), strict=True):
        mine = np.char.startswith(classes, name)
        expected[mine] *= min(1, ceiling / expected[mine].sum())
    assert seen.probabilities == pytest.approx(dict(zip(classes, expected, strict=True)), abs=1e-5)


def test_a_taught_label_is_named_although_the_patch_heads_lack_it():
    bank = with_logits(colour_memory() + lessons(UNFAMILIAR, 4, spread=3), LABELS)
    heads = fit(bank, [*LABELS, "yam/rot"], LABELS).heads
    photo = replace(embeddings_of([UNFAMILIAR]), logits=bank.embeddings.logits[:1])
    assert heads.predict(photo)[0].verdict("", LabelPolicy()).label == "yam/rot"


def test_a_bank_survives_packing_and_packs_the_same_again():
    bank = with_logits(colour_memory(), LABELS)
    unpacked = EmbeddingBank.unpack((bank + with_logits(lessons(UNFAMILIAR, 0), LABELS)).pack())
    errors = np.abs(unpacked.embeddings.vit - bank.embeddings.vit)
    assert errors[bank.held_out].max() < 0.005 and errors.max() < 0.07
    again = EmbeddingBank.unpack(unpacked.pack()).embeddings
    np.testing.assert_allclose(again.logits, unpacked.embeddings.logits, atol=1e-5)


def test_a_labels_own_thresholds_follow_from_its_photos():
    bank = colour_memory()
    assert fit(bank).heads.gate.min_green.tolist() == [0, 0, SETTINGS.min_green, 0]
    ripe = replace(bank.embeddings, green=np.full(160, 0.25))
    assert fit(replace(bank, embeddings=ripe)).heads.gate.min_green[2] == 0.25

    again = replace(bank, sources=bank.sources + 2)[bank.targets % 2 == 0]
    one, health = SETTINGS.min_condition, SETTINGS.min_health
    minima = fit(bank + again + lessons(COLOURS[LABELS[3]], 3, 30)).heads.gate.min_condition
    assert minima == pytest.approx([one / 2**0.5, one, health, one])


def test_yellow_lessons_of_health_do_not_lower_the_minimum_greenness():
    healthy = LABELS.index("tomato/healthy")
    taught = lessons(COLOURS["tomato/healthy"], healthy, count=40)
    taught = replace(taught, embeddings=replace(taught.embeddings, green=np.full(40, 0.1)))
    assert fit(colour_memory() + taught).heads.gate.min_green[healthy] == SETTINGS.min_green
