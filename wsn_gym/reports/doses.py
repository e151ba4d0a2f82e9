"""What a study of several doses of attack says about each defence: its worst case, and its cost."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from wsn_gym.reports.standings import Standings
from wsn_gym.reports.sweeps import grouped
from wsn_gym.reports.tables import Table
from wsn_gym.study.jobs import Case

_DOSES = {"attack_intensity": "intensity", "attacker_share": "share"}
_ABOUT_THE_ATTACK = {"attack", *_DOSES}
_ORACLE, _LEAST_GAIN = "oracle", 0.03


class Exposure(NamedTuple):
    """One network's results in peace, and under each attack at each dose."""

    case: Case
    peace: Standings
    attacks: dict[str, list[Standings]]

    def tables(self) -> list[Table]:
        return [self._worst_cases(), self._every_dose()]

    def _worst_cases(self) -> Table:
        peace = self.peace
        reference = peace.task.reference_policy
        compared = reference in peace.summary.index
        rows = []
        for label, calm in peace.summary["ranked"].items():
            cells = [peace.name_of(str(label)), peace.ranked_text(str(label))]
            if compared:
                gap = (calm - peace.summary.loc[reference, "ranked"]) * peace.ranked.scale
                cells.append(format(gap, f"+{peace.ranked.form}"))
            rows.append(cells + [self._worst(doses, str(label)) for doses in self.attacks.values()])
        headings = ["policy", "no attack", *[f"against {reference}"] * compared, *self.attacks]
        notes = [
            f"Under each attack stands the worst mean {peace.ranked.heading} over the doses, and "
            "the dose that gave it. The share is that of the nodes that attack.",
            f"The column against {reference} is the difference with no attack. For a defence "
            "around that protocol, it is the cost of false alarms." * compared,
        ]
        return Table(f"{self.case.title}: worst cases", headings, rows, [*filter(None, notes)])

    def _every_dose(self) -> Table:
        labels, reference = [*map(str, self.peace.summary.index)], self.peace.task.reference_policy
        rows = [["none", "", *(self.peace.ranked_text(label) for label in labels)]]
        # What such a policy gains under attack is not won back: it had that lead in peace.
        ahead = [label for label in labels if _gains(self.peace, label)]
        for attack, doses in self.attacks.items():
            for one in doses:
                cells = (
                    one.ranked_text(label) + _won_back(one, label) * (label not in ahead)
                    for label in labels
                )
                rows.append([attack, _dose_text(one), *cells])
        note = (
            f"Values are the mean {self.peace.ranked.heading}. Where the oracle gains "
            f"{_LEAST_GAIN:.0%} or more over {reference}, brackets give the share of that gain "
            "which a policy wins back."
            + " A policy that leads by as much with no attack has no brackets."
            * bool(ahead)
        )
        headings = ["attack", "dose", *map(self.peace.name_of, labels)]
        notes = [note if {reference, _ORACLE} <= {*labels} else note.partition(" Where")[0]]
        return Table(f"{self.case.title}: every dose", headings, rows, notes, n_text_columns=2)

    def curves(self) -> Iterator[tuple[Case, str, dict[str, Standings]]]:
        """For each attack, the results along each option that varies. Peace is a dose of 0."""
        for (attack, doses), option in itertools.product(self.attacks.items(), _DOSES):
            lines: dict[Case, dict[str, Standings]] = {}
            for one in (one for one in doses if option in _dose(one)):
                others = (f"{k}={text}" for k, text in _dose(one).items() if k != option)
                case = replace(self.case, varied=(*self.case.varied, f"attack={attack}", *others))
                lines.setdefault(case, {})[_dose(one)[option]] = one
            for case, line in lines.items():
                if len(line) > 1:
                    yield case, option, {"0": self.peace} | line

    def _worst(self, doses: Sequence[Standings], label: str) -> str:
        if any(one.summary["ranked"].reindex([label]).isna().any() for one in doses):
            return "not known"
        choose = max if self.peace.config.lower_is_better else min
        worst = choose(doses, key=lambda one: one.summary["ranked"][label])
        return worst.ranked_text(label) + f" at {_dose_text(worst)}" * bool(_dose(worst))


def _gains(standings: Standings, label: str) -> bool:
    """Whether a policy is clearly better than the undefended protocol."""
    own, undefended = standings.summary["ranked"].reindex([label, standings.task.reference_policy])
    # A gain in a share, such as that of packets delivered, counts in points.
    whole = 1.0 if standings.ranked.most == 1 else abs(undefended)
    gain = (own - undefended) * (-1 if standings.config.lower_is_better else 1)
    return bool(gain >= _LEAST_GAIN * whole > 0)


def _won_back(standings: Standings, label: str) -> str:
    reference = standings.task.reference_policy
    own, undefended, best = standings.summary["ranked"].reindex([label, reference, _ORACLE])
    if label in (reference, _ORACLE) or math.isnan(own) or not _gains(standings, _ORACLE):
        return ""
    return f" ({(own - undefended) / (best - undefended):.0%})"


def _dose_text(standings: Standings) -> str:
    return ", ".join(f"{_DOSES[name]} {text}" for name, text in _dose(standings).items())


def _dose(standings: Standings) -> dict[str, str]:
    return {k: text for k, text in standings.case.varied_texts.items() if k in _DOSES}


def exposures(results: Sequence[Standings]) -> Iterator[Exposure]:
    """Those of a study's networks that were played both in peace and under attack."""
    attacked = [one for one in results if one.case.varied_texts.get("attack")]
    for case, network in grouped(attacked, _ABOUT_THE_ATTACK).items():
        attacks: dict[str, list[Standings]] = {}
        for standings in network:
            attacks.setdefault(standings.case.varied_texts["attack"], []).append(standings)
        if (peace := attacks.pop("none", None)) and any(_dose(d[0]) for d in attacks.values()):
            yield Exposure(case, peace[0], attacks)


def is_default_attack(standings: Standings) -> bool:
    """Whether the case's attack and dose, if it varies them, are the environment's defaults."""
    usual = standings.task.config.from_options({})
    varied = _ABOUT_THE_ATTACK & standings.case.varied_texts.keys()
    return all(getattr(standings.config, name) == getattr(usual, name) for name in varied)
