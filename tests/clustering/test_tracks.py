"""The rules of `relaying`, the action `relays` and `range_m`."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsn_gym
from helpers import CLUSTER, CLUSTER_ATTACK, heads, plan, spent_j, started, tree
from naive_clustering import NaiveNetwork

# Sending 50 m costs 1.2 mJ, 100 m costs 4.2 mJ, receiving 0.2 mJ and fusing 0.02 mJ.
LINE = {"layout": [(50, 0), (100, 0), (150, 0)], "sink": (0, 0), "end": "last_death"}


def relays(chosen, cost=(0, 0, 0)):
    return np.column_stack([heads(len(cost), *chosen), cost]).ravel()


@pytest.mark.parametrize(
    ("relaying", "expected_mj", "rerouted"),
    [
        ("none", [1.2, 4.42, 1.2], 1),
        ("forward", [2.6, 1.42, 1.2], 0),
        ("fuse", [1.42, 1.42, 1.2], 0),
    ],
)
def test_one_chain_under_each_rule(relaying, expected_mj, rerouted):
    env, _ = started(**LINE, action="tree", relaying=relaying)
    assert 1e3 * spent_j(env, tree([3, 0, 1], [0, 1])) == pytest.approx(expected_mj)
    assert (env.metrics()["rerouted"], env.metrics()["delivered"]) == (rerouted, 3)


@pytest.mark.parametrize(
    ("action", "relaying"),
    [
        ("heads", "none"),
        ("weights", "none"),
        ("discrete", "none"),
        ("relays", "forward"),
        ("tree", "fuse"),
    ],
)
def test_each_action_has_its_usual_rule(action, relaying):
    assert gym.make(CLUSTER, action=action).config.relaying == relaying


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"action": "relays", "relaying": "none"}, "action='relays'.*relaying='none'"),
        ({"relaying": "foward"}, "forward"),
        ({"range_m": 0}, "range_m"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(wsn_gym.InputError, match=message):
        gym.make(CLUSTER, **options)


def test_a_dear_head_is_passed_by():
    env, _ = started(**LINE, action="relays")
    assert 1e3 * spent_j(env, relays([0, 1, 2])) == pytest.approx([4.0, 2.6, 1.2])
    env.step(relays([0, 1, 2], [0, 1, 0]))
    assert plan(env)[0].tolist() == [3, 0, 0]


@pytest.mark.parametrize("relaying", ["none", "forward", "fuse"])
@given(parents=st.lists(st.integers(0, 7), min_size=8, max_size=8), led=st.sets(st.integers(0, 7)))
def test_a_plan_with_no_way_to_the_sink_costs_what_sending_direct_does(relaying, parents, led):
    env, _ = started(n_nodes=8, action="tree", relaying=relaying)
    direct_j = env.config.radio.tx_j(np.linalg.norm(env.positions - env.sink, axis=1))
    spent = spent_j(env, tree(parents, list(led)))
    assert env.metrics()["rerouted"] > 0 and env.metrics()["delivered"] == 8
    if relaying == "fuse":
        assert spent == pytest.approx(direct_j)
    else:  # a forbidden parent is replaced first, which may open a way for others
        assert (spent[plan(env)[0] == 8] >= direct_j[plan(env)[0] == 8] * (1 - 1e-9)).all()


def test_a_packet_out_of_range_is_paid_for_and_lost_with_all_that_it_carries():
    env, _ = started(**LINE, action="tree", range_m=60)
    env.step(tree([3, 0, 1], [0, 1]))
    assert 1e3 * spent_j(env, tree([3, 3, 1], [1])) == pytest.approx([1.2, 4.42, 1.2])
    assert 1e3 * spent_j(env, tree([3, 0, 0], [0])) == pytest.approx([1.42, 1.2, 4.2])
    found = env.metrics()
    assert (found["score"], found["first_failure"], found["out_of_range"]) == (1, 2, 3)
    assert found["delivered"] == 3 + 1 + 2 and "first_death" not in found


def test_a_reading_out_of_range_ends_the_episode_and_the_return_is_still_the_lifetime():
    env, _ = started(**LINE | {"end": "first_death"}, action="relays", range_m=50)
    steps = [env.step(relays(chosen)) for chosen in ([0, 1, 2], [0, 1], [1, 2])]
    assert [step[2] for step in steps] == [False, False, True]
    assert steps[-1][4]["metrics"]["score"] == 2
    assert sum(step[1] for step in steps) == pytest.approx(3 - 0.5 / env.config.typical_round_j)


def test_paths_keep_to_links_in_range():
    env, _ = started(layout=[(10, 0), (20, 0), (30, 0)], sink=(0, 0), action="relays")
    env.step(relays([0, 1, 2]))
    assert plan(env)[0].tolist() == [3, 3, 3]
    env, _ = started(layout=[(10, 0), (20, 0), (30, 0)], sink=(0, 0), action="relays", range_m=10)
    env.step(relays([0, 1, 2]))
    assert plan(env)[0].tolist() == [3, 0, 1]


@pytest.mark.parametrize("style", ["stealthy", "brazen"])
@pytest.mark.parametrize(
    ("action", "relaying"), [("tree", "none"), ("tree", "forward"), ("relays", "forward")]
)
def test_the_rule_holds_under_attack(action, relaying, style):
    options = {"attack": "blackhole", "attack_start": 0, "attacker_share": 0.3, "link_loss": 0}
    options |= {"action": action, "relaying": relaying, "attacker_style": style, "detectors": []}
    env, _ = started(CLUSTER_ATTACK, n_nodes=30, control_bits=0, initial_energy_j=5, **options)
    rng, net = np.random.default_rng(0), env.engine.state[0]
    for _ in range(30):
        quarantine = rng.random(30) < 0.1
        if action == "tree":
            chosen = [rng.integers(0, 31, 30), rng.random(30) < 0.6, quarantine]
        else:
            chosen = [rng.choice([-1, 1], 30), rng.uniform(-0.2, 0.2, 30), 2 * quarantine - 1]
        naive = NaiveNetwork(env)
        env.step(np.column_stack(chosen).ravel())
        parent, head = plan(env)
        led = set(np.flatnonzero(head))
        assert all(naive.may(i, j, led) for i, j in enumerate(parent))
        naive.play(dict(enumerate(parent)), led)
        assert env.energy_j[net.honest] == pytest.approx(np.array(naive.energy_j)[net.honest])


def test_a_relaying_blackhole_is_blamed_for_the_clusters_behind_it():
    options = {"attack": "blackhole", "attack_start": 0, "attacker_placement": [0], "link_loss": 0}
    layout = {"layout": [(50, 0), (100, 0), (110, 0)]}
    env, _ = started(CLUSTER_ATTACK, **LINE | layout, action="relays", detectors=[], **options)
    env.step(np.array([1, 0, -1, 1, 0, -1, -1, 0, -1]))
    assert plan(env)[0].tolist() == [3, 0, 1]
    assert (env.metrics()["delivered"], env.metrics()["dropped_attack"]) == (0, 1)


def test_the_picture_marks_relay_paths():
    env, _ = started(**LINE, action="relays", render_mode="rgb_array")
    pictures = [(env.step(relays(chosen)), env.render())[1] for chosen in ([0], [0, 1])]
    assert env.engine.task.scene(env.engine.state[0]).relayed.tolist() == [2, 1, 0]
    blue = [(picture == (31, 119, 180)).all(axis=2).sum() for picture in pictures]
    assert blue[1] > blue[0] + 100
