-- Cases are found by label, crop or condition, and a reference photo by its label, with no scan.
ALTER TABLE cases ADD COLUMN subject_label TEXT
    AS (iif(finding IS NULL, json_extract(candidates, '$[0].label'), finding_label));
ALTER TABLE cases ADD COLUMN subject_crop TEXT AS (coalesce(iif(finding_label IS NULL, crop, NULL),
    substr(subject_label, 1, instr(subject_label, '/') - 1)));
ALTER TABLE cases ADD COLUMN subject_condition TEXT
    AS (substr(subject_label, instr(subject_label, '/') + 1));
CREATE INDEX cases_by_label ON cases (subject_label);
CREATE INDEX cases_by_crop ON cases (subject_crop);
CREATE INDEX cases_by_condition ON cases (subject_condition);
CREATE INDEX lessons_by_label ON lessons (label, batch_id);
CREATE INDEX pictures_by_original ON pictures (original);
CREATE INDEX batches_by_source ON batches (source) WHERE kind = 'folder';
