import gzip

import numpy as np
import pytest

import wsn_gym
from helpers import ROUTING, run_constant, started, write_trace
from wsn_gym import InputError
from wsn_gym.routing.radio.k7 import read_trace

TUNED = "rpl-tuned,margin_db=7.5,power_dbm=0"
USUAL_TIMERS = {
    "trickle_min_s": 1,
    "trickle_doublings": 6,
    "break_after_losses": 6,
    "update_period_s": 15,
    "route_timeout_s": 300,
}


def scores(policies, seeds, **options):
    return (
        wsn_gym.evaluate(ROUTING, policies, seeds, **USUAL_TIMERS, **options)
        .groupby("policy")
        .score.mean()
    )


def test_a_light_load_is_delivered():
    assert (
        np.mean([run_constant(ROUTING, seed=s, scenario="light-100")["pdr"] for s in range(4)])
        > 0.95
    )


def test_mesh_100_leaves_headroom():
    classic = [f"{name},margin_db=6" for name in ("rpl-tuned,power_dbm=0", "aodv", "dsdv")]
    assert scores(classic, 10).between(0.7, 0.9).all()
    lost = 1 - scores([aware := "noise-aware,margin_db=4.5,gain=0.6", TUNED], 30)
    assert lost[aware] < 0.85 * lost[TUNED]


def test_every_protocol_beats_random():
    names = [f"{name},margin_db=6" for name in ("rpl-of0", "geographic", "q-routing,rate=0.1")]
    found = scores([*names, "random"], 2, duration_s=200)
    assert (found[names] > 2 * found["random"]).all()


def test_movement_costs_delivery():
    assert scores([TUNED], 4, scenario="mobile-100").item() < scores([TUNED], 4).item() - 0.05


def test_dsdvs_overhead_grows_faster_than_rpls():
    def growth(signalling):
        options = {"scenario": "light-100", "signalling": signalling, "duration_s": 300}
        small, large = (
            run_constant(ROUTING, n_nodes=n, **options)["control_frames"] for n in (50, 200)
        )
        return large / small

    assert growth("trickle") < 6 and growth("periodic") > 12


def test_other_sizes_keep_the_density():
    config = started(ROUTING, n_nodes=400)[0].config
    assert (config.field_m, config.sink, config.n_interferers, config.hop_limit) == (
        500,
        (250, 0),
        8,
        32,
    )


@pytest.mark.parametrize(("name", "n_nodes"), [("grenoble", 49), ("evalab_1", 33)])
def test_real_traces_carry_traffic(public_data, name, n_nodes):
    options = {"links": public_data / "k7" / f"{name}.k7.gz", "duration_s": 200, "sink_node": 1}
    assert started(ROUTING, **options)[0].config.n_nodes == n_nodes
    assert run_constant(ROUTING, **options)["pdr"] > 0.7


def test_a_trace_is_replayed_in_time(tmp_path):
    path = tmp_path / "trace.k7"
    write_trace(path, {(1, 0): (-60, 1), (0, 1): (-60, 1)}, 2)
    path.write_text(path.read_text() + "2020-01-01 00:01:40,1,0,11,-60,0,100\n")
    found = run_constant(ROUTING, links=path, duration_s=200, traffic="periodic", packets_per_s=1)
    assert found["delivered"] == pytest.approx(99, abs=2)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-10], "line 4: pdr is missing"),
        (lambda text: text[:-6], "line 4: tx_count is missing"),
        (lambda text: text.replace(",0,1,", ",0,9,"), "line 4: dst is '9'"),
        (lambda text: text.replace("0.75", "1.75", 1), "line 3: pdr"),
        (lambda text: text.replace("2020-01", "soon", 1), "line 3: datetime"),
        (lambda text: text + "1,2,3,4,5,6,7,8\n", "line 5"),
        (lambda text: text.replace("pdr", "x"), "line 2.*pdr"),
        (lambda text: text[3:], "line 1"),
        (lambda text: gzip.compress(text.encode())[:-20], r"cut off or damaged at line \d"),
    ],
)
def test_a_damaged_trace_names_its_line(tmp_path, damage, message):
    path = tmp_path / "trace.k7"
    write_trace(path, {(1, 0): (-60, 0.75), (0, 1): (-60, 0.75)}, 2)
    damaged = damage(path.read_text())
    path.write_bytes(damaged if isinstance(damaged, bytes) else damaged.encode())
    with pytest.raises(InputError, match=message):
        started(ROUTING, links=path)


def through_a_spreadsheet(text):
    """It splits every line at commas, the JSON too, and writes semicolons and decimal commas."""
    first, *rows = text.splitlines()
    return "\r\n".join(
        [
            '"' + first.replace('"', '""') + '";;;',
            *(r.replace(",", ";").replace(".", ",") for r in rows),
            ";;;",
        ]
    )


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text + "2020-01-01 00:00:00,1,1,11,-20,1,100\n",
        lambda text: text.replace(",100\n", ",\n"),
        lambda text: text.replace("-60.5,", ",", 1),
        lambda text: "\n" + text.upper().replace("\n", "\n\n").replace(",", "\t"),
        lambda text: text.replace("0.75", "75%").encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        through_a_spreadsheet,
    ],
)
def test_a_trace_reads_the_same_however_it_was_saved(tmp_path, resave):
    clean = write_trace(tmp_path / "a.k7", {(1, 0): (-60.5, 0.75), (0, 1): (-60.5, 0.75)}, 2)
    content = resave((tmp_path / "a.k7").read_text())
    (tmp_path / "b.k7").write_bytes(content if isinstance(content, bytes) else content.encode())
    for trace in read_trace(clean), read_trace(str(tmp_path / "b.k7")):
        found = trace.n_nodes, sorted(trace.link), [*trace.rssi_dbm], [*trace.pdr]
        assert found == (2, [1, 2], [-60.5] * 2, [0.75] * 2)


def test_fitted_positions_keep_the_distances_of_the_path_loss(tmp_path):
    points_m = np.array([[0, 0], [30, 0], [0, 10], [22, 17], [9, -12]])
    apart_m = np.linalg.norm(points_m[:, None] - points_m, axis=2)
    links = {pair: (-40 - 30 * np.log10(d), 1) for pair, d in np.ndenumerate(apart_m) if d}
    env, _ = started(ROUTING, links=write_trace(tmp_path / "a.k7", links, 5))
    fitted_m = np.vstack([env.sink, env.positions])
    assert np.linalg.norm(fitted_m[:, None] - fitted_m, axis=2) == pytest.approx(apart_m, abs=0.01)


@pytest.mark.parametrize("traffic", ["poisson", "periodic"])
def test_a_dead_network_owes_the_rest_without_drawing_it_all(traffic):
    env, _ = started(ROUTING, duration_s=8_000_000, initial_energy_j=1e-9, traffic=traffic)
    found = env.step(np.zeros(200))[4]["metrics"]
    assert found["generated"] == pytest.approx(100 * 0.3 * 8e6, rel=1e-5)
    lost = sum(count for name, count in found.items() if name.startswith("dropped_"))
    assert lost + found["delivered"] + found["queued"] == found["generated"]
    assert env.engine.state.readings_made.max() < 1100
