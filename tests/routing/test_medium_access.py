"""CSMA-CA beside ns-3, and reception beside a naive reference."""

import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import ROUTING, started
from naive_radio import chances
from wsn_gym.routing.radio import reception

sys.path.append(str(Path(__file__).parents[2] / "validation"))
from cases import CASES, FURTHER_CASES, run_ours, stored_results


@pytest.mark.parametrize("name", CASES | FURTHER_CASES)
def test_fixed_routes_agree_with_ns_3(name):
    ours, theirs = run_ours((CASES | FURTHER_CASES)[name], 30_000, seed=1), stored_results()[name]
    easy = theirs.delivery >= 0.95
    assert ours.delivery == pytest.approx(theirs.delivery, abs=0.015 if easy else 0.08)
    assert ours.latency_s == pytest.approx(theirs.latency_s, rel=0.25 if easy else 0.3)
    assert ours.frames == pytest.approx(theirs.frames, rel=0.1)


@pytest.mark.filterwarnings("ignore:overflow")  # the hash of the draws wraps around on purpose
@pytest.mark.parametrize(("seed", "field_m"), [(0, 60), (1, 200), (2, 300), (3, 100)])
def test_each_radio_receives_the_broadcasts_that_a_naive_one_does(seed, field_m):
    """The kernels run as plain Python, on frames that no sensing keeps apart."""
    net = started(ROUTING, seed, n_nodes=14, field_m=field_m, n_interferers=1)[0].engine.state[0]
    rng, frames, free_us = np.random.default_rng(seed), [], np.zeros(15)
    for start_us in np.cumsum(rng.integers(1, 2500, 60)).tolist():
        sender, size = int(rng.choice(np.flatnonzero(free_us < start_us))), rng.choice([5, 26, 96])
        net.now_us, net.quiet_us = start_us - 192, max(net.quiet_us, start_us)  # one long log
        frame = reception.send_frame(net, sender, int(size), int(rng.integers(3)))
        frames.append((sender, start_us, start_us + 32 * (int(size) + 6)))
        free_us[sender] = frames[frame][2] + 400
    outcomes = []
    for at in range(15):
        heard_mw = [reception.signal_mw(net, frame, at) for frame in range(60)]
        expected = chances(frames, at, heard_mw, net.noise_mw[at])
        for frame in sorted(range(60), key=lambda k: frames[k][2]):  # each when it ends
            chance = expected[frame]
            draw = int(reception._luck(net, frame, at)) / 2**64
            if frames[frame][0] != at and abs(draw - chance) > 0.02 * (0 < chance < 1):
                outcomes.append(reception.receives(net, frame, at, heard_mw[frame]))
                assert outcomes[-1] == (draw < chance), (frame, at)
    assert len(outcomes) > 700 and 20 < sum(outcomes) < 600


def test_a_broadcast_reaches_each_node_as_often_as_its_sinr_says():
    """Nodes that hear the sink's first advert at -1 dB, and at 0 dB, join with its chance."""
    layout = [(10 ** (56 / 30), 0)] * 400 + [(-(10 ** (55 / 30)), 0)] * 400
    calm = {"shadowing_db": 0, "fading_db": 0, "jitter_db": 0, "n_interferers": 0}
    env, _ = started(ROUTING, layout=layout, sink=(0, 0), packets_per_s=0, **calm)
    env.step(np.zeros(1600))
    joined = (env.engine.state.parent[0, :-1] == 800).reshape(2, 400).mean(axis=1)
    assert joined == pytest.approx([0.6314 ** (102 / 50), 0.9374 ** (102 / 50)], abs=0.06)
