from dataclasses import replace

import numpy as np

from core.arrays import unit
from core.classifier.local_head import (
    BACKGROUND_WEIGHT,
    LABEL_WEIGHT,
    TRAINED_WEIGHT,
    LocalCases,
    _regress,
)
from core.classifier.prototypes import WIDTH
from tests.core.classifier.test_heads import LABELS, fit, label_of, lessons
from tests.support.colour_model import colour_memory, embeddings_of
from tests.support.pictures import COLOURS, UNFAMILIAR

NEARBY = (170, 40, 200)  # another condition through the same camera


def cases_of(*banks):
    known = fit(colour_memory()).heads.prototypes
    vectors = np.vstack([known.vectors(bank.embeddings) for bank in banks])
    return LocalCases(vectors, np.concatenate([bank.photo_ids for bank in banks]))


def test_cross_validation_in_closed_form_is_a_fit_without_the_group():
    rng, truth, groups = np.random.default_rng(0), np.eye(2)[np.arange(16) % 2], np.arange(16) // 3
    vectors = unit(rng.normal(0.03, 0.05, (30, WIDTH)))
    _, outputs = _regress(vectors[:16], truth, groups, vectors[16:24], vectors[24:])
    pulls = np.vstack([truth * LABEL_WEIGHT / 8, np.zeros((14, 2))])
    weights = pulls.sum(axis=1) + np.repeat([BACKGROUND_WEIGHT / 24, TRAINED_WEIGHT / 6], [24, 6])
    for row, group in enumerate(groups):
        kept = np.append(groups != group, [True] * 14)
        rows = vectors[kept]
        scatter = rows.T * weights[kept] @ rows + np.eye(WIDTH)
        expected = vectors[row] @ np.linalg.solve(scatter, rows.T @ pulls[kept])
        np.testing.assert_allclose(outputs[row], expected, atol=1e-6)


def test_unreviewed_cases_keep_a_taught_label_from_the_cameras_other_photos():
    taught, labels = lessons(UNFAMILIAR, 4, spread=4), [*LABELS, "yam/rot"]
    more, others = (lessons(c, 4, 40, 4, first=n) for c, n in [(UNFAMILIAR, 50), (NEARBY, 150)])
    alone = fit(colour_memory() + taught, labels).heads
    among = fit(colour_memory() + taught, labels, cases=cases_of(taught, more, others)).heads
    assert alone.prototypes.min_similarity.max() > 0 > among.prototypes.min_similarity.max()
    assert [label_of(among, colour) for colour in (UNFAMILIAR, NEARBY)] == ["yam/rot", None]
    assert [label_of(among, colour) for colour in COLOURS.values()] == LABELS


def test_cases_that_an_expert_unticked_do_not_get_the_label():
    taught, labels, close = lessons(UNFAMILIAR, 4, spread=4), [*LABELS, "yam/rot"], (194, 40, 200)
    odd, others = lessons(close, 4, 3, 1, first=50), lessons(NEARBY, 4, 40, 4, first=150)
    cases = cases_of(odd, taught, others)
    for unticked, named in [({}, "yam/rot"), ({"yam/rot": [0, 1, 2]}, None)]:
        heads = fit(colour_memory() + taught, labels, cases=replace(cases, unticked=unticked)).heads
        assert label_of(heads, close) == named


def test_cases_of_other_plants_change_nothing():
    bank, labels = colour_memory() + lessons(UNFAMILIAR, 4), [*LABELS, "yam/rot"]
    far = cases_of(lessons(COLOURS["tomato/healthy"], 0, 60, first=50))
    alone, among = (fit(bank, labels, cases=cases).heads for cases in (None, far))
    photos = embeddings_of([UNFAMILIAR, NEARBY])
    assert alone.predict(photos) == among.predict(photos)


def test_lessons_do_not_make_their_neighbours_familiar_to_the_trained_heads():
    taught = lessons(UNFAMILIAR, LABELS.index("tomato/healthy"), spread=3)
    before, after = (fit(bank).heads for bank in (colour_memory(), colour_memory() + taught))
    [old], [new] = (heads.predict(embeddings_of([NEARBY])) for heads in (before, after))
    assert new.rejection == old.rejection is not None and new.novelty == old.novelty


def test_lessons_that_are_confused_raise_the_threshold_of_their_crop_alone():
    bank = colour_memory() + lessons((40, 200, 200), 6, 40, first=3000)
    bank += lessons(UNFAMILIAR, 4, 40, spread=25) + lessons(NEARBY, 5, 40, spread=25, first=2000)
    heads = fit(bank, [*LABELS, "yam/rot", "yam/rust", "fig/rust"]).heads
    yam, fig = heads.predict(embeddings_of([UNFAMILIAR, (40, 200, 200)]))
    assert yam.min_confidence > fig.min_confidence == heads.gate.thresholds.confidence
