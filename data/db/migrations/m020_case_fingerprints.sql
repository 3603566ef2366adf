-- /reference reads each case's photo once, and no longer every time.
CREATE TABLE case_fingerprints (
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    file TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    PRIMARY KEY (case_id, file)
);
