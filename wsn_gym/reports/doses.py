"""What a study of several doses of attack says about each defence: its worst case, and its cost."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wsn_gym.reports.standings import Standings
from wsn_gym.reports.tables import Table
from wsn_gym.study.jobs import Case

_DOSES = {"attack_intensity": "intensity", "attacker_share": "share"}
_ABOUT_THE_ATTACK = {"attack", *_DOSES}


class Exposure(NamedTuple):
    """One network's results in peace, and under each attack at each dose."""

    case: Case
    peace: Standings
    attacks: dict[str, list[Standings]]

    def table(self) -> Table:
        peace = self.peace
        reference = peace.task.reference_policy
        compared = reference in peace.summary.index
        rows = []
        for label, calm in peace.summary["ranked"].items():
            cells = [peace.name_of(str(label)), self._cell(peace, str(label))]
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

    def _worst(self, doses: Sequence[Standings], label: str) -> str:
        if any(one.summary["ranked"].reindex([label]).isna().any() for one in doses):
            return "not known"
        choose = max if self.peace.config.lower_is_better else min
        worst = choose(doses, key=lambda one: one.summary["ranked"][label])
        dose = ", ".join(f"{_DOSES[name]} {text}" for name, text in _dose(worst).items())
        return self._cell(worst, label) + f" at {dose}" * bool(dose)

    @staticmethod
    def _cell(standings: Standings, label: str) -> str:
        row, column = standings.summary.loc[label], standings.ranked
        return "≥ " * bool(row["cut_ranked"]) + format(row["ranked"] * column.scale, column.form)


def _dose(standings: Standings) -> dict[str, str]:
    return {k: text for k, text in standings.case.varied_texts.items() if k in _DOSES}


def exposures(results: Sequence[Standings]) -> Iterator[Exposure]:
    """Those of a study's networks that were played both in peace and under attack."""
    networks: dict[Case, dict[str, list[Standings]]] = {}
    for standings in results:
        case = standings.case
        if attack := case.varied_texts.get("attack"):
            others = (t for t in case.varied if t.partition("=")[0] not in _ABOUT_THE_ATTACK)
            network = networks.setdefault(Case(case.env_id, case.fixed, tuple(others)), {})
            network.setdefault(attack, []).append(standings)
    for case, attacks in networks.items():
        if (peace := attacks.pop("none", None)) and any(_dose(d[0]) for d in attacks.values()):
            yield Exposure(case, peace[0], attacks)
