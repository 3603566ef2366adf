"""From settings and options to the parts that commands use."""

import logging

from core.doctor import Doctor
from core.model import Model, load_model
from data.home import Home
from leafwise.settings import Settings

log = logging.getLogger(__name__)


def open_model(settings: Settings, name: str | None = None) -> Model:
    return load_model(Home(settings.home).find_model(name or settings.model))


def open_doctor(settings: Settings, model: Model, device: str | None = None) -> Doctor:
    from core.engine import EagerEngine  # torch takes seconds to import, so checks come first

    if not model.description.architecture.pretrained:
        log.warning("The model %s has untrained weights: its verdicts mean nothing.", model.name)
    return Doctor(model, EagerEngine(model, device or settings.device))
