import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import metrics

import wsn_gym
from helpers import CLUSTER_ATTACK, started
from wsn_gym import InputError
from wsn_gym.detectors.data import Data
from wsn_gym.detectors.learners.networks import NETWORKS, ZeroParameterAttention, build_network
from wsn_gym.detectors.learners.scaling import centre_and_spread
from wsn_gym.detectors.scoring import class_metrics, overall_metrics, score
from wsn_gym.detectors.splits import split
from wsn_gym.detectors.training import Plan, train


def toy_table(sequential=True, n=1200):
    """`signal` tells the class; so does the identifier, which must not be used."""
    rng = np.random.default_rng(0)
    bad = rng.random(n) < 0.4
    table = pd.DataFrame({"node_id": 1 * bad, "signal": (rng.normal(size=n) + 5 * bad).round(2)})
    table = table.assign(noise=rng.random(n).round(2), kind=rng.choice(["tcp", "udp"], n))
    table["label"] = np.where(bad, "bad", "normal")
    rows = np.arange(n)
    return (
        table.assign(run=rows // 60, node=rows // 20 % 3, step=rows % 20) if sequential else table
    )


def test_pareto_vector():
    values = np.array([[1, 7], [2, 7], [3, 7], [6, 7]])
    centre, spread = centre_and_spread(values, "pareto")
    expected = [[-1.462221, -0.731110, 0, 2.193331], [0] * 4]
    np.testing.assert_allclose(((values - centre) / spread).T, expected, atol=1e-6)


def test_attention_vector():
    found = ZeroParameterAttention()(torch.tensor([[[1.0, 0, 2, -1], [3, 0, 4, -1]]]))
    assert found[0, 1].tolist() == pytest.approx([1.936966, 0, 2.843785, -0.710946], abs=1e-5)


@pytest.mark.parametrize("model", NETWORKS)
def test_paper_sizes_run(model):
    assert build_network(model, "paper", 17, 10, 5)(torch.zeros(3, 10, 17)).shape == (3, 5)


def test_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=500)
    chances = rng.dirichlet(np.ones(3), 500) + 0.3 * np.eye(3)[truth]
    chosen, overall, first = (
        chances.argmax(1),
        overall_metrics(truth, chances),
        class_metrics(truth, chances).loc[0],
    )
    assert overall["f2"] == pytest.approx(
        metrics.fbeta_score(truth, chosen, beta=2, average="macro")
    )
    assert overall["auc"] == pytest.approx(
        metrics.roc_auc_score(truth, chances / 1.3, multi_class="ovr")
    )
    pair = truth == 0, chosen == 0
    assert [first.mcc, first.kappa, first.npv, 1 - first.fpr] == pytest.approx(
        [
            metrics.matthews_corrcoef(*pair),
            metrics.cohen_kappa_score(*pair),
            metrics.precision_score(*pair, pos_label=False),
            metrics.recall_score(*pair, pos_label=False),
        ]
    )


@pytest.mark.parametrize("sequential", [True, False])
@pytest.mark.parametrize("model", [*NETWORKS, "forest", "svm", "boosting", "vote"])
def test_every_model_learns_and_is_stored_whole(model, sequential, tmp_path):
    data = Data.of(toy_table(sequential), "toy")
    trained = train(Plan("loss", model, epochs=12), data)
    trained.save(tmp_path)
    fresh, stored = (score(one, data) for one in (trained, wsn_gym.load_detector(tmp_path)))
    assert trained.inputs == ["signal", "noise", "kind"] and "test part" in stored.part
    assert stored.overall.accuracy.iloc[0] > 0.9 > stored.overall.accuracy.iloc[1]
    np.testing.assert_allclose(stored.predicted, fresh.predicted)


def test_runs_stay_apart_and_held_out_rows_shape_nothing():
    table = toy_table()
    parts, split_by = split(Data.of(table, ""), 0, True)
    runs = [set(table.run[rows]) for rows in parts.values()]
    assert (
        split_by == "run" and sorted(map(len, runs)) == [3, 3, 14] and len(set.union(*runs)) == 20
    )
    changed = table.assign(signal=table.signal.where(~table.run.isin(runs[2]), 1e6))
    one, two = (train(Plan("rpl-ids", epochs=1), Data.of(t, "")) for t in (table, changed))
    assert one.scaler == two.scaler and one.notes["selection"] == two.notes["selection"]
    assert "signal" in one.inputs and len(one.inputs) < 3


def test_windows_never_cross_into_another_node():
    data = Data.of(toy_table().sample(frac=1, random_state=0), "")
    found = data.windows(data.values(["step"], {}) + 1, np.array([19, 21]), 4)
    assert found[..., 0].tolist() == [[17, 18, 19, 20], [0, 0, 1, 2]]


SAVED_AS = [
    lambda t: t.to_csv(index=False, sep=";", decimal=","),
    lambda t: (
        "\ufeffSurvey of 2024\n\n" + t.to_csv(index=False, sep="\t", lineterminator="\r\n") + "\r\n"
    ),
    lambda t: t.to_csv(index=False).upper().replace(",", " , "),
    lambda t: t.to_csv(),
]


@pytest.mark.parametrize("write", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(write, tmp_path):
    table = toy_table(False, 80).rename(columns={"label": "Attack Kind"})
    table.to_parquet(tmp_path / "clean.parquet")
    (tmp_path / "other.csv").write_bytes(write(table).encode())

    def content(name):
        data = Data.read(tmp_path / name, "attack kind")
        names = data.feature_names()
        values = data.values(names, data.categories(names, data.labelled))
        return names, values.tolist(), data.targets(data.classes()).tolist()

    assert content("other.csv") == content("clean.parquet")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="signal"), "no column 'signal'"),
        (lambda t: t.drop(columns="label"), "--label"),
        (lambda t: t.replace({"label": {"bad": "worse"}}), "Unknown label 'worse'"),
        (
            lambda t: t.assign(signal=t.signal.astype(str).mask(t.index == 5, "oops")),
            "Row 7: signal is 'oops'",
        ),
    ],
)
def test_bad_data_names_its_fault(change, message, tmp_path):
    trained = train(Plan("loss", "forest"), Data.of(toy_table(), ""))
    change(toy_table()).to_csv(tmp_path / "bad.csv", index=False)
    with pytest.raises(InputError, match=message):
        score(trained, Data.read(tmp_path / "bad.csv"))


@pytest.mark.parametrize(
    ("first", "second"),
    [("1,273.50", "7.25"), ("1.273,50", "7,25"), ("1 273,50", "7,25"), ("1\u00a0273.5", "7.25")],
)
def test_grouped_thousands_stay_numbers_and_accents_stay_text(first, second, tmp_path):
    (tmp_path / "rows.csv").write_text(f'load,label\n"{first}",normal\n"{second}",nôrô\n', "utf-8")
    data = Data.read(tmp_path / "rows.csv")
    assert data.values(["load"], {}).ravel().tolist() == [1273.5, 7.25]
    assert data.classes() == ["normal", "nôrô"]


def test_a_comma_that_may_mark_thousands_is_refused(tmp_path):
    (tmp_path / "rows.csv").write_text('load,label\n12,normal\n"1,273",bad\n')
    with pytest.raises(InputError, match="line 3: the comma in 1,273 may mark decimals"):
        Data.read(tmp_path / "rows.csv")


def test_a_single_class_is_refused():
    with pytest.raises(InputError, match="single class, 'normal'"):
        train(Plan("loss"), Data.of(toy_table().assign(label="normal"), ""))


def test_from_simulation_to_a_detector_in_an_environment(cli):
    short = "--runs", 12, "--nodes", 10, "--set", "max_rounds=60", "--jobs", 1
    assert cli("dataset", CLUSTER_ATTACK, "--out", "d.csv", *short)[0] == 0
    assert list(pd.read_csv("d.csv"))[:4] == ["run", "node", "step", "label"]
    assert "exists" in cli("dataset", CLUSTER_ATTACK, "--out", "d.csv")[2]
    assert (
        cli("detector", "train", "leach-ids", "--data", "d.csv", "--out", "mine", "--epochs", 2)[0]
        == 0
    )
    figures = {path.stem for path in Path("mine").glob("*.png")}
    assert figures == {"confusion", "roc", "precision_recall", "learning"}
    accuracy = json.loads(Path("mine/scores.json").read_text())["overall"]["stacked-bilstm"][
        "accuracy"
    ]
    assert f"{accuracy:.4f}" in cli("detector", "score", "mine", "--data", "d.csv")[1]
    env, obs = started(CLUSTER_ATTACK, detectors=["mine"])
    assert obs in env.observation_space and "leach-ids:normal" in env.feature_names

    Path("own.py").write_text(
        "class Own:\n"
        "    name, inputs, window = 'own', ['forwarding'], 1\n"
        "    outputs = ['attacker']\n"
        "    def predict(self, windows): return 1.0 * (windows[:, :, 0] < 0.5)\n"
    )
    status, printed, _ = cli("detector", "score", "own.py:Own", "--data", "d.csv")
    assert status == 0 and "own on all rows" in printed and "attacker" in printed


@pytest.mark.parametrize(
    ("name", "rows", "n_features", "classes"),
    [
        ("wsn-ds/wsn-ds.parquet", 374_661, 15, "0 1 2 3 4"),
        ("wsn-ds/rebuilt-sample.csv", 2000, 15, "normal blackhole flooding grayhole scheduling"),
        ("kddcup99/kddcup.data_10_percent.gz", 145_585, 41, "normal dos probe r2l u2r"),
        ("nsl-kdd/KDDTest+.txt.gz", 22_544, 41, "normal dos probe r2l u2r"),
        ("rpl-kiraz", 3066, 13, "0 1"),
        ("rpl-uos", None, 9, "normal attack"),
    ],
)
def test_public_data_reads_as_published(public_data, name, rows, n_features, classes):
    data = Data.read(public_data / name)
    assert (len(data.feature_names()), data.classes()) == (n_features, classes.split())
    assert rows is None or len(data.table) == rows


def test_a_stride_is_scored_as_it_would_be_seen():
    data = Data.of(toy_table(), "toy")
    assert data.last_scored(np.arange(17, 26), 3).tolist() == [15, 18, 18, 20, 20, 20, 23, 23, 23]

    def accuracy(stride):
        plan = Plan("leach-ids", "forest", window=2, stride=stride, without=["Noise"])
        detector = train(plan, data)
        assert (detector.window, detector.inputs) == (2, ["signal", "kind"])
        return score(detector, data).overall.accuracy.iloc[0]

    # Labels are drawn afresh in each step, so a stale answer is right only by chance.
    assert accuracy(1) > 0.97 and accuracy(2) == pytest.approx(0.5 + 0.5 * 0.52, abs=0.08)


@pytest.mark.parametrize(
    ("name", "settings", "sequential", "message"),
    [
        ("leach-ids", {"stride": 2}, False, "columns node and step"),
        ("leach-ids", {"without": ["signl"]}, True, "Did you mean 'signal'"),
        ("energy", {"stride": 2}, True, "leave out --stride"),
    ],
)
def test_windows_and_inputs_that_cannot_be_are_refused(name, settings, sequential, message):
    with pytest.raises(InputError, match=message):
        train(Plan(name, **settings), Data.of(toy_table(sequential), "toy"))
