import pytest

from bot.api.app import make_app
from bot.diagnosis.service import DiagnosisService
from bot.texts.i18n import Languages
from core.diagnosis.prediction import Prediction
from core.diagnosis.verdict import UnknownReason
from data.cases import store
from data.db.connection import open_database
from data.labels.store import register_labels
from tests.support.api import Api
from tests.support.colour_model import outputs_of
from tests.support.pictures import COLOURS, HEALTHY, SICK, encoded, picture


@pytest.fixture
def db(home, diagnoser, monkeypatch):
    monkeypatch.setattr(store, "SPOT_CHECKS", 0)
    with open_database(home) as db:
        register_labels(db, diagnoser.labels)
        yield db


@pytest.fixture
def diagnosis_service(home, diagnoser):
    return DiagnosisService(diagnoser, home)


@pytest.fixture
def spotted(diagnoser, monkeypatch):
    """A photo whose corner alone makes it late blight."""

    def by_the_corner(pixels):
        return outputs_of(pixels, pixels[:, :7, :7].mean(axis=(1, 2)))

    monkeypatch.setattr(diagnoser.engine, "embed", by_the_corner)
    photo = picture(HEALTHY, size=(96, 96))
    photo.paste(SICK, (0, 0, 24, 24))
    return encoded(photo, "PNG")


@pytest.fixture
def undecided(diagnoser, monkeypatch):
    """The model finds every photo unfamiliar, and cannot tell a potato from a tomato."""
    shares = dict(zip(COLOURS, (0.4, 0.1, 0.05, 0.45), strict=True))
    seen = Prediction(shares, 0.9, 0.8, UnknownReason.UNFAMILIAR)
    monkeypatch.setattr(diagnoser, "predict", lambda photos: [seen] * len(photos))


@pytest.fixture
async def api(db, diagnosis_service, request):
    options = getattr(request, "param", {})
    async with Api(make_app(db, diagnosis_service, Languages(), **options)) as api:
        yield api
