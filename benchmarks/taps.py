"""What reviewing costs an expert, in taps: `python -m benchmarks.taps SET... [--cache FILE]`.

A set's photos arrive as farmers' cases in a fresh installation, and a simulated expert who knows
the makers' labels works the queue. Every tap counts, unticks included. Two things are measured:

- The taps to clear an outbreak: 120 waiting cases of the commonest label and 80 of the others, or
  as many as the set has in that proportion. The model learns nothing meanwhile.
- Right answers against taps. One half of the set's groups arrives, and the other is the test. The
  model refits at each point of the curve, and then answers the waiting cases that it can.
"""

import argparse
import asyncio
import contextlib
import math
import random
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure

from benchmarks.embeddings import SHIPPED, remembering
from benchmarks.season import arrive, installation, local_sets, verdicts
from benchmarks.simulated_expert import SimulatedExpert
from benchmarks.teaching import percent
from bot.diagnosis.case_refresher import EMBEDDINGS_A_STEP, CaseRefresher
from bot.diagnosis.service import DiagnosisService
from core.diagnosis.diagnoser import Diagnoser
from data.cases import review_queue, selection
from data.cases.review_queue import Priority
from data.cases.store import get_case
from data.datasets.folders import find_sets
from leafwise.tables import print_table
from trainer.evaluation import half_of
from trainer.learning.retraining import refit

OUTBREAK, OTHERS, DRAWS = 120, 80, 3
TAPS = (0, 5, 10, 15, 20, 30, 45, 65, 100, 150)
WAYS = {"Contact sheets": True, "Single cases, oldest first": False}
PANELS_A_ROW = 4


@contextlib.contextmanager
def season(engine, photos, bulk, seed):
    """An installation in which the photos have arrived, and its expert."""
    oldest_first = patch.object(selection, "_representative", return_value=[])
    with installation(engine) as updater, contextlib.nullcontext() if bulk else oldest_first:
        truth = {number: photo.label for number, photo in arrive(updater, photos, seed).items()}
        yield updater, Diagnoser(SHIPPED, engine), SimulatedExpert(updater.db, truth, bulk=bulk)


def outbreak(engine, found, seed):
    """The cases, the taps and the unticks among them."""
    rng = random.Random(seed)
    [(label, count)] = Counter(photo.label for photo in found).most_common(1)
    share = min(1, count / OUTBREAK, (len(found) - count) / OTHERS)
    chosen = rng.sample([p for p in found if p.label == label], round(share * OUTBREAK))
    chosen += rng.sample([p for p in found if p.label != label], round(share * OTHERS))
    with season(engine, chosen, True, seed) as (updater, diagnoser, expert):
        for number in expert.truth:  # those that the model names confidently wait too
            review_queue.set_priority(updater.db, get_case(updater.db, number), Priority.DOUBT)
        expert.work(diagnoser.space, np.inf)
    assert expert.reviewed == len(chosen)
    return len(chosen), expert.taps, expert.unticks


def curve(engine, arriving, test, bulk, points, seed):
    """Rows of taps, reviews, the shares named right and wrong, and late answers right and wrong."""
    rows = []
    with season(engine, arriving, bulk, seed) as (updater, diagnoser, expert):
        for taps in points:
            has_more = expert.work(diagnoser.space, taps)
            if expert.reviewed:
                print(*(line for line in refit(updater) if "Set aside" in line), end="")
                diagnoser = Diagnoser(updater.registry.load_live(), engine)
                refresher = CaseRefresher(updater.db, DiagnosisService(diagnoser, updater.home))
                for _ in range(len(arriving) // EMBEDDINGS_A_STEP + 1):
                    asyncio.run(refresher.step())
            said = [verdict.label for verdict, _ in verdicts(diagnoser, test)]
            named = Counter(a == p.label for a, p in zip(said, test, strict=True) if a)
            cases = [get_case(updater.db, number) for number in expert.truth]
            late = Counter(
                case.verdict.label == expert.truth[case.id]
                for case in cases
                if case.model_checksum != SHIPPED.checksum
            )
            shares = [named[True] / len(test), named[False] / len(test)]
            rows.append([expert.taps, expert.reviewed, *shares, late[True], late[False]])
            if not has_more:
                break
    return rows


def taps_to_half(rows):
    """Where the curve first reaches half, between two of its points. None if it never does."""
    taps, _, right, *_ = np.transpose(rows)
    if not (right >= 0.5).any():
        return None
    around = slice(max(0, (at := np.argmax(right >= 0.5)) - 1), at + 1)
    return round(np.interp(0.5, right[around], taps[around]))


def plot(curves, path):
    across, down = min(len(curves), PANELS_A_ROW), math.ceil(len(curves) / PANELS_A_ROW)
    figure = Figure((2.8 * across + 0.6, 2.7 * down + 0.4), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for panel, (name, ways) in zip(panels, curves.items(), strict=False):
        for way, rows in ways.items():
            taps, _, right, wrong, *_ = np.transpose(rows)
            [line] = panel.plot(taps, 100 * right, marker=".", label=way)
            panel.plot(taps, 100 * wrong, ":", color=line.get_color())
        panel.set(title=name, xlabel="Taps", ylim=(0, 100))
    figure.supylabel("Named right, % (dotted: wrong)", fontsize="medium")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=100)


def print_outbreaks(engine, sets, half):
    rows = []
    for name, *_ in local_sets(sets, half):
        photos = half_of(sets[name], half) if half == "choose" else sets[name]
        cases, taps, unticks = np.mean([outbreak(engine, photos, s) for s in range(DRAWS)], 0)
        figures = (cases, taps, unticks, taps * (OUTBREAK + OTHERS) / cases)
        rows.append([name, *(f"{figure:.0f}" for figure in figures)])
    header = ["Set", "Cases", "Taps", "Unticks among them", "Taps for 200 cases"]
    print_table(header, rows, f"Clearing an outbreak, mean of {DRAWS} draws")


def print_curve(name, ways):
    header = ["", "Taps", "Reviews", "Right, %", "Wrong, %", "Late right", "Late wrong"]
    cells = [
        [way, *map(str, row[:2]), *percent(row[2:4]), *map(str, row[4:])]
        for way, rows in ways.items()
        for row in rows
    ]
    halves = " and ".join(str(taps_to_half(rows)) for rows in ways.values())
    print_table(header, cells, f"{name}: half are named right after {halves} taps")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="photo sets, or folders of them")
    parser.add_argument("--cache", type=Path, help="a file that keeps embeddings between runs")
    parser.add_argument("--only", choices=["outbreak", "curve"])
    parser.add_argument("--taps", nargs="+", type=int, default=TAPS, help="the curve's points")
    parser.add_argument("--half", choices=["choose", "report"], default="report")
    parser.add_argument("--seed", type=int, default=0, help="for the order of the curve's cases")
    parser.add_argument("--plot", type=Path, help="a .png file for the curves")
    options, curves = parser.parse_args(), {}
    sets = {found.source.name: found.photos for found in find_sets(options.sets)}
    with remembering(options.cache) as engine:
        if options.only != "curve":
            print_outbreaks(engine, sets, options.half)
        for name, *sides in local_sets(sets, options.half) if options.only != "outbreak" else ():
            curves[name] = {
                way: curve(engine, *sides, bulk, options.taps, options.seed)
                for way, bulk in WAYS.items()
            }
            print_curve(name, curves[name])
    if curves and options.plot:
        plot(curves, options.plot)


if __name__ == "__main__":
    main()
