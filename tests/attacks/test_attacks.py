import functools

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import wsn_gym
from helpers import (
    BOTH_LEAD,
    CLUSTER,
    CLUSTER_ATTACK,
    LINE,
    ROUTING,
    ROUTING_ATTACK,
    plan,
    spent_j,
    started,
)
from wsn_gym import InputError
from wsn_gym.envs.registry import load_task
from wsn_gym.policies.registry import policy_classes
from wsn_gym.timing.speed import steady_action

BASES = {
    CLUSTER_ATTACK: "leach,p=0.14",
    ROUTING_ATTACK: "rpl-tuned,margin_db=7.5,power_dbm=0,trickle_doublings=6,break_after_losses=6",
}
BRIEF = {CLUSTER_ATTACK: {"end": "first_death"}, ROUTING_ATTACK: {"duration_s": 250}}
ATTACKS = [(env_id, name) for env_id in BASES for name in load_task(env_id).config.mixture()]
both = pytest.mark.parametrize("env_id", BASES)


@functools.cache
def episodes(env_id, defence=None, **options):
    policy = f"{defence},base='{BASES[env_id]}'" if defence else BASES[env_id]
    return wsn_gym.evaluate(env_id, [policy], 30, **BRIEF[env_id], **options)


def scores(env_id, defence=None, **options):
    return episodes(env_id, defence, **options).score.to_numpy()


def above(better, worse):
    return stats.ttest_rel(better, worse, alternative="greater").pvalue < 0.025


@pytest.mark.parametrize(("env_id", "attack"), ATTACKS)
def test_each_attack_hurts_and_the_oracle_recovers(env_id, attack):
    few = {"attacker_share": 0.05} if attack == "rank" else {}  # its harm levels off early
    doses = {"attack": "none"}, {"attack": attack} | few, {"attack": attack, "attacker_share": 0.3}
    peace, some, many = (scores(env_id, **dose) for dose in doses)
    if (env_id, attack) == (ROUTING_ATTACK, "flooding"):  # a few flooders cost mostly energy
        spent_j = [episodes(env_id, **dose).energy_spent_j.to_numpy() for dose in doses]
        assert above(spent_j[1], spent_j[0]) and above(spent_j[2], spent_j[1])
        assert above(peace, many) and above(some, many)
    else:
        assert above(peace, some) and above(some, many)
    assert scores(env_id, "oracle", attack=attack).mean() >= 0.9 * peace.mean()


@both
def test_the_watchdog_lies_between_no_defence_and_the_oracle(env_id):
    assert above(scores(env_id, "watchdog"), scores(env_id))
    assert above(scores(env_id, "oracle"), scores(env_id, "watchdog"))
    assert above(scores(env_id, "trust"), scores(env_id))


@both
def test_nothing_gives_attackers_away_before_they_start(env_id):
    batch = gym.make_vec(env_id, 160, attacker_share=0.3, attack_start=25, detectors=[])
    obs, policy = batch.reset(seed=0)[0], wsn_gym.make_policy(BASES[env_id], batch, 0)
    for _ in range(25):
        obs, *_, info = batch.step(policy.predict(obs)[0])
        assert not info
    rows = np.column_stack([obs.reshape(16_000, -1), np.tile(np.arange(100), 160)])
    guilty = batch.attackers.ravel()
    fitted = HistGradientBoostingClassifier(max_iter=40, random_state=0).fit(
        rows[:8000], guilty[:8000]
    )
    assert 0.45 < roc_auc_score(guilty[8000:], fitted.predict_proba(rows[8000:])[:, 1]) < 0.55


@both
def test_an_idle_attacker_is_exactly_an_honest_node(env_id):
    def observations(**options):
        env, _ = started(env_id, detectors=[], **options)
        return [env.step(steady_action(env.engine))[0] for _ in range(35)]

    honest = observations(attack="none")
    assert np.array_equal(honest, observations(attack_intensity=0))
    attacked = observations(attack_start=20)
    assert np.array_equal(honest[:20], attacked[:20]) and not np.array_equal(honest, attacked)


@pytest.mark.parametrize(
    ("plain", "attacked", "options"),
    [(CLUSTER, CLUSTER_ATTACK, {"control_bits": 200}), (ROUTING, ROUTING_ATTACK, {})],
)
def test_no_attack_is_the_base_network(plain, attacked, options):
    calm = {"shadowing_db": 0, "link_loss": 0} if attacked == CLUSTER_ATTACK else {}
    envs = started(plain, **options)[0], started(attacked, attack="none", detectors=[], **calm)[0]
    for env in envs:
        for _ in range(30):
            env.step(steady_action(env.engine))
    assert envs[0].energy_j == pytest.approx(envs[1].energy_j, rel=1e-12)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [(CLUSTER_ATTACK, {}), (ROUTING_ATTACK, {}), (ROUTING_ATTACK, {"packets_per_s": 4})],
)
def test_barring_honest_nodes_is_no_trick(env_id, options):
    def mean_score(bars):
        class Shunning(wsn_gym.Policy):
            batched = True

            def act(self, obs):
                shunned = self.columns(obs)["sink_distance_m"] > 0.55 * self.config.field_m
                clustered = env_id == CLUSTER_ATTACK
                own = [np.where(shunned, -1, -0.6)] if clustered else [1.0 * shunned, 0.0 * shunned]
                return self.quarantine(np.stack(own, axis=-1), shunned & bars)

        brief = BRIEF[env_id] | options
        return wsn_gym.evaluate(
            env_id, [Shunning], 4, attack="none", detectors=[], **brief
        ).score.mean()

    assert mean_score(True) < mean_score(False)


def test_a_blackhole_lures_drops_and_is_overheard():
    env, _ = started(CLUSTER_ATTACK, attack="blackhole", control_bits=0, **LINE)
    seen = wsn_gym.Policy(env).columns(env.step(BOTH_LEAD)[0])
    assert plan(env)[0].tolist() == [4, 4, 0, 0]
    assert (env.metrics()["delivered"], env.metrics()["dropped_attack"]) == (1, 2)
    assert [seen["handed"][0], seen["forwarded"][0]] == pytest.approx([2, 0])
    # It pays for hearing and fusing two packets, and sending one over 50 m, as if it were honest.
    assert 0.5 - env.energy_j[0] == pytest.approx(2 * 4000 * (50e-9 + 5e-9) + 1.2e-3)


def test_scheduling_and_flooding_cost_their_victims_energy():
    def spent(attack):
        return spent_j(started(CLUSTER_ATTACK, attack=attack, **LINE)[0], BOTH_LEAD)

    assert (spent("scheduling") - spent("blackhole"))[1:] == pytest.approx([0, 3.296e-4, 3.444e-4])
    adverts = (spent("flooding") - spent("blackhole")) / 1e-5
    assert 9 <= adverts[1] <= 49 and adverts[1:] == pytest.approx([round(adverts[1])] * 3)


def test_quarantine_bars_leading_and_discards_readings():
    env, _ = started(CLUSTER_ATTACK, attack="blackhole", attacker_style="brazen", **LINE)
    env.step(np.array([-1, -1, 1, -1, -1, -1, -1, -1]))
    assert plan(env)[1].tolist() == [True, True, False, False]
    assert (spent_j(env, np.array([1, 1, 1, -1, -1, 1, -1, -1])) > 0).all()
    found = env.metrics()
    assert plan(env)[0].tolist() == [1, 4, 1, 1] and found["delivered"] == 1 + 2
    assert (found["attackers_caught"], found["honest_barred"], found["time_to_detect"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("barred", "caught", "steps"),
    [("100000", 0, None), ("001111", 1, 2), ("010111", 1, 2), ("111111", 1, None)],
)
def test_only_a_quarantine_that_lasts_counts_as_a_catch(barred, caught, steps):
    env, _ = started(CLUSTER_ATTACK, attack="blackhole", attacker_style="brazen", **LINE)
    for everyone in barred:
        env.step(np.tile([-1, 2 * int(everyone) - 1], 4))
    found = env.metrics()
    assert (found["attackers_caught"], found.get("time_to_detect")) == (caught, steps)
    assert found["honest_barred_share"] == pytest.approx(barred.count("1") / 6)


def test_placements():
    def attackers(**options):
        env, _ = started(CLUSTER_ATTACK, detectors=[], **options)
        return env.positions, env.attackers

    places_m, chosen = attackers(attacker_placement="spread")
    assert len({(x // 40, y // 100) for x, y in places_m[chosen]}) == chosen.sum() == 10
    places_m, chosen = attackers(attacker_placement="near_sink")
    assert set(np.linalg.norm(places_m - 100, axis=1).argsort()[:10]) == set(chosen.nonzero()[0])
    assert attackers(attacker_placement=[7, 3])[1].nonzero()[0].tolist() == [3, 7]
    assert (attackers()[1] <= attackers(attacker_share=0.3)[1]).all()
    assert attackers(layout=[(1, 1)] * 20, attacker_placement="near_sink")[1].sum() == 2


def test_duty_and_intensity_scale_the_harm():
    full, on_off, weak, none = (
        scores(CLUSTER_ATTACK, attack="blackhole", **options).mean()
        for options in ({}, {"attack_duty": 0.5}, {"attack_intensity": 0.5}, {"attack_duty": 0})
    )
    assert full < min(on_off, weak) < max(on_off, weak) < none


@both
def test_every_policy_runs_under_attack_and_only_defences_bar(env_id):
    from wsn_baselines.defence.defence import Defence

    brief = (
        {"initial_energy_j": 0.01, "scenario": "mobile-sink"}
        if env_id == CLUSTER_ATTACK
        else {"duration_s": 8}
    )
    classes = policy_classes(env_id)
    assert set(classes) > set(policy_classes(load_task(env_id).base_id))
    table = wsn_gym.evaluate(env_id, dict(classes), 1, n_nodes=12, attack_start=1, **brief)
    undefended = [
        name
        for name, cls in classes.items()
        if not issubclass(cls, Defence) and name not in ("ppo", "grpo-guard", "es-guard")
    ]
    assert (
        not table.set_index("policy")
        .loc[undefended, ["honest_barred", "attackers_caught"]]
        .any(axis=None)
    )
    other = "pegasis" if env_id == CLUSTER_ATTACK else "aodv"
    wrapped = wsn_gym.evaluate(
        env_id, [f"oracle,base={other}"], 1, n_nodes=12, attack_start=1, **brief
    )
    assert (wrapped.attackers_caught.item(), wrapped.honest_barred.item()) == (1, 0)


@both
def test_an_adversary_sets_the_intensity_and_earns_the_loss(env_id):
    def play(effort):
        env = wsn_gym.parallel_env(
            env_id, adversary=True, attack="blackhole", attack_start=0, detectors=[]
        )
        env.reset(seed=0)
        actions, earned = env.split(steady_action(env.engine)) | {"attacker": [effort]}, 0
        for _ in range(40):
            obs, rewards, *_ = env.step(actions)
            assert rewards["attacker"] == -rewards["sink"] == -rewards["node_0"]
            earned += rewards["attacker"]
        assert obs["attacker"] in env.observation_space("attacker")
        return env.metrics()["dropped_attack"], earned

    (idle_lost, idle_earned), (lost, earned) = play(-1), play(1)
    assert idle_lost == 0 < lost and idle_earned < earned


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        (
            CLUSTER_ATTACK,
            {"attack": "rank"},
            "blackhole, flooding, grayhole, mixed, none, scheduling",
        ),
        (ROUTING_ATTACK, {"attack": ["rank", "scheduling"]}, "grayhole, jamming, rank, version"),
        (CLUSTER_ATTACK, {"attacker_share": 0.999}, "from 0 to 0.99"),
        (CLUSTER_ATTACK, {"attacker_placement": [100]}, "0 to 99"),
        (CLUSTER_ATTACK, {"attacker_placement": "near"}, "near_sink"),
        (CLUSTER, {"attack": "blackhole"}, "Unknown option 'attack'"),
    ],
)
def test_bad_options_list_what_is_allowed(env_id, options, message):
    with pytest.raises(InputError, match=message):
        gym.make(env_id, **options)


def test_a_feature_cannot_read_what_rests_on_ground_truth():
    with pytest.raises(AttributeError, match="Unknown array 'arrived'"):
        started(CLUSTER_ATTACK, features={"leak": lambda view: view.arrived}, detectors=[])


def test_a_base_that_elects_the_richest_is_not_shown_barred_nodes():
    class Richest(wsn_gym.Policy):
        def act(self, obs):
            energy_j = self.columns(obs)["energy_j"]
            return np.where(energy_j == energy_j.max(), 1.0, -1.0)

    env, obs = started(CLUSTER_ATTACK, initial_energy_j=[4, 3, 2, 1], **LINE)
    env.step(wsn_gym.make_policy("oracle", env, base=Richest).predict(obs)[0])
    assert plan(env)[1].tolist() == [False, True, False, False]
