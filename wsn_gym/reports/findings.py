"""What a study found, in sentences, and in one table where it has many cases."""

from collections import Counter
from collections.abc import Sequence

from wsn_gym.inputs.specs import split_policy
from wsn_gym.reports.names import axis_label
from wsn_gym.reports.standings import Standings, number
from wsn_gym.reports.tables import Table

_KINDS = "published protocol", "agent", "other rule"


def findings(results: Sequence[Standings]) -> list[str]:
    if len(results) == 1:
        return [_finding(results[0], track) for track in results[0].tracks]
    contested = [
        one.leaders(track)
        for one in results
        for track in one.tracks
        if len(one.ranked_in(track)) > 1
    ]
    if not contested:
        return []
    firsts = Counter(label for leaders in contested for label in leaders).most_common()
    wins = _listed([f"{label} in {count}" for label, count in firsts])
    n_shared = sum(len(leaders) > 1 for leaders in contested)
    return [
        f"Of {len(contested)} rankings, these policies come first: {wins}."
        + f" The first rank is shared in {n_shared}." * bool(n_shared)
    ]


def _finding(standings: Standings, track: str) -> str:
    where = f"In the track {track}, " if len(standings.tracks) > 1 else ""
    if not (leaders := standings.leaders(track)):
        return f"{where}no policy has a rank." if where else "No policy has a rank."
    best, column = leaders[0], standings.ranked
    label = column.heading if column.scale != 1 else axis_label(standings.task, column)
    result = f"{standings.interval_text(best)} ({label})"
    if column.metric == "score" and (share := standings.share_of_bound(best)):
        result += f", which is {share} of the bound"
    text = f"{where}{standings.name_of(best)} ranks first with {result}."
    others = [other for other in standings.ranked_in(track) if other != best]
    if len(leaders) > 1:
        return f"{text} It shares that rank with {_listed(leaders[1:])}."
    if not others:
        return f"{where}{standings.name_of(best)} has {result}."
    gap = standings.comparison.difference(best, others[0])
    size = number(abs(gap.mean) * column.scale, column.form)
    test = f"paired p = {gap.p_value:.2g}" if standings.comparison.tested else "not tested"
    return f"{text} It is {size} ahead of {standings.name_of(others[0])} ({test})."


def settings_sentence(results: Sequence[Standings]) -> str:
    """The few settings that a reader needs first."""
    envs = _listed([*dict.fromkeys(one.case.env_id for one in results)])
    scenarios = [*dict.fromkeys(one.config.scenario for one in results)]
    sizes = _listed([*map(str, sorted({one.config.n_nodes for one in results}))])
    n_seeds = results[0].episodes["seed"].nunique()
    return (
        f"The policies played {envs}, in the scenario{'s' * (len(scenarios) > 1)} "
        f"{_listed(scenarios)}, with {sizes} nodes. In each table they met the same "
        + (f"{n_seeds} seeds." if n_seeds > 1 else "seed.")
    )


def overview(results: Sequence[Standings]) -> Table:
    """For each case and track, the best policy of each kind beside the limit."""
    rows = []
    for one in results:
        kinds = {label: _kind(one, label) for label in one.summary.index}
        for track in one.tracks:
            ranked = one.ranked_in(track)
            groups = [[label for label in ranked if kinds[label] == kind] for kind in _KINDS]
            groups.append([*one.summary.query("oracle and track == @track").index])
            cells = [_best_of(one, labels) for labels in groups]
            if track in one.bounds and one.ranked.metric == "score":
                cells[-1] = f"bound: {one.bounds[track]:.1f}"
            rows.append([one.case.title, track, *cells])
    headings = ["case", "track", *(f"best {kind}" for kind in _KINDS), "bound or oracle"]
    note = "Values are those by which each case ranks, as means with their 95% intervals."
    return Table("Overview", headings, rows, [note], len(headings)).without_empty_columns()


def _kind(standings: Standings, label: str) -> str:
    """A label says nothing, because the user can choose it. The policy's own name does."""
    published, agent, other = _KINDS
    spec, suite = standings.episodes.query("policy == @label")["spec"].iloc[0], standings.task.suite
    if suite and split_policy(spec)[1].removesuffix("-style") in suite.published:
        return published
    return agent if "learned" in standings.summary["tags"][label] else other


def _best_of(standings: Standings, labels: Sequence[str]) -> str:
    return f"{standings.name_of(labels[0])}: {standings.interval_text(labels[0])}" if labels else ""


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
