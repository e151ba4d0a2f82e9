"""What `wsn-gym bench` times."""

from typing import Any

from wsn_gym.benchmark.speed import Path

CLUSTER, ROUTING = "WSNCluster-v0", "WSNRouting-v0"
CLUSTER_ATTACK, ROUTING_ATTACK = "WSNClusterAttack-v0", "WSNRoutingAttack-v0"
LIGHT = {"scenario": "light-100"}
BLIND: dict[str, Any] = {"detectors": []}

HEADLINE = [
    Path(CLUSTER, "gym.make", target=1),
    Path(CLUSTER, "gym.make_vec", n_envs=256, target=2.5),
    Path(CLUSTER, "gym.make_vec", {"threads": 2}, n_envs=256, target=4),
    Path(CLUSTER, "SB3", n_envs=256),
    Path(CLUSTER, "evaluate", {"policy": "leach"}, n_envs=30, target=1),
    Path(CLUSTER, "gym.make", {"n_nodes": 1000}, target=0.1),
    Path(CLUSTER, "gym.make", {"n_nodes": 10_000}, target=0.01),
    Path(CLUSTER, "PettingZoo", target=0.08),
    Path(ROUTING, "gym.make", LIGHT, target=0.2),
    Path(ROUTING, "gym.make", target=0.07),
    Path(ROUTING, "gym.make", LIGHT | {"n_nodes": 1000}, target=0.015),
    Path(CLUSTER_ATTACK, "gym.make", BLIND, target=0.33),
    Path(ROUTING_ATTACK, "gym.make", LIGHT | BLIND, target=0.067),
    Path(ROUTING_ATTACK, "gym.make", BLIND, target=0.023),
    Path(CLUSTER_ATTACK, "gym.make", target=0.005),
    Path(ROUTING_ATTACK, "gym.make", target=0.005),
]
