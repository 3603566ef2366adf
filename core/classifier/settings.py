"""Every number that a model's heads and gate depend on. A model stores its own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HeadSettings:
    """How the heads are fitted and read. `docs/model.md` gives the formulas and the ablations."""

    score: str = "energy"  # the novelty score: one of `core.ood.scores.SCORES`
    scale: float = 40.0  # from cosine similarity to logits
    slope: float = 4.0  # how fast a prototype gives way below its minimum similarity
    own_quantile: float = 0.7  # of a prototype's own photos that lie below its minimum similarity
    local_scale: float = 25.0  # from the local head's outputs to logits
    local_level: float = 0.24  # the least output at which a taught label is as likely as none
    familiar: float = 0.93  # of the validation photos pass the novelty test
    precision: float = 0.935  # of the validation photos' diagnoses must be right
    min_confidence: float = 0.75  # the confidence threshold is never set below this
    min_condition: float = 0.8  # the least probability of a label's condition, with one source
    min_health: float = 0.95  # the same for "healthy", however many sources it has
    min_green: float = 0.7  # for "healthy", unless the label's own photos are less green
    min_plant: float = 0.2  # below this plant score, an unfamiliar photo is "not a plant"
