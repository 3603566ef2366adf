"""Teaching, promotion and rollback, through the command line."""

import itertools
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from bot.diagnosis.service import DiagnosisService
from core.classifier.settings import HeadSettings
from core.errors import LeafwiseError
from core.model.storage import load_model
from data.cases import review_queue
from data.cases.reviews import Finding, FindingKind, Reviewer, record
from data.cases.store import Origin
from data.db.connection import open_database, scalar
from data.library import lessons
from leafwise.settings import load_settings
from leafwise.wiring import open_updater
from tests.support.cli import rows, run
from tests.support.colour_model import write_colour_model
from tests.support.pictures import COLOURS, HEALTHY, SICK, UNFAMILIAR, jpeg, jpegs, write_photos
from trainer.learning.retraining import refit
from trainer.learning.updater import ModelUpdater

pytestmark = pytest.mark.usefixtures("colourwise")
NEW, CYAN = "cassava/mosaic-virus", (40, 200, 200)
_seeds = itertools.count(0, 100)


def teach(label, colour, count=8):
    seed = next(_seeds)
    return run("teach", label, write_photos(Path(f"photos{seed}"), jpegs(colour, count, seed)))


def answer(colour, *options):
    Path("asked.jpg").write_bytes(jpeg(colour))
    [row] = rows("diagnose", "asked.jpg", *options)
    return row["label"] or row["reason"]


async def review(home, diagnoser, contents, label, expert=7):
    with open_database(home) as db:
        for content in contents:
            case = review_queue.create_case(
                db, await DiagnosisService(diagnoser, home).diagnose(content), Origin(5, 5), None
            )
            record(db, case.id, Reviewer(expert, "x"), Finding(FindingKind.LABEL, label))


def test_a_new_label_waits_for_enough_photos_and_is_then_diagnosed():
    result = teach("Cassava mosaic", UNFAMILIAR, 4)
    assert f"{NEW}: It waits, and needs 2 more." in result.stdout and result.exit_code == 0
    assert answer(UNFAMILIAR) == "unfamiliar"

    assert f"New labels: {NEW}." in teach(NEW, UNFAMILIAR, 4).stdout
    assert [answer(c) for c in (UNFAMILIAR, *COLOURS.values())] == [NEW, *COLOURS]
    assert answer(CYAN) == "unfamiliar"
    assert [row["status"] for row in rows("models")] == ["live", "replaced"]


def test_copies_count_once_and_bad_files_do_not_stop_the_rest(tmp_path):
    folder = write_photos(
        tmp_path / "copies", [jpeg(UNFAMILIAR, size=(96 + n, 72)) for n in range(8)]
    )
    (folder / "broken.jpg").write_text("no")
    result = run("teach", NEW, folder)
    assert "needs 5 more" in result.stdout and "broken.jpg" in result.stderr
    assert result.exit_code == 1
    with pytest.raises(LeafwiseError, match="label comes first"):
        run("teach", *sorted(folder.iterdir()))


def test_a_label_seen_alone_speaks_only_for_photos_very_like_its_own():
    """A nearby colour may be another condition through the same camera."""
    nearby = (170, 40, 200)
    assert "only on photos very like these" in teach("tomato/purpling", UNFAMILIAR).stdout
    assert (answer(UNFAMILIAR), answer(nearby)) == ("tomato/purpling", "unfamiliar")


def test_a_new_label_of_unrelated_photos_fails_cross_validation(tmp_path):
    mixed = [jpeg(colour, seed) for seed, colour in enumerate([*COLOURS.values()] * 2)]
    result = run("teach", NEW, write_photos(tmp_path / "mixed", mixed))
    assert "0 were recognised from the others" in result.stdout and result.exit_code == 1
    assert [answer(colour) for colour in COLOURS.values()] == list(COLOURS)


async def test_a_wrong_batch_is_set_aside_and_the_honest_one_beside_it_is_learned(home, diagnoser):
    await review(home, diagnoser, jpegs(SICK, 40, spread=12), "tomato/healthy", expert=7)
    await review(home, diagnoser, jpegs(HEALTHY, 6, first=50), "tomato/healthy", expert=8)
    text = run("retrain").stdout
    assert "Set aside from batch 1, photos: 40" in text and "New photos: 6." in text
    assert answer(SICK) == "tomato/late-blight"
    [refused] = [row for row in rows("models") if row["status"] == "refused"]
    assert "It loses" in refused["note"] and (home.learned / refused["name"]).exists()
    assert len(rows("cases", "list", "--waiting", "--limit", 99)) == 40

    assert "now serves" in teach(NEW, UNFAMILIAR).stdout
    assert "nothing new" in run("retrain").stdout


@pytest.mark.parametrize("label", ["potato/late-blight", "rice/brown-spot"])
def test_a_flood_of_one_label_does_no_harm(tmp_path, label):
    flood = [x for n, colour in enumerate(COLOURS.values()) for x in jpegs(colour, 15, 100 * n)]
    result = run("teach", label, write_photos(tmp_path / "flood", flood))
    # The model knows rice from the laboratory alone, so its word against field photos is weak.
    assert ("are of other crops" in result.stdout) == ("potato" in label)
    assert [answer(colour) for colour in COLOURS.values()] == list(COLOURS)


async def test_a_deleted_case_leaves_every_model_and_the_disk(home, diagnoser):
    teach("melon/wilt", CYAN, 1)  # creates a label for the reviews
    run("labels", "rename", "melon/wilt", NEW)
    run("data", "remove", 1)
    await review(home, diagnoser, jpegs(UNFAMILIAR, 6), NEW)
    assert rows_of_case(1)["stopped_by"] == "novelty"
    run("retrain")
    teach("melon/blight", CYAN)
    assert answer(UNFAMILIAR) == NEW
    photo = home.root / rows_of_case(1)["photo"]

    assert "unlearned" in run("cases", "delete", 1).stdout
    assert (answer(UNFAMILIAR), answer(CYAN)) == ("unfamiliar", "melon/blight")
    run("models", "rollback")
    assert answer(UNFAMILIAR) == "unfamiliar" and not photo.exists()
    assert not any(NEW in load_model(folder).labels for folder in home.learned.iterdir())
    with open_database(home) as db:
        assert not scalar(db, "SELECT 1 FROM embeddings WHERE digest = ?", photo.stem)


async def test_a_deleted_case_that_nobody_reviewed_leaves_the_models_too(home, diagnoser):
    def weights():
        kept = sorted(home.learned.iterdir())
        return [load_model(folder).heads.classifier.local_head.weights.tolist() for folder in kept]

    async def send():
        with open_database(home) as db:
            result = await DiagnosisService(diagnoser, home).diagnose(jpeg((170, 40, 200)))
            review_queue.create_case(db, result, Origin(5, 5), None)

    await send()
    teach(NEW, UNFAMILIAR)
    learned = weights()
    await send()  # after the model was made
    assert "unlearned" not in run("cases", "delete", 2).stdout and weights() == learned
    await send()
    assert "unlearned" in run("cases", "delete", 1).stdout
    assert weights() != learned  # and the later case has not taken its place
    assert answer(UNFAMILIAR) == NEW


def rows_of_case(number):
    return json.loads(run("cases", "show", number).stdout)


def test_a_rollback_survives_the_nightly_job_and_can_be_taken_back():
    teach(NEW, UNFAMILIAR)
    assert "set aside: 8" in run("models", "rollback").stdout
    assert "nothing new" in run("retrain").stdout and answer(UNFAMILIAR) == "unfamiliar"
    with pytest.raises(LeafwiseError, match="no earlier model"):
        run("models", "rollback")

    teach("melon/wilt", CYAN)
    assert (answer(UNFAMILIAR), answer(CYAN)) == ("unfamiliar", "melon/wilt")
    run("data", "retry", 1)
    run("retrain")
    assert (answer(UNFAMILIAR), answer(CYAN)) == (NEW, "melon/wilt")
    run("models", "use", 2)
    assert (answer(UNFAMILIAR), answer(CYAN)) == (NEW, "unfamiliar")


def test_a_rollback_at_a_terminal_says_what_it_sets_aside_and_asks(monkeypatch):
    teach(NEW, UNFAMILIAR)
    monkeypatch.setattr(
        "leafwise.commands.options.sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True))
    )
    declined = run("models", "rollback")  # with no answer
    assert f"sets aside 8 photos: {NEW} (8)" in declined.stdout and declined.exit_code == 1
    assert answer(UNFAMILIAR) == NEW
    assert "now serves" in run("models", "rollback", "--yes").stdout


def test_copies_do_not_bring_back_what_was_rolled_back(tmp_path):
    photos = [jpeg(UNFAMILIAR, seed, size) for seed in range(8) for size in ((96, 72), (200, 150))]
    assert "Learned" in run("teach", NEW, write_photos(tmp_path / "twice", photos)).stdout
    run("models", "rollback")
    assert "nothing new" in run("retrain").stdout


def test_teaching_learned_photos_under_another_label_leaves_them_learned(tmp_path):
    folder = write_photos(tmp_path / "new", jpegs(UNFAMILIAR, 8))
    run("teach", NEW, folder)
    assert (
        "copies of photos with another label: 8" in run("teach", "rice/brown-spot", folder).stdout
    )
    assert answer(UNFAMILIAR) == NEW


def test_teaching_a_label_takes_in_its_photos_from_the_library(tmp_path):
    write_photos(tmp_path / "set" / NEW, jpegs(UNFAMILIAR, 8, 5000))
    run("data", "add", "set")
    assert "Learned" in teach(NEW, UNFAMILIAR, 1).stdout


def test_a_merge_is_not_blamed_on_the_next_lesson():
    teach("tomato/healthy", HEALTHY, 1)
    run("labels", "merge", "rice/brown-spot", "potato/late-blight")
    assert "Learned" in teach(NEW, UNFAMILIAR).stdout


def test_a_candidate_whose_parent_is_rolled_back_meanwhile_is_refitted(monkeypatch):
    teach(NEW, UNFAMILIAR)
    store = ModelUpdater._store

    def overtaken(self, *arguments):
        monkeypatch.setattr(ModelUpdater, "_store", store)
        self.registry.switch()
        return store(self, *arguments)

    monkeypatch.setattr(ModelUpdater, "_store", overtaken)
    teach("melon/wilt", CYAN)
    assert (answer(UNFAMILIAR), answer(CYAN)) == ("unfamiliar", "melon/wilt")


def test_old_models_are_pruned(home):
    for _ in range(9):
        teach("tomato/healthy", HEALTHY, 1)
    assert len(list(home.learned.iterdir())) == 6
    assert rows("models")[-2]["status"] == "replaced, pruned"


def test_after_an_upgrade_the_new_model_serves_with_the_lessons(monkeypatch, tmp_path):
    start = write_colour_model(tmp_path / "shipped")
    monkeypatch.setenv("LEAFWISE_MODEL", str(start))
    teach(NEW, UNFAMILIAR)
    shutil.rmtree(start)
    write_colour_model(start, seed=1, settings=HeadSettings(familiar=0.8))  # so it speaks less
    assert answer(UNFAMILIAR) == NEW

    updater = open_updater(load_settings())
    assert updater.registry.is_behind()  # so the service refits when it starts
    assert "Taught the lessons to the new starting model." in refit(updater)[0]
    live = updater.registry.load_live()
    assert live.fingerprint == load_model(start).fingerprint and answer(UNFAMILIAR) == NEW
    run("models", "rollback")
    assert "nothing new" in run("retrain").stdout and answer(UNFAMILIAR) == NEW
    assert not updater.registry.is_behind()


def test_an_upgrade_takes_in_no_lesson_unchecked(monkeypatch, tmp_path):
    start = write_colour_model(tmp_path / "shipped")
    monkeypatch.setenv("LEAFWISE_MODEL", str(start))
    teach(NEW, UNFAMILIAR)
    updater = open_updater(load_settings())
    checked = updater.registry.learned(updater.registry.live())
    batch = lessons.open_batch(updater.db, "teach", None, "x")
    for content in jpegs(SICK, 30, 90_000):
        kept = lessons.keep_photo(updater.home, content, bytes)
        lessons.teach(updater.db, batch, kept, "rice/brown-spot")
    shutil.rmtree(start)
    write_colour_model(start, seed=1)

    updater = open_updater(load_settings())
    updater.adopt_new_base()
    assert updater.registry.load_live().fingerprint == load_model(start).fingerprint
    assert updater.registry.learned(updater.registry.live()) == checked


def test_another_starting_model_learns_the_same_lessons(monkeypatch, tmp_path, home):
    teach(NEW, UNFAMILIAR)
    monkeypatch.setenv("LEAFWISE_MODEL", str(write_colour_model(tmp_path / "other", seed=1)))
    updater = open_updater(load_settings())
    assert updater.registry.is_behind() and refit(updater) and answer(UNFAMILIAR) == NEW

    copy = shutil.copytree(updater.registry.live_folder(), tmp_path / "copied")
    monkeypatch.setenv("LEAFWISE_MODEL", str(copy))
    with pytest.raises(LeafwiseError, match="another installation's lessons"):
        teach("melon/wilt", CYAN)


async def test_local_crops_and_changes_of_labels(home, diagnoser):
    await review(home, diagnoser, [jpeg(SICK)], "tomato/late-blight")
    run("labels", "grow", "Картофель", "rice")
    assert (answer(SICK), answer(COLOURS["rice/brown-spot"])) == ("unfamiliar", "rice/brown-spot")
    with pytest.raises(LeafwiseError, match="'tomatto' is no crop"):
        run("labels", "grow", "tomatto")
    run("labels", "grow", "all")

    run("labels", "rename", "tomato late blight", "tomato/phytophthora")
    run("labels", "merge", "tomato/phytophthora", "potato/late-blight")
    case = rows_of_case(1)
    assert answer(SICK) == case["label"] == case["finding"] == "potato/late-blight"
    assert len(case["candidates"]) == len({c["label"] for c in case["candidates"]})
    assert "potato/late-blight: Learned" in teach("tomato/late-blight", SICK).stdout
    assert answer(SICK) == "potato/late-blight"
    with pytest.raises(LeafwiseError, match="another label's name"):
        run("labels", "rename", "tomato/healthy", "tomato/late-blight")

    teach(NEW, UNFAMILIAR)
    for label in (NEW, "rice/brown-spot"):
        run("labels", "retire", label)
    assert answer(UNFAMILIAR) == answer(COLOURS["rice/brown-spot"]) == "unfamiliar"
    assert run("labels", "list").stdout.split() == ["potato/late-blight", "tomato/healthy"]
    teach(NEW, UNFAMILIAR, 1)
    assert answer(UNFAMILIAR) == NEW
