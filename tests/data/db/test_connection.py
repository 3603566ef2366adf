import pytest

from data.db.connection import open_database, scalar, select, unsynced

FULL = 2


def test_commits_wait_for_the_disk_again_after_an_unsynced_one_fails(home):
    with open_database(home) as db:
        with pytest.raises(ZeroDivisionError), unsynced(db):
            assert scalar(db, "PRAGMA synchronous") < FULL
            raise ZeroDivisionError
        assert scalar(db, "PRAGMA synchronous") == FULL


def test_a_write_that_returns_rows_is_committed(home):
    with open_database(home) as db, open_database(home) as other:
        written = select(db, "INSERT INTO state VALUES ('a', '1') RETURNING *")
        assert select(other, "SELECT * FROM state") == written == [{"key": "a", "value": "1"}]
