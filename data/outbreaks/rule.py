"""The surveillance rule: whether seven days' count of farmers is clearly above its usual level.

It is the Bayes algorithm of the R package `surveillance` (Riebler 2004; Höhle 2007). Counts are
Poisson, with Jeffreys' prior on their rate. After `total` farmers in `weeks` reference weeks, a
week's count is predicted to be

    N ~ NegativeBinomial(size = total + 1/2, p = weeks / (weeks + growth))

and a count n is an alarm when P(N >= n) <= alpha. The published rule has growth = 1 and a fixed
alpha. docs/outbreaks.md gives the reasons for departing from it. A series is one condition in one
area, and every array here has one element for each series.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

REFERENCE_WEEKS = 24
MIN_FARMERS = 5  # in seven days. It is all that a series with no history needs
MIN_RATIO = 2.0  # to the usual level: large counts vary more than a Poisson count does
FALSE_ALARMS_PER_MONTH = 1.0  # as estimated, over all series together
ALPHAS = np.geomspace(0.05, 1e-8, 48)  # the choices, from the published default down
WEEKS_PER_MONTH = 365.25 / 12 / 7
QUIET_DAYS = 7  # without an alarm, after which an outbreak is over

Numbers = NDArray[Any]


@dataclass(frozen=True)
class Baseline:
    """The history of all series, against which their present counts are judged."""

    totals: Numbers  # the sum of the weekly counts of farmers, over the reference weeks
    weeks: Numbers  # how many reference weeks the series' area has
    labels: Numbers  # a number for each series' condition
    alpha: float

    @classmethod
    def fit(cls, totals: Numbers, weeks: Numbers, labels: Numbers) -> "Baseline":
        """Takes the largest alpha whose estimated false alarms are few enough.

        A sliding week's count steps up to its threshold n about n P(N = n) times a week. That P
        leaves out the prior's 1/2, which would overstate the many series that are nearly silent.
        """
        from scipy.special import betaln, nbdtrik  # scipy.stats would cost the service 30 MB more

        known = np.stack([totals, weeks])[:, totals > 0]
        (total, length), repeats = np.unique(known, axis=1, return_counts=True)
        p = length / (length + 1)
        quantiles = np.ceil(nbdtrik(1 - ALPHAS[:, None], total + 0.5, p))
        n = np.maximum(quantiles + 1, _floor(total / length))
        weekly = np.exp(total * np.log(p) + n * np.log1p(-p) - betaln(n, total))  # n P(N = n)
        monthly = WEEKS_PER_MONTH * weekly @ repeats
        alpha = ALPHAS[monthly <= FALSE_ALARMS_PER_MONTH].max(initial=ALPHAS[-1])
        return cls(totals, weeks, labels, float(alpha))

    @property
    def usual(self) -> Numbers:
        """Farmers a week."""
        return np.asarray(self.totals / np.maximum(self.weeks, 1))

    def growth(self, counts: Numbers) -> Numbers:
        """How much busier than usual the service is with all other conditions; at least 1.

        Each side gets MIN_FARMERS more, so that a handful of farmers shows no growth.
        """
        now, usual = (
            each.sum() - np.bincount(self.labels, each)[self.labels] + MIN_FARMERS
            for each in (counts * (self.weeks > 0), self.usual)
        )
        return np.asarray(np.maximum(1, now / usual))

    def alarms(self, counts: Numbers, growth: Numbers) -> Numbers:
        """Which series' counts of farmers in the last seven days are alarms."""
        from scipy.special import betainc

        alarms = counts >= _floor(self.usual * growth)
        at = np.flatnonzero(alarms & (self.totals > 0))
        failure = growth[at] / (self.weeks[at] + growth[at])  # 1 - p
        alarms[at] = betainc(counts[at], self.totals[at] + 0.5, failure) <= self.alpha  # P(N >= n)
        return np.asarray(alarms)


def _floor(usual: Numbers) -> Numbers:
    return np.asarray(np.maximum(MIN_FARMERS, np.ceil(MIN_RATIO * usual)))
