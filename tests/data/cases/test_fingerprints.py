import io

import pytest
from PIL import Image

from core.diagnosis.verdict import Verdict, VerdictKind
from data.cases import fingerprints, retention
from data.cases.fingerprints import case_showing
from data.cases.followups import Followup, add_followup
from data.cases.review_queue import create_case
from data.cases.store import DiagnosisResult, keep_file
from data.db.connection import open_database, select
from tests.support.pictures import encoded, jpeg


@pytest.fixture
def db(home):
    with open_database(home) as db:
        yield db


def add(db, home, seed):
    photo = keep_file(home, jpeg(seed=seed), ".jpg")
    return create_case(db, DiagnosisResult(Verdict(VerdictKind.UNKNOWN, ""), "", photo), None, None)


def test_each_photo_is_read_once_and_later_ones_are_found_too(db, home):
    first = add(db, home, 1)
    assert case_showing(db, home, jpeg(seed=2)) is None
    (home.root / first.photo).unlink()
    second = add(db, home, 2)
    add_followup(db, first, Followup("photo", 1, file=keep_file(home, jpeg(seed=3), ".jpg")))
    turned = encoded(Image.open(io.BytesIO(jpeg(seed=2))).rotate(90, expand=True))
    found = [case_showing(db, home, photo) for photo in (jpeg(seed=1), turned, jpeg(seed=3))]
    assert found == [first.id, second.id, first.id]


def test_a_fingerprint_goes_with_its_photo(db, home):
    deleted, _ = add(db, home, 1), add(db, home, 2)
    case_showing(db, home, jpeg())
    retention.delete_case(db, deleted.id)
    assert len(select(db, "SELECT * FROM case_fingerprints")) == 1
    retention.expire(db, -1, 10)
    assert select(db, "SELECT * FROM case_fingerprints") == []


def test_a_case_that_expires_while_it_is_read_leaves_no_fingerprint(db, home, monkeypatch):
    def expire(file):
        retention.expire(db, -1, 10)
        return bytes(256)

    add(db, home, 1)
    monkeypatch.setattr(fingerprints, "_fingerprint", expire)
    case_showing(db, home, jpeg())
    assert select(db, "SELECT * FROM case_fingerprints") == []
