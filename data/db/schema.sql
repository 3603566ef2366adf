-- The whole database, as a new one is made. schema.py says how to change it.
-- Times are seconds since 1970, UTC. Paths of files are relative to the home.

-- Cases and their review

CREATE TABLE cases (  -- a photo that someone sent, with its verdict
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- a number is never given twice
    created_at REAL NOT NULL,
    user_id INTEGER,  -- these four are null for the HTTP API
    chat_id INTEGER,
    thread_id INTEGER,
    message_id INTEGER,
    caption TEXT,
    album TEXT,  -- Telegram's media group
    photo TEXT,  -- null when the file gave no picture
    verdict TEXT NOT NULL CHECK (verdict IN ('diagnosis', 'unknown', 'error')),
    label TEXT,
    confidence REAL,
    reason TEXT,
    candidates TEXT NOT NULL,  -- JSON
    novelty REAL,
    model TEXT NOT NULL,
    model_checksum TEXT NOT NULL,
    spot_check INTEGER NOT NULL DEFAULT 0,  -- drawn at random for review, to measure accuracy
    feedback TEXT CHECK (feedback IN ('right', 'wrong')),  -- the farmer's
    asked INTEGER NOT NULL DEFAULT 0,  -- the farmer asked for an expert
    review_id INTEGER,  -- these four copy the current review, so that statistics need no join
    reviewed_at REAL,
    finding TEXT,
    finding_label TEXT,
    crop TEXT,  -- as the farmer names it
    impression TEXT,  -- JSON: the model's prediction, to decide again once a crop is named
    defect TEXT,  -- the photo's quality issue
    sure_crop TEXT,  -- these two: the part of the label that an unknown verdict is sure of
    sure_condition TEXT,
    places TEXT,  -- JSON: which photos of its album it answers
    opened_at REAL,  -- when its farmer last came back to it
    key_id INTEGER REFERENCES keys,
    by_api INTEGER NOT NULL DEFAULT 0,
    stopped_by TEXT,  -- the test of the gate that made the verdict unknown
    subject_label TEXT  -- these three are searched: the finding, or else the model's first choice
        AS (iif(finding IS NULL, json_extract(candidates, '$[0].label'), finding_label)),
    subject_crop TEXT AS (coalesce(iif(finding_label IS NULL, crop, NULL),
        substr(subject_label, 1, instr(subject_label, '/') - 1))),
    subject_condition TEXT AS (substr(subject_label, instr(subject_label, '/') + 1))
);
CREATE INDEX cases_by_album ON cases (album) WHERE album IS NOT NULL;
CREATE INDEX cases_by_time ON cases (created_at, verdict);
CREATE INDEX cases_by_sender ON cases (user_id);
CREATE INDEX cases_by_photo ON cases (photo);
CREATE INDEX cases_by_label ON cases (subject_label);
CREATE INDEX cases_by_crop ON cases (subject_crop);
CREATE INDEX cases_by_condition ON cases (subject_condition);
CREATE INDEX cases_by_key ON cases (key_id) WHERE key_id IS NOT NULL;
CREATE INDEX cases_questions ON cases (created_at) WHERE reason = 'question';
CREATE INDEX cases_unchecked ON cases (id) WHERE spot_check AND finding IS NULL;
CREATE INDEX cases_judged ON cases (label, finding_label, finding, reviewed_at, spot_check)
    WHERE label IS NOT NULL AND finding IS NOT NULL;

CREATE TABLE case_secrets (  -- cases from the HTTP API that only their secret reaches
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    hash TEXT NOT NULL  -- shared by the cases of one request
);
CREATE INDEX case_secrets_by_hash ON case_secrets (hash);

CREATE TABLE reviews (  -- an expert's finding, or the undoing of one
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    created_at REAL NOT NULL,
    reviewer_id INTEGER,  -- null for the command line
    reviewer TEXT NOT NULL,
    finding TEXT CHECK (finding IN ('label', 'not-a-plant', 'bad-photo', 'cant-tell')),
    label TEXT,
    note TEXT,
    waited REAL,  -- seconds since the farmer asked, if they did
    undoes INTEGER UNIQUE REFERENCES reviews,
    bulk_id INTEGER,  -- shared by reviews that were made at once, and are undone at once
    CHECK ((finding IS NULL) = (undoes IS NOT NULL))
);
CREATE INDEX reviews_by_case ON reviews (case_id);
CREATE INDEX reviews_by_reviewer ON reviews (reviewer_id);
CREATE INDEX reviews_awaited ON reviews (id) WHERE waited IS NOT NULL;
CREATE INDEX reviews_by_bulk ON reviews (bulk_id) WHERE bulk_id IS NOT NULL;
CREATE TRIGGER reviews_never_change BEFORE UPDATE ON reviews
    BEGIN SELECT RAISE(ABORT, 'reviews are append-only'); END;
CREATE TRIGGER reviews_go_only_with_their_case BEFORE DELETE ON reviews
    WHEN EXISTS (SELECT 1 FROM cases WHERE id = OLD.case_id)
    BEGIN SELECT RAISE(ABORT, 'reviews are append-only'); END;

CREATE TABLE untold (  -- changes of finding that the farmer has yet to hear of
    id INTEGER PRIMARY KEY,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    review_id INTEGER,  -- the current one, if any
    replaces INTEGER NOT NULL
);

CREATE TABLE expired (  -- cases that expired in the queue, whose farmers have yet to be told
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    at REAL NOT NULL,
    chat_id INTEGER NOT NULL,
    user_id INTEGER,
    thread_id INTEGER,
    message_id INTEGER
);

CREATE TABLE followups (  -- an expert's questions and replies, and what the farmer sent back
    id INTEGER PRIMARY KEY,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    created_at REAL NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('question', 'reply', 'text', 'photo', 'voice')),
    author_id INTEGER,
    text TEXT,
    file TEXT,
    album TEXT
);
CREATE INDEX followups_by_case ON followups (case_id);
CREATE INDEX followups_by_album ON followups (album) WHERE album IS NOT NULL;

CREATE TABLE case_links (  -- a case that follows an earlier one
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    earlier_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE
);
CREATE INDEX case_links_by_earlier ON case_links (earlier_id);

CREATE TABLE recent_texts (  -- farmers' texts of the last day, which may yet join a case
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at REAL NOT NULL,
    user_id INTEGER,
    chat_id INTEGER NOT NULL,
    message_id INTEGER,
    text TEXT NOT NULL,
    case_id INTEGER REFERENCES cases ON DELETE CASCADE,  -- that it has become part of
    awaits_photo INTEGER NOT NULL  -- it may speak of the next photo
);
CREATE INDEX recent_texts_by_sender ON recent_texts (user_id, chat_id);
CREATE INDEX recent_texts_by_case ON recent_texts (case_id);

CREATE TABLE poisoning_alerts (  -- cases that the admins have yet to be told of
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE
);

CREATE TABLE queue (  -- the cases that wait for an expert
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    priority INTEGER NOT NULL,
    since REAL NOT NULL,
    asked_at REAL,  -- when the farmer began to wait for an expert
    remind_at REAL,  -- when to tell them that nobody has answered
    paused_until REAL NOT NULL DEFAULT 0,  -- while the farmer owes an answer
    expert_id INTEGER UNIQUE,
    claimed_until REAL NOT NULL DEFAULT 0,
    second_opinion_for INTEGER  -- the expert who asks for one
);
CREATE INDEX queue_order ON queue (priority, since, paused_until);
CREATE INDEX queue_second_opinions ON queue (since) WHERE second_opinion_for IS NOT NULL;
CREATE INDEX queue_reminders ON queue (remind_at) WHERE remind_at IS NOT NULL;

CREATE TABLE skips (  -- queued cases that an expert has passed over
    case_id INTEGER NOT NULL REFERENCES queue ON DELETE CASCADE,
    expert_id INTEGER NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (case_id, expert_id)
) WITHOUT ROWID;

CREATE TABLE case_vectors (  -- a cache: each case's short vector, to find cases that look alike
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    encoders TEXT NOT NULL,  -- the fingerprint of those that made it
    vector BLOB NOT NULL
);

CREATE TABLE case_embeddings (  -- a cache: an unknown case's embeddings, for later models to try
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    tried_by TEXT NOT NULL,  -- the last model's checksum. Its encoders are the vector's
    tensors BLOB NOT NULL
);
CREATE TRIGGER embeddings_go_with_their_photo AFTER UPDATE OF photo ON cases
    WHEN NEW.photo IS NOT OLD.photo BEGIN
        DELETE FROM case_vectors WHERE case_id = NEW.id;
        DELETE FROM case_embeddings WHERE case_id = NEW.id;
        DELETE FROM expert_notes WHERE case_id = NEW.id;
    END;

CREATE TABLE case_fingerprints (  -- a cache: a perceptual hash of each of a case's photos
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    file TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    PRIMARY KEY (case_id, file)
);

CREATE TABLE late_answers (  -- unknowns that a later model has named, which later models check
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    told INTEGER NOT NULL DEFAULT 0,  -- no message to the farmer is due any more
    withdrawn INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX late_answers_untold ON late_answers (case_id) WHERE NOT told;

CREATE TABLE ruled_out (  -- cases that an expert unticked on a contact sheet, with its label
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    label TEXT NOT NULL,
    PRIMARY KEY (case_id, label)
) WITHOUT ROWID;

CREATE TABLE expert_notes (  -- what experts write to each other. No farmer sees them
    id INTEGER PRIMARY KEY,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    created_at REAL NOT NULL,
    author TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX expert_notes_by_case ON expert_notes (case_id);

CREATE TABLE expert_updates (  -- colleagues' reviews that an expert has yet to hear of
    expert_id INTEGER NOT NULL,
    review_id INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('overruled', 'second-opinion', 'undone'))
);

CREATE TABLE drafts (  -- reviews that wait for an expert's tap, such as a contact sheet's
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at REAL NOT NULL,
    expert_id INTEGER NOT NULL,
    finding TEXT,
    label TEXT,
    note TEXT,
    unlike TEXT NOT NULL DEFAULT '[]'  -- JSON: cases that were unticked on the sheets before it
);

CREATE TABLE draft_cases (
    draft_id INTEGER NOT NULL REFERENCES drafts ON DELETE CASCADE,
    position INTEGER NOT NULL,  -- from 1
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    version INTEGER NOT NULL,  -- of the case, as the expert saw it
    ticked INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (draft_id, position)
) WITHOUT ROWID;
CREATE INDEX draft_cases_by_case ON draft_cases (case_id);
CREATE TRIGGER drafts_go_with_their_cases AFTER DELETE ON draft_cases
    WHEN NOT EXISTS (SELECT 1 FROM draft_cases WHERE draft_id = OLD.draft_id)
    BEGIN DELETE FROM drafts WHERE id = OLD.draft_id; END;

-- Messages to and from Telegram

CREATE TABLE inbox (  -- Telegram's updates
    id INTEGER PRIMARY KEY,
    update_id INTEGER NOT NULL UNIQUE,
    chat_id INTEGER NOT NULL,
    body TEXT,  -- Telegram's JSON, erased once it is handled or set aside
    received_at REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'done', 'failed')),
    due_at REAL NOT NULL DEFAULT 0,
    strikes INTEGER NOT NULL DEFAULT 0,  -- tries that ended in an error
    delays INTEGER NOT NULL DEFAULT 0,  -- tries that found Telegram unreachable
    sender INTEGER NOT NULL DEFAULT 0,  -- a user, or an anonymous chat
    album TEXT,  -- updates that are handled together
    in_hand INTEGER NOT NULL DEFAULT 0,  -- it is being handled now
    crashes INTEGER NOT NULL DEFAULT 0  -- times that the process died while handling it
);
CREATE INDEX inbox_waiting ON inbox (sender, due_at) WHERE state = 'waiting';

CREATE TABLE outbox (  -- calls to Telegram. A row is deleted once it is sent
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id INTEGER NOT NULL,
    method TEXT NOT NULL,
    parameters TEXT NOT NULL,  -- JSON
    upload BLOB,
    case_id INTEGER REFERENCES cases ON DELETE CASCADE,
    created_at REAL NOT NULL,
    due_at REAL NOT NULL DEFAULT 0,
    delays INTEGER NOT NULL DEFAULT 0,
    member INTEGER,  -- in a group, whom it answers
    lane INTEGER NOT NULL DEFAULT 0,  -- a `data.messages.outbox.Lane`
    timeouts INTEGER NOT NULL DEFAULT 0,  -- tries of an upload that took too long
    sender INTEGER  -- the expert or admin who is told if it cannot be delivered
);
CREATE INDEX outbox_by_queue ON outbox (lane, chat_id, member);
CREATE INDEX outbox_by_case ON outbox (case_id);

CREATE TABLE undelivered (  -- messages that were given up, whose senders have yet to be told
    sender INTEGER NOT NULL,
    case_id INTEGER REFERENCES cases ON DELETE CASCADE
);

CREATE TABLE case_messages (  -- the messages sent about each case, so that a reply finds its case
    chat_id INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    PRIMARY KEY (chat_id, message_id)
) WITHOUT ROWID;
CREATE INDEX case_messages_by_case ON case_messages (case_id);

-- Users

CREATE TABLE people (  -- roles. Admins come from the settings and have no row
    id INTEGER PRIMARY KEY,
    expert INTEGER NOT NULL DEFAULT 0,
    member INTEGER NOT NULL DEFAULT 0,
    blocked INTEGER NOT NULL DEFAULT 0,
    name TEXT  -- of experts alone
);
CREATE INDEX people_experts ON people (id) WHERE expert;

CREATE TABLE invitations (
    code_hash TEXT PRIMARY KEY,
    grants TEXT NOT NULL CHECK (grants IN ('expert', 'member')),
    expires_at REAL  -- null for the members' link, whose row closes the bot to others
);

CREATE TABLE speakers (id INTEGER PRIMARY KEY, chosen TEXT, telegram TEXT);  -- users' languages

CREATE TABLE allowances (  -- the rate limit on photos
    sender INTEGER PRIMARY KEY,
    until REAL NOT NULL,
    spent INTEGER NOT NULL,
    told INTEGER NOT NULL DEFAULT 0,
    reports INTEGER NOT NULL DEFAULT 0  -- cases opened for a poisoning, which have their own limit
);

CREATE TABLE keys (  -- of the HTTP API
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    hash TEXT UNIQUE,  -- null once it is revoked
    created_at REAL NOT NULL
);

-- Outbreaks

CREATE TABLE areas (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    latitude REAL,  -- these two are its centre, in degrees
    longitude REAL,
    listed INTEGER NOT NULL DEFAULT 1  -- one that is taken off the list keeps its counts
);

CREATE TABLE farmers (  -- those who have sent a photo or chosen an area
    id INTEGER PRIMARY KEY,
    pseudonym TEXT NOT NULL DEFAULT ('f' || lower(hex(randomblob(8)))),
    area_id INTEGER REFERENCES areas,
    asked_at REAL,  -- for their area: null until they are asked, and 0 once they have answered
    reachable INTEGER NOT NULL DEFAULT 0,  -- they have a private chat with the bot
    subscribed INTEGER NOT NULL DEFAULT 1  -- to broadcasts
);

CREATE TABLE farmer_crops (  -- the crops of their photos, to address broadcasts
    farmer_id INTEGER NOT NULL REFERENCES farmers ON DELETE CASCADE,
    crop TEXT NOT NULL,
    PRIMARY KEY (farmer_id, crop)
) WITHOUT ROWID;

CREATE VIEW case_outcomes AS SELECT  -- the best that is known of each case now
    id,
    user_id,
    iif(finding IS NULL, label, finding_label) AS label,
    finding_label IS NOT NULL AS confirmed,
    verdict = 'unknown' AND reason IN ('unfamiliar', 'unsure')
        AND coalesce(finding, 'cant-tell') = 'cant-tell' AS unexplained,
    coalesce(
        nullif(substr(finding_label, 1, instr(finding_label, '/') - 1), ''),
        crop,
        nullif(substr(label, 1, instr(label, '/') - 1), ''),
        sure_crop
    ) AS crop
    FROM cases;

CREATE TABLE sightings (  -- each case as surveillance counts it
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    at REAL NOT NULL,
    week INTEGER NOT NULL,  -- from Monday, UTC. Week 0 holds 1 January 1970
    area_id INTEGER NOT NULL,  -- 0 for none
    subject TEXT,  -- a label, or '#' and the number of a cluster of like unknowns
    confirmed INTEGER NOT NULL,
    reporter INTEGER NOT NULL,  -- shared by one sender's cases within one week. It names nobody
    farmer TEXT,  -- these two, the pseudonym and the language, go when the case expires
    language TEXT
);
CREATE INDEX sightings_counted
    ON sightings (week, area_id, subject, reporter, confirmed, at, farmer);
CREATE INDEX sightings_by_farmer ON sightings (farmer, week) WHERE farmer IS NOT NULL;
CREATE TRIGGER sightings_follow_their_case
    AFTER UPDATE OF verdict, label, finding, finding_label, crop ON cases BEGIN
        UPDATE sightings SET (subject, confirmed) = (
            SELECT iif(unexplained AND subject GLOB '#*', subject, label), outcome.confirmed
            FROM case_outcomes AS outcome WHERE id = NEW.id
        ) WHERE case_id = NEW.id;
        INSERT INTO farmer_crops SELECT user_id, crop
        FROM case_outcomes AS outcome JOIN farmers ON farmers.id = user_id
        WHERE outcome.id = NEW.id AND crop IS NOT NULL ON CONFLICT DO NOTHING;
    END;
CREATE TRIGGER pseudonyms_go_with_their_sender AFTER UPDATE OF photo, chat_id ON cases
    WHEN NEW.photo IS NULL AND NEW.chat_id IS NULL
    BEGIN UPDATE sightings SET farmer = NULL, language = NULL WHERE case_id = NEW.id; END;

CREATE TABLE alerts (  -- one for each outbreak
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    area_id INTEGER NOT NULL,  -- these two as in sightings
    subject TEXT NOT NULL,
    raised_at REAL NOT NULL,
    last_alarm_at REAL NOT NULL,
    farmers INTEGER NOT NULL,  -- in the seven days before it was raised
    usual REAL  -- farmers a week before then; null with no history
);

CREATE TABLE broadcasts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at REAL NOT NULL,
    admin_id INTEGER NOT NULL,
    content TEXT NOT NULL,  -- JSON: its areas, crops, texts and picture
    state TEXT NOT NULL CHECK (state IN ('draft', 'sending', 'sent', 'stopped', 'cancelled')),
    recipients INTEGER NOT NULL DEFAULT 0,  -- when it was confirmed
    sent INTEGER NOT NULL DEFAULT 0  -- handed to the outbox, and not taken back
);

CREATE TABLE broadcast_recipients (  -- those who have yet to get a broadcast
    broadcast_id INTEGER NOT NULL REFERENCES broadcasts,
    farmer_id INTEGER NOT NULL REFERENCES farmers ON DELETE CASCADE,
    call_id INTEGER REFERENCES outbox ON DELETE CASCADE,  -- once their message is in the outbox
    PRIMARY KEY (broadcast_id, farmer_id)
) WITHOUT ROWID;
CREATE INDEX broadcast_recipients_by_call ON broadcast_recipients (call_id);

-- Labels and advice

CREATE TABLE labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL UNIQUE,
    retired INTEGER NOT NULL DEFAULT 0,
    successor TEXT,  -- its name now, after a rename or a merge
    imported INTEGER NOT NULL DEFAULT 0  -- a photo set brought it, so it goes with its photos
);

CREATE TABLE wording (  -- names and advice that replace the shipped ones
    entry TEXT NOT NULL,
    field TEXT NOT NULL,
    language TEXT NOT NULL,
    text TEXT NOT NULL,
    editor TEXT NOT NULL,
    edited_at REAL NOT NULL,
    PRIMARY KEY (entry, field, language)
) WITHOUT ROWID;

CREATE TABLE current_wording (  -- a field's up-to-date languages. With no rows, all of them are
    entry TEXT NOT NULL,
    field TEXT NOT NULL,
    language TEXT NOT NULL,
    PRIMARY KEY (entry, field, language)
) WITHOUT ROWID;

CREATE TABLE reference_photos (  -- set by experts, for farmers to compare with
    label TEXT PRIMARY KEY,
    jpeg BLOB NOT NULL,
    credit TEXT NOT NULL
);

-- The library of labelled photos

CREATE TABLE sources (  -- the terms of each photo set, from its manifest
    name TEXT PRIMARY KEY,  -- as in batches.source
    credit TEXT,
    licence TEXT NOT NULL,
    background TEXT NOT NULL,
    shareable INTEGER NOT NULL,  -- it may train a model that is passed on
    private_use INTEGER NOT NULL  -- if not, the operator lets this installation's models learn it
);

CREATE TABLE batches (  -- lessons that came together, and are set aside together
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at REAL NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('review', 'teach', 'folder')),
    source TEXT NOT NULL,
    teacher_id INTEGER,  -- null for the command line
    teacher TEXT NOT NULL,
    label TEXT,  -- these three are of a /teach that may still get photos
    album TEXT,
    open_until REAL NOT NULL DEFAULT 0
);
CREATE INDEX batches_by_teacher ON batches (teacher_id);
CREATE INDEX batches_by_source ON batches (source) WHERE kind = 'folder';

CREATE TABLE lessons (  -- a photo with its label
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at REAL NOT NULL,
    batch_id INTEGER NOT NULL REFERENCES batches,
    digest TEXT NOT NULL,
    file TEXT NOT NULL,
    label TEXT NOT NULL,
    case_id INTEGER UNIQUE REFERENCES cases ON DELETE CASCADE,
    kin TEXT,  -- shared by photos that may show one plant, such as an album's
    test INTEGER NOT NULL DEFAULT 0,  -- it came from a test folder
    fresh INTEGER NOT NULL DEFAULT 1,  -- no refit has looked at it
    held TEXT,  -- why it is set aside
    rolled_back INTEGER NOT NULL DEFAULT 0  -- while it is held: an admin's rollback set it aside
);
CREATE INDEX lessons_by_batch ON lessons (batch_id);
CREATE INDEX lessons_by_digest ON lessons (digest);
CREATE INDEX lessons_by_label ON lessons (label, batch_id);
CREATE INDEX lessons_fresh ON lessons (batch_id) WHERE fresh;

CREATE TABLE pictures (  -- each photo's split. Written once, so that no photo changes its split
    digest TEXT PRIMARY KEY,
    fingerprint BLOB NOT NULL,
    original TEXT NOT NULL,  -- a digest that its near-duplicates share
    family TEXT NOT NULL,  -- a digest that photos of the same plant share too
    side TEXT NOT NULL CHECK (side IN ('train', 'validation', 'test', 'none'))
);
CREATE INDEX pictures_by_original ON pictures (original);

CREATE TABLE embeddings (  -- a cache
    digest TEXT NOT NULL,
    encoders TEXT NOT NULL,
    tensors BLOB NOT NULL,
    PRIMARY KEY (digest, encoders)
);

CREATE TABLE discarded (  -- deleted photos whose files are still on disk
    file TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    at REAL NOT NULL DEFAULT 0
);

-- The model registry

CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at REAL NOT NULL,
    root TEXT NOT NULL,  -- the base model's name: the LEAFWISE_MODEL that learning started from
    origin TEXT NOT NULL,  -- the base model's checksum then
    parent_id INTEGER,  -- null for the base model itself
    own INTEGER NOT NULL,  -- its encoders were trained on this library
    encoders TEXT NOT NULL,  -- their fingerprint
    status TEXT NOT NULL CHECK (status IN ('promoted', 'refused', 'rolled-back')),
    note TEXT NOT NULL,
    folder TEXT,  -- its name; null once pruned
    marks TEXT,  -- JSON: its result on each held-out photo
    champions TEXT NOT NULL DEFAULT '[]'  -- JSON: the best models up to it
);

CREATE TABLE learned (  -- the lessons that each model holds
    model_id INTEGER NOT NULL REFERENCES models,
    lesson_id INTEGER REFERENCES lessons ON DELETE SET NULL  -- null: it must be unlearned
);
CREATE INDEX learned_by_model ON learned (model_id);
CREATE INDEX learned_by_lesson ON learned (lesson_id);

-- Background jobs

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    asked_by INTEGER,
    state TEXT NOT NULL,  -- queued, running, or a `data.jobs.Ending`
    changed_at REAL NOT NULL,
    started_at REAL,
    text TEXT NOT NULL DEFAULT ''  -- its progress, then its result
);
CREATE INDEX jobs_by_kind ON jobs (kind);

CREATE TABLE notices (  -- from any process, for the bot to send
    id INTEGER PRIMARY KEY,
    created_at REAL NOT NULL,
    user_id INTEGER,  -- null for every admin
    text TEXT NOT NULL,
    file TEXT
);

CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL);  -- small values, as JSON
