import pytest

from core.diagnosis.label_policy import LabelPolicy
from tests.support.gates import predict

OUTPUTS = ["fig/healthy", "fig/rust", "yam/healthy", "fig/unlisted", "other/plant"]


def verdict(probabilities, crop=None, **changes):
    return predict(probabilities, OUTPUTS, **changes).verdict("", LabelPolicy(), crop)


@pytest.mark.parametrize(
    ("found", "reason", "test"),
    [
        (verdict([0, 1, 0, 0, 0]), None, None),
        (verdict([0, 1, 0, 0, 0], plant=0), None, None),  # such as a taught pest that is no insect
        (verdict([0, 1, 0, 0, 0], novelty=0.95), "unfamiliar", "novelty"),
        (verdict([0, 1, 0, 0, 0], novelty=0.95, plant=0), "not-a-plant", "novelty"),
        (verdict([0, 0.4, 0, 0.6, 0]), "unfamiliar", "unlisted"),
        (verdict([0, 0.4, 0, 0, 0.6], "fig"), "unfamiliar", "unlisted"),
        (verdict([0, 1, 0, 0, 0], "yam"), "unfamiliar", "crop"),
        (verdict([0, 1, 0, 0, 0], supported=[False]), "unfamiliar", "evidence"),
        (verdict([0, 1, 0, 0, 0], condition=[0.6]), "unfamiliar", "evidence"),
        (verdict([1, 0, 0, 0, 0], green=0.4), "unfamiliar", "health"),
        (verdict([0, 1, 0, 0, 0], green=0), None, None),
        (verdict([0.9, 0, 0, 0.1, 0]), "unfamiliar", "health"),
        (verdict([0.9, 0, 0.1, 0, 0]), None, None),  # healthy, whichever the crop
        (verdict([0.3, 0.7, 0, 0, 0]), "unsure", "confidence"),
        (verdict([0.3, 0.7, 0, 0, 0], taught_share=0.9), "unsure", "confidence"),
        (verdict([0.1, 0.9, 0, 0, 0], taught_share=0.9, condition=[0.6]), None, None),
        (
            verdict([0.1, 0.9, 0, 0, 0], taught_share=0.9, local_confidence=1),
            "unsure",
            "confidence",
        ),
        (verdict([0.1, 0.9, 0, 0, 0], taught_share=0.1, local_confidence=1), None, None),
    ],
)
def test_the_first_failed_test_is_recorded(found, reason, test):
    assert (found.reason, found.stopped_by, bool(found.label)) == (reason, test, not reason)


def test_a_class_without_a_name_is_never_a_candidate():
    candidates = verdict([0.01, 0.02, 0, 0.5, 0.47]).candidates
    assert [candidate.label for candidate in candidates] == [
        "fig/rust",
        "fig/healthy",
        "yam/healthy",
    ]
