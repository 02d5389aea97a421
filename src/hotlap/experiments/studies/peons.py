"""The peon paper's Figures 4A, 4B, 5A and 5B."""

import warnings
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from hotlap.compiled.records import Array
from hotlap.experiments.experiment import Claim
from hotlap.experiments.report import Report
from hotlap.experiments.session import Session, timed
from hotlap.experiments.store import Values, WorkItem
from hotlap.fingerprint import digest
from hotlap.peons import game
from hotlap.peons.world import NOVEL, SCENARIOS, TRAINING

POPULATIONS, CERTAINTY = 4, 0.99
_SHORT_S, _LONG_S, _SWITCH_S = 28, 280, 14
_SWITCHES = {"5A": 11, "5B": NOVEL}
_FIRST_SCENARIO = 5


class SurvivalCurves(NamedTuple):
    """Survival rates, with a row per game and a column per second."""

    figure: str
    population: int
    arm: str  # The one that evolves.
    online: Array
    offline: Array

    @property
    def verdicts(self) -> Array:
        """By Welch's test each second: 1 where online is better, -1 where worse, and else 0."""
        found = stats.ttest_ind(self.online, self.offline, equal_var=False, nan_policy="omit")
        return np.where(found.pvalue < 1 - CERTAINTY, np.sign(found.statistic), 0)

    @property
    def better_from(self) -> int | None:
        """The second from which online stays significantly better."""
        last_other = int(np.flatnonzero(np.append(True, self.verdicts != 1))[-1])
        return last_other + 1 if last_other < self.online.shape[1] else None


def _train(seed: Sequence[int], most: int) -> Values:
    rng = np.random.default_rng(seed)
    networks, generations = game.evolve_offline(game.random_networks(rng), rng, most)
    return {"networks": networks.tolist(), "generations": generations, "simulated_s": 0.0}


def _play(
    networks: Array | None, scenarios: list[int], seconds: int, evolving: bool, runs: int, seed: int
) -> Values:
    """Each run's survival rates. With no networks, each game has random ones of its own."""
    rates = []
    for run in range(runs):
        rng = np.random.default_rng([seed, run, evolving, *scenarios])
        own = game.random_networks(rng) if networks is None else networks
        journeys = game.PeonGame(own, scenarios[0], rng, evolving=evolving).play(scenarios, seconds)
        # JSON has no NaN.
        rates.append(np.nan_to_num(game.survival_rate(journeys), nan=-1).round(4).tolist())
    return {"rates": rates, "simulated_s": float(runs * len(scenarios) * seconds)}


def _offline_populations(session: Session) -> list[Values]:
    most = min(session.sizes["generations"] or game.MAX_GENERATIONS, game.MAX_GENERATIONS)
    tasks = [([session.seed, number], most) for number in range(POPULATIONS)]
    items = [WorkItem(digest("peons", task), timed, partial(_train, *task)) for task in tasks]
    return session.store.fetch("evolving offline", items)


def _arms(
    session: Session, trained: Array, start: Array | None, games: list[list[int]], seconds: int
) -> Array:
    """The rates of the arm that evolves and of the one that does not, by game, run and second."""
    items = []
    for networks, evolving in ((start, True), (trained, False)):
        for scenarios in games:
            how = scenarios, seconds, evolving, session.runs, session.seed
            key = digest("peon games", None if networks is None else networks.tolist(), how)
            items.append(WorkItem(key, timed, partial(_play, networks, *how)))
    rates = np.array([each["rates"] for each in session.store.fetch("playing", items)])
    return np.where(rates < 0, np.nan, rates).reshape(2, len(games), *rates.shape[1:])


def _compare(
    session: Session, trained: list[Array]
) -> tuple[list[SurvivalCurves], list[SurvivalCurves]]:
    """Every figure's comparisons, and Figure 4B's for each scenario alone."""
    found, known = [], [[scenario] for scenario in TRAINING]
    for number, networks in enumerate(trained, 1):
        plans = {"4A": (known, _SHORT_S)}
        plans |= {name: ([[_FIRST_SCENARIO, to]], _SWITCH_S) for name, to in _SWITCHES.items()}
        for name, plan in plans.items():
            arms = np.nanmean(_arms(session, networks, networks, *plan), axis=1)
            found.append(SurvivalCurves(name, number, "offline + online", *arms))
    arms, labels = _arms(session, trained[0], None, known, _LONG_S), ("4B", 1, "online from random")
    found.append(SurvivalCurves(*labels, *np.nanmean(arms, axis=1)))
    alone = [SurvivalCurves(*labels, *pair) for pair in arms.swapaxes(0, 1)]
    return sorted(found, key=lambda each: each.figure), alone


def _spans(marked: Array) -> str:
    runs = [list(run) for on, run in groupby(enumerate(marked, 1), lambda pair: pair[1]) if on]
    return ", ".join(f"{run[0][0]}-{run[-1][0]}" for run in runs) or "never"


def _row(each: SurvivalCurves) -> dict[str, str]:
    online, offline = np.nanmean(each.online, axis=0), np.nanmean(each.offline, axis=0)
    return {
        "evolving, first second": f"{online[0]:.3f}",
        "evolving, last second": f"{online[-1]:.3f}",
        "offline, last second": f"{offline[-1]:.3f}",
        "seconds when evolving is better": _spans(each.verdicts == 1),
        "seconds when it is worse": _spans(each.verdicts == -1),
    }


def _table(labels: Sequence[dict[str, Any]], comparisons: Sequence[SurvivalCurves]) -> pd.DataFrame:
    return pd.DataFrame([a | _row(b) for a, b in zip(labels, comparisons, strict=True)])


def _ends_better(text: str, comparisons: Sequence[SurvivalCurves], by_s: float = np.inf) -> Claim:
    starts = [each.better_from for each in comparisons]
    evidence = "; ".join(
        f"{np.nanmean(each.online[:, -1]):.3f} against {np.nanmean(each.offline[:, -1]):.3f}, "
        + (f"better from second {start}" if start else "not significantly better")
        for each, start in zip(comparisons, starts, strict=True)
    )
    return Claim(text, all(start and start <= by_s for start in starts), evidence)


def _recovers(figure: str, comparisons: Sequence[SurvivalCurves]) -> Claim:
    """Test for recovery over two seconds, because a patrol comes round in about two."""
    parts = slice(_SWITCH_S, _SWITCH_S + 2), slice(-2, None)
    pairs = [[np.nanmean(each.online[:, part], axis=1) for part in parts] for each in comparisons]
    tests = [stats.ttest_rel(end, low, nan_policy="omit") for low, end in pairs]
    evidence = "; ".join(
        f"from {np.nanmean(low):.3f} to {np.nanmean(end):.3f}, p = {test.pvalue:.1g}"
        for (low, end), test in zip(pairs, tests, strict=True)
    )
    held = all(test.statistic > 0 and test.pvalue < 1 - CERTAINTY for test in tests)
    text = f"Online recovers after the switch to scenario {_SWITCHES[figure]}"
    return Claim(text, held, evidence)


def _claims(found: list[SurvivalCurves], alone: list[SurvivalCurves]) -> list[Claim]:
    of = {name: list(group) for name, group in groupby(found, lambda each: each.figure)}
    ahead = sum(each.verdicts[-1] == 1 for each in alone)
    return [
        _ends_better("Offline plus online beats offline over the 16 scenarios", of["4A"]),
        _ends_better("It does so by the third second", of["4A"], 3),
        _ends_better("Online from random weights overtakes offline in time", of["4B"]),
        Claim("It does so in every scenario", bool(ahead == len(alone)), f"in {ahead} of 16"),
        *(_recovers(name, of[name]) for name in _SWITCHES),
        _ends_better("After a switch from scenario 5 to 11, online beats offline", of["5A"]),
        _ends_better("After a switch to the novel scenario, online beats offline", of["5B"]),
    ]


def _figure(found: list[SurvivalCurves]) -> Figure:
    titles = {"4A": "the 16 scenarios", "4B": "from random weights"}
    titles |= {name: f"scenario {_FIRST_SCENARIO}, then {to}" for name, to in _SWITCHES.items()}
    figure = Figure(figsize=(9.4, 6.6), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(2, 2).flat, titles.items(), strict=True):
        for each in (each for each in found if each.figure == name):
            seconds, is_first = np.arange(each.online.shape[1]) + 1, each.population == 1
            lines = (each.arm, each.online, "C1"), ("offline", each.offline, "C0")
            for label, rates, colour in lines:
                style = {"label": label} if is_first else {"alpha": 0.3, "linewidth": 1}
                axes.plot(seconds, np.nanmean(rates, axis=0), color=colour, **style)
        if name in _SWITCHES:
            axes.axvline(_SWITCH_S + 0.5, color="grey", linestyle=":")
        axes.set(title=f"Figure {name}: {title}", xlabel="second", ylabel="survival rate")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize="small")
    return figure


def _tidy(each: SurvivalCurves) -> pd.DataFrame:
    columns = {"figure": each.figure, "population": each.population}
    columns["second"] = np.arange(each.online.shape[1]) + 1
    for arm in ("online", "offline"):
        rates = getattr(each, arm)
        columns[f"{arm}_mean"] = np.nanmean(rates, axis=0).round(4)
        columns[f"{arm}_deviation"] = np.nanstd(rates, axis=0, ddof=1).round(4)
    return pd.DataFrame(columns | {"verdict": each.verdicts.astype(int)})


def peons(session: Session) -> Report:
    trained = _offline_populations(session)
    with warnings.catch_warnings(action="ignore"):  # Of one run, and seconds with no journey.
        found, alone = _compare(session, [np.array(each["networks"]) for each in trained])
        labels = [{"figure": each.figure, "population": each.population} for each in found]
        places = [{"scenario": k, "mines": SCENARIOS[k].layout} for k in TRAINING]
        places = [place | {"enemy": SCENARIOS[k].enemy} for k, place in enumerate(places, 1)]
        tables = {
            "Survival rates": _table(labels, found),
            "Figure 4B, by scenario": _table(places, alone),
        }
        tidy, claims = pd.concat(map(_tidy, found)), _claims(found, alone)
        figures = {"Figures 4 and 5": _figure(found)}
    lengths = ", ".join(str(each["generations"]) for each in trained)
    method = (
        f"The enemies are scripted. {POPULATIONS} offline populations stopped after "
        f"{lengths} generations; the first is drawn "
        f"in bold. A second is 250 steps, and each is judged by Welch's test at {CERTAINTY:.0%}."
    )
    return Report("Online interactive neuro-evolution", tidy, claims, tables, figures, method)
