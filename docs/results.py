"""The commands behind the manual's figures: `python docs/results.py [PART ...]`.

They write to `results/`, and go on after an interruption. Each one's output is kept in
`results/printed`. Then `docs/collect.py` puts the large tables in the manual. The few figures that
stand in sentences or small tables are read from that output.
"""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from wsn_agents.shipped import WEIGHTS_FOLDER

Commands = Iterator[tuple[str, str]]  # a name, and the words that follow `wsn-gym`

RESULTS = Path("results")
CLUSTER, ROUTING = "WSNCluster-v0", "WSNRouting-v0"
CLUSTER_ATTACK, ROUTING_ATTACK = "WSNClusterAttack-v0", "WSNRoutingAttack-v0"
_DATA = os.environ.get("WSN_GYM_DATA")  # without it, what needs public data is left out
_PUBLIC = {
    "wsn-ds": ("leach-ids", "wsn-ds/wsn-ds.parquet", ""),
    "kdd": ("leach-ids", "kddcup99/kddcup.data_10_percent.gz", "--epochs 12"),
    "nsl-kdd": ("leach-ids", "nsl-kdd/KDDTrain+_20Percent.txt.gz", ""),
    "uos": ("rpl-ids", "rpl-uos", "--epochs 10"),
    "kiraz": ("rpl-ids", "rpl-kiraz", "--epochs 10"),
}
# At their papers' size, these take minutes for an epoch on a CPU.
_PAPER_EPOCHS = {
    "energy": 4,
    "loss": 4,
    "wsn-ds": 4,
    "kdd": 1,
    "nsl-kdd": 3,
    "uos": 10,
    "kiraz": 10,
}


def _public(file: str) -> str:
    return shlex.quote(f"{_DATA}/{file}")


def _sizes(data: str, compact_flags: str) -> dict[str, str]:
    return {"compact": compact_flags, "paper": f"--size paper --epochs {_PAPER_EPOCHS[data]}"}


def leaderboard() -> Commands:
    for suite in "clustering", "routing", "attacks":
        yield suite, f"leaderboard --suite {suite} --out results/{suite}"


def papers() -> Commands:
    for name in "juneja", "kadumbadi", "shwetha", "unnam":
        yield name, f"reproduce {name}"
    for name in ("kdd", "wsn-ds") if _DATA else ():
        folder = f"al-khatib-{name}"
        data = _public(_PUBLIC[name][1])
        yield folder, f"reproduce al-khatib --data {data} --out results/{folder}"


def detectors() -> Commands:
    for name in "energy", "loss":
        for size, flags in _sizes(name, "").items():
            run = f"{name}-{size}"
            yield run, f"detector train {name} {flags} --out results/detectors/{run}"
    for name, env_id in ("leach-ids", CLUSTER_ATTACK), ("rpl-ids", ROUTING_ATTACK):
        for dose in 1, 0.3:
            rows = RESULTS / f"detectors/{name}-{dose}.parquet"
            if not rows.exists():
                runs = f"--seed 5000 --runs 60 --nodes 20 --set attack_intensity={dose}"
                yield f"{name}-{dose}-rows", f"dataset {env_id} {runs} --out {rows}"
            yield f"{name}-{dose}", f"detector score {name} --data {rows}"
    for data, (name, file, epochs) in _PUBLIC.items() if _DATA else ():
        models = _sizes(data, epochs) | {"boosting": "--model boosting --select none"}
        for model, flags in models.items():
            run, out = f"{data}-{model}", f"results/detectors/{data}-{model}"
            yield run, f"detector train {name} --data {_public(file)} {flags} --out {out}"
            if data == "nsl-kdd":
                test = _public("nsl-kdd/KDDTest+.txt.gz")
                yield f"{run}-test", f"detector score {out} --data {test}"


def agents() -> Commands:
    """The shipped agents from further training seeds, and beyond their scenarios."""
    scenarios = "field-200,far-sink,leach-2000,three-tier,edge-400"
    for name in "grpo", "grpo-local", "grpo-relays":
        described = json.loads((WEIGHTS_FOLDER / CLUSTER / name / "policy.json").read_bytes())
        command, runs = described["command"].removeprefix("wsn-gym "), ""
        for seed in 1, 2:
            out = f"results/agents/{name}-{seed}"
            again = command.replace("--seed 0", f"--seed {seed}").replace("DIR", out)
            yield f"{name}-{seed}", again
            runs += f" --policy {out}"
        yield name, f"leaderboard {CLUSTER} --policy {name}{runs} --sweep scenario={scenarios}"
    yield "grpo-50", f"leaderboard {CLUSTER} --policy grpo --set n_nodes=50"
    yield "grpo-500", f"leaderboard {CLUSTER} --policy grpo --set n_nodes=500 --seeds 10"
    if _DATA:
        layout = _public("layouts/mote_locs.txt")
        yield "grpo-intel", f"leaderboard {CLUSTER} --policy grpo --set layout={layout}"
    yield "grpo-default", f"train {CLUSTER} --algo grpo --out results/agents/grpo-default"


def attacks() -> Commands:
    """The trained attacker, the defending agent's own oracle, and what a detector adds."""
    guards = "--policy grpo-guard --policy oracle,base=grpo --policy grpo --set end=first_death"
    every = "none,blackhole,grayhole,flooding,scheduling,mixed"
    yield "grpo-guard", f"leaderboard {CLUSTER_ATTACK} {guards} --sweep attack={every}"
    timers = "--set trickle_doublings=2 --set break_after_losses=1"
    for env_id, learner in (
        (CLUSTER_ATTACK, "grpo --hp steps=6000"),
        (ROUTING_ATTACK, f"es --hp steps=90000 {timers}"),
    ):
        against = "--policy watchdog --policy ids-guard --set attack=wsn_agents:LearnedAttack"
        yield f"attacker-{env_id}", f"leaderboard {env_id} {against}"
        for name, flags in ("with", ""), ("without", "--set detectors=[]"):
            run = f"{name}-detector-{env_id}"
            outs = [f"results/agents/{run}-{seed}" for seed in range(3)]
            for seed, out in enumerate(outs):
                words = f"--algo {learner} --hp validations=3 {flags} --seed {seed} --out {out}"
                yield f"{run}-{seed}", f"train {env_id} {words}"
            yield run, f"leaderboard {env_id} --policy {' --policy '.join(outs)}"


def speed() -> Commands:
    for env_id in CLUSTER, ROUTING, CLUSTER_ATTACK, ROUTING_ATTACK:
        yield f"speed-headline-{env_id}", f"bench {env_id} --markdown"
    for env_id in CLUSTER, ROUTING:
        yield f"speed-scale-{env_id}", f"bench {env_id} --group scale --seconds 0.3 --markdown"
    for env_id in CLUSTER, ROUTING, CLUSTER_ATTACK, ROUTING_ATTACK:
        is_routed = env_id in (ROUTING, ROUTING_ATTACK)
        limit = "duration_s=200" if is_routed else "max_rounds=200"
        # A routed network of 10,000 nodes under attack takes seconds for a step.
        for size in (20, 1000) if env_id == ROUTING_ATTACK else (20, 1000, 10_000):
            sets = f"--set n_nodes={size} --set {limit}"
            words = f"bench {env_id} --group features {sets} --seconds 0.2 --markdown"
            yield f"speed-features-{env_id}-{size}", words


PARTS: dict[str, Callable[[], Commands]] = {
    part.__name__: part for part in (leaderboard, papers, detectors, agents, attacks, speed)
}


def _run(name: str, words: str) -> None:
    print(f"$ wsn-gym {words}", flush=True)
    command = [sys.executable, "-m", "wsn_gym.cli", *shlex.split(words)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    (RESULTS / "printed" / f"{name}.txt").write_bytes(printed)


if __name__ == "__main__":
    (RESULTS / "printed").mkdir(parents=True, exist_ok=True)
    for part in sys.argv[1:] or PARTS:
        for name, words in PARTS[part]():
            _run(name, words)
