import json
import shutil

import numpy as np
import pytest

from core.diagnosis.label_policy import LabelPolicy
from core.diagnosis.similarity import SimilaritySpace
from core.errors import LeafwiseError
from core.model.storage import load_model
from data.datasets.manifest import is_public
from data.home import SHIPPED_MODEL
from data.labels.names import _table, crops_of
from trainer.training.recipes import CPU


@pytest.fixture
def folder(smoke_model, tmp_path):
    return shutil.copytree(smoke_model, tmp_path / "copy")


def test_a_model_is_safetensors_and_json(folder, smoke_model):
    assert {path.suffix for path in folder.iterdir()} == {".safetensors", ".json"}
    assert load_model(folder).checksum == load_model(smoke_model).checksum


@pytest.mark.parametrize("name", ["model.json", "vit.safetensors", "memory.safetensors"])
def test_damage_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9] + bytes(9))
    with pytest.raises(LeafwiseError, match="damaged"):
        load_model(folder)


def test_rows_of_the_stored_bank_are_those_of_the_whole(smoke_model):
    model = load_model(smoke_model)
    rows = np.random.default_rng(0).permutation(len(model.stored_bank.held_out))[:20]
    some = model.stored_bank[rows]
    assert 0 < some.held_out.sum() < len(rows) and SimilaritySpace(model).threshold > 0
    assert "bank" not in vars(model)  # serving never unpacks it
    expected = model.bank[rows]
    np.testing.assert_equal(vars(some.embeddings), vars(expected.embeddings))
    np.testing.assert_equal([*vars(some).values()][1:], [*vars(expected).values()][1:])


def test_a_newer_format_is_refused(folder):
    (folder / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(LeafwiseError, match="format 99, from a newer Leafwise"):
        load_model(folder)


def test_the_shipped_model():
    model = load_model(SHIPPED_MODEL)
    labels = LabelPolicy().offered(model.labels)
    assert sum(path.stat().st_size for path in SHIPPED_MODEL.iterdir()) <= 40_000_000
    assert (len(labels), len(crops_of(labels))) == (88, 23)
    assert model.config.architecture == CPU.architecture
    assert all(map(is_public, model.config.sources))
    for crop, condition in (label.split("/") for label in labels):
        assert crop in _table("crops") and condition in _table("conditions")
