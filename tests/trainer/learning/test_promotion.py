from hypothesis import given
from hypothesis import strategies as st

from trainer.learning.promotion import (
    HeldOutResult,
    champions_after,
    inconsistency,
    rejection_reason,
)


def marks(wrong=(), accepted=(), silent=(), count=1000, labels=100):
    """Photo n has the label n % `labels`. The arguments name the photos that fail, and how."""
    return {
        n: HeldOutResult(
            f"l{n % labels}",
            "x" if n in wrong else f"l{n % labels}",
            n not in silent,
            n not in accepted,
        )
        for n in range(count)
    }


def test_a_point_may_be_lost_and_no_more():
    assert rejection_reason(marks(wrong=range(10), accepted=range(10)), marks(), {}) is None
    assert "1.1 points of accuracy" in rejection_reason(marks(wrong=range(11)), marks(), {})
    assert "of refusing unknown labels" in rejection_reason(marks(accepted=range(11)), marks(), {})
    assert "of right diagnoses" in rejection_reason(marks(silent=range(1000)), marks(), {})


def test_a_significant_drop_on_one_label():
    assert rejection_reason(marks(wrong=range(0, 400, 100)), marks(), {}) is None
    assert "drops on l0: 5 fewer of its 10" in rejection_reason(
        marks(wrong=range(0, 500, 100)), marks(), {}
    )


def test_lessons_that_a_new_rival_makes_uncertain_are_no_drop_unless_they_are_named_wrong():
    def lessons(**failing):
        return {n: mark._replace(pooled=False) for n, mark in marks(**failing).items()}

    lost = range(0, 500, 100)
    assert rejection_reason(lessons(wrong=lost, silent=lost), lessons(), {}) is None
    assert "drops on l0" in rejection_reason(lessons(wrong=lost), lessons(), {})


@given(st.lists(st.integers(0, 9), max_size=30))
def test_small_losses_cannot_add_up(steps):
    live, lost, champions = marks(), 0, [(0, marks())]
    for number, step in enumerate(steps, 1):
        candidate = marks(wrong=range(lost + step))
        if rejection_reason(candidate, live, dict(champions)) is None:
            everyone = dict([*champions, (number, candidate)])
            champions = [(n, everyone[n]) for n in champions_after(number, candidate, champions)]
            live, lost = candidate, lost + step
    assert lost <= 10


def test_a_candidates_own_photos_never_count_for_it():
    assert rejection_reason(marks(wrong=range(20), count=5000), marks(), {})


def test_models_with_too_little_in_common_are_not_compared():
    assert "Only 5 held-out photos" in rejection_reason(marks(count=5), marks(), {})


def test_new_encoders_are_not_refused_for_one_label_that_falls_by_chance():
    unlucky, ruined = marks(wrong=range(0, 500, 100)), marks(wrong=range(0, 2000, 100), count=2000)
    assert rejection_reason(unlucky, marks(), {}, new_encoders=True) is None
    assert "drops on l0" in rejection_reason(ruined, marks(count=2000), {}, new_encoders=True)


def test_a_large_batch_must_be_recognised_in_part_and_a_small_one_need_not():
    results = marks(wrong=range(16))
    assert "20 photos, 4 were" in inconsistency(results, [range(50, 90), range(20)])
    assert inconsistency(results, [range(1, 21), range(16)]) is None
