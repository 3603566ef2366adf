"""Fills a home with generated cases, for the benchmarks of replies."""

import json
import time

import numpy as np

from benchmarks.timing import grainy
from core.diagnosis.similarity import SimilaritySpace
from core.model.storage import SourceInfo, labels_of
from data.cases import scrub
from data.cases.store import keep_file
from data.db.connection import set_state, transaction
from data.home import SHIPPED_MODEL
from data.labels.store import register_labels
from data.library import lessons
from data.library.sources import record_source
from data.outbreaks.alerts import find_alarms, raise_alerts
from data.outbreaks.areas import Area, set_areas

AREAS, DAYS = 30, 27  # every case is within the periods that the reports read, their worst case
CASES_A_FARMER, CASES_A_LESSON, LOOKS_A_LABEL = 10, 4, 16
FIRST_FARMER = 1000
KEEN_FARMERS = range(900, 903)  # each has sent a thousandth of the cases


def fill(db, home, model, count):
    """30% are unknown, 4% spot checks and 2% requests. Those wait, but a fifth of all are reviewed.

    A quarter have captions. All share one photo, and have what is cached of it for `model`.
    """
    labels, now = labels_of(SHIPPED_MODEL), time.time()
    width = SimilaritySpace(model).vectors(model.bank.embeddings[:1]).shape[1]
    register_labels(db, labels)
    set_areas(db, [Area(f"District {number}") for number in range(AREAS)])
    db.execute("PRAGMA cache_size = -500000")
    with transaction(db):
        db.execute("CREATE TEMP TABLE looks (id INTEGER PRIMARY KEY, best, candidates, vector)")
        db.conn.executemany("INSERT INTO looks VALUES (?, ?, ?, ?)", _looks(labels, width))
        values = {
            "count": count,
            "now": now,
            "photo": keep_file(home, grainy((1280, 960)), ".jpg"),
            "looks": len(labels) * LOOKS_A_LABEL,
            "encoders": model.fingerprint,
            "checksum": model.checksum,
            "impression": json.dumps(
                {"probabilities": dict.fromkeys(labels[:20], 0.05), "novelty": 0.5}
                | {"min_confidence": 0.8}
            ),
        }
        for statement in _statements(farmers=count // CASES_A_FARMER):
            db.execute(statement, values)
        _fill_library(db, home, labels, count // CASES_A_LESSON)
        raise_alerts(db, find_alarms(db, now), now)  # so that none is sent while replies are timed
        set_state(db, scrub.DAY_STATE, int(now // 86400))  # nor is a large database rewritten
    db.execute("PRAGMA cache_size = -2000")
    scrub.truncate_log(db)


def _fill_library(db, home, labels, count):
    """An open photo set in class folders, all of it learned. Its lessons share one file."""
    source = SourceInfo("open set", count, "Its makers", "CC BY 4.0", "field")
    record_source(db, source, [], private_use=False)
    batch = lessons.open_batch(db, "folder", None, "operator", source.name)
    file = lessons.keep_photo(home, grainy((1280, 960), seed=1)).file
    db.conn.executemany(
        """INSERT INTO lessons (created_at, batch_id, digest, file, label, fresh)
        VALUES (0, ?, hex(randomblob(32)), ?, ?, 0)""",
        ((batch, file, labels[number * len(labels) // count]) for number in range(count)),
    )
    db.execute(
        "INSERT INTO pictures SELECT digest, zeroblob(256), digest, digest, 'train' FROM lessons"
    )


def _looks(labels, width):
    """Photos of one label have like vectors."""
    rng = np.random.default_rng(0)
    centres = rng.integers(-100, 100, (len(labels), width), dtype=np.int8)
    for number in range(len(labels) * LOOKS_A_LABEL):
        best = [labels[(number + step) % len(labels)] for step in range(3)]
        vector = centres[number % len(labels)] + rng.integers(-2, 3, width, dtype=np.int8)
        candidates = json.dumps([{"label": label, "confidence": 0.3} for label in best])
        yield number, best[0], candidates, vector.tobytes()


def _statements(farmers):
    """A case's traits are its number's remainders by coprime numbers, so they are independent."""
    look = "looks.id = n % :looks"
    return [
        f"""WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers
            WHERE n < :count)
        INSERT INTO cases (created_at, user_id, chat_id, message_id, caption, photo, verdict, label,
            reason, candidates, impression, spot_check, asked, finding, finding_label, review_id,
            reviewed_at, model, model_checksum)
        SELECT at, user, user, 1, iif(n % 17 < 4, 'Brown spots on the lower leaves', NULL), :photo,
            iif(named, 'diagnosis', 'unknown'), iif(named, best, NULL), iif(named, NULL, 'unsure'),
            candidates, :impression, named AND n % 19 = 0, n % 47 = 0, iif(reviewed, 'label', NULL),
            iif(reviewed, best, NULL), iif(reviewed, n, NULL), iif(reviewed, at, NULL), 'default',
            :checksum
        FROM (
            SELECT n, n % 13 > 3 AS named, n % 5 = 0 AS reviewed,
                :now - {DAYS} * 86400 * (1 - 1.0 * n / :count) AS at,
                iif(n % 997 < {len(KEEN_FARMERS)}, {KEEN_FARMERS.start} + n % 997,
                    {FIRST_FARMER} + n % {farmers + 1}) AS user
            FROM numbers
        ) CROSS JOIN looks ON {look}""",
        """INSERT INTO reviews (id, case_id, created_at, reviewer_id, reviewer, finding, label)
        SELECT id, id, created_at, 1, 'Expert', finding, finding_label FROM cases
        WHERE finding IS NOT NULL""",
        """INSERT INTO queue (case_id, priority, since, asked_at)
        SELECT id, NOT asked, created_at, iif(asked, created_at, NULL) FROM cases
        WHERE finding IS NULL AND (label IS NULL OR spot_check OR asked)""",
        f"""INSERT INTO case_vectors SELECT n, :encoders, vector
        FROM (SELECT id AS n FROM cases ORDER BY id) CROSS JOIN looks ON {look}""",
        "INSERT INTO case_embeddings SELECT case_id, :checksum, '' FROM queue",
        "INSERT INTO case_fingerprints SELECT id, photo, zeroblob(256) FROM cases",
        f"""INSERT INTO farmers (id, area_id, asked_at, reachable)
        SELECT DISTINCT user_id, 1 + user_id % {AREAS}, 0, 1 FROM cases""",
        """INSERT OR IGNORE INTO farmer_crops SELECT user_id, crop FROM case_outcomes
        WHERE crop IS NOT NULL""",
        f"""INSERT INTO sightings SELECT id, created_at,
            (CAST(created_at / 86400 AS INTEGER) + 3) / 7, 1 + user_id % {AREAS},
            coalesce(finding_label, label), finding IS NOT NULL, user_id,
            printf('f%016x', user_id), 'en' FROM cases""",
    ]
