import shutil
from types import SimpleNamespace

import pytest

from core.errors import LeafwiseError
from tests.support.cli import run
from trainer.training.disk_space import check_disk_space


def leave_free(monkeypatch, gigabytes):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=gigabytes * 1e9))


def test_what_an_interrupted_run_has_cached_counts(monkeypatch, tmp_path):
    leave_free(monkeypatch, 1.5)
    with pytest.raises(LeafwiseError, match=r"1,000 photos needs about 2\.0 GB .* 1\.5 GB are"):
        check_disk_space(1000, 224, tmp_path / "cache")
    (folder := tmp_path / "cache/activations/trunk/ab").mkdir(parents=True)
    with (folder / "ab-0.npy").open("wb") as file:
        file.truncate(600_000_000)
    check_disk_space(1000, 224, tmp_path / "cache")


def test_train_refuses_before_it_caches_anything(monkeypatch, photo_set, home):
    leave_free(monkeypatch, 0.3)
    with pytest.raises(LeafwiseError, match="Make room"):
        run("train", photo_set, "--recipe", "smoke")
    assert not list(home.root.rglob("*.npy"))


def test_small_networks_need_less(monkeypatch, tmp_path):
    leave_free(monkeypatch, 0.6)
    check_disk_space(1000, 32, tmp_path / "cache")
    with pytest.raises(LeafwiseError, match="Make room"):
        check_disk_space(1000, 224, tmp_path / "cache")
