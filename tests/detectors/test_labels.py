"""Labels are never guessed, features never give them away, and training rows are no test."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wsn_gym
from helpers import CLUSTER_ATTACK
from wsn_gym import InputError
from wsn_gym.detectors.data import Data
from wsn_gym.detectors.scoring import score
from wsn_gym.detectors.tables.public import KDD_FEATURES
from wsn_gym.detectors.training import Plan, train
from wsn_gym.reports import detector as report

TRAIN = "detector", "train", "leach-ids", "--model", "forest", "--data", "rows.csv", "--out", "out"


def rows(labels=("normal", "attack"), n=600, seed=0):
    """`shortfall` tells the class, and the last label is the commonest."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(len(labels) + 1, size=n).clip(max=len(labels) - 1)
    table = {"shortfall": 5 * kind + rng.random(n), "handed": rng.random(n)}
    return pd.DataFrame(table | {"label": np.array(labels)[kind]}).round(6)


def saved(table, tmp_path, *args, **options):
    table.to_csv(tmp_path / "rows.csv", index=False, **options)
    return Data.read(tmp_path / "rows.csv", *args)


def detector(outputs, predict, **more):
    fields = {"name": "own", "inputs": ["shortfall"], "window": 1, "outputs": outputs}
    return type("Own", (), fields | more | {"predict": lambda _, w: predict(w[:, :, 0])})()


def wsn_ds(labels):
    table = rows(labels).rename(columns={"label": "Attack type"})
    return table.assign(id=101000 + table.index % 50, Is_CH=0, who_CH=1)


def test_codes_stay_codes_unless_the_user_names_them(tmp_path):
    table = wsn_ds([0, 1, 2, 4, 3])
    assert saved(table, tmp_path).classes() == ["0", "1", "2", "3", "4"]
    assert saved(table, tmp_path, None, {"3": "normal"}).classes() == ["normal", "0", "1", "2", "4"]


@pytest.mark.parametrize("label", [None, "Attack type"])
def test_a_known_set_with_a_further_class_keeps_its_own_classes(tmp_path, label):
    data = saved(wsn_ds(["Normal", "Blackhole", "Sybil"]), tmp_path, label)
    assert train(Plan("leach-ids", "forest"), data).outputs == ["normal", "blackhole", "sybil"]


def test_one_output_is_scored_against_the_harmless_class_wherever_it_sorts(tmp_path):
    perfect = detector(["attacker"], lambda shortfall: 1.0 * (shortfall > 3))
    found = score(perfect, saved(rows(["benign", "attack"]), tmp_path)).overall.accuracy
    assert found["own"] == 1 and "always benign" in found
    data = saved(rows(["ok", "bad"]), tmp_path)
    with pytest.raises(InputError, match="--normal LABEL"):
        score(perfect, data)
    assert score(perfect, data, "OK").overall.accuracy["own"] == 1
    with pytest.raises(InputError, match="single output"):
        score(detector(["normal"], lambda shortfall: shortfall), data, "ok")


def test_the_trivial_answer_is_the_harmless_class_or_else_the_commonest(tmp_path):
    def predict(shortfall):
        return np.concatenate([shortfall > 3, shortfall < 3], axis=-1) * 1.0

    for harmless, trivial in ("normal", "normal"), ("ok", "blackhole"):
        data = saved(rows([harmless, "blackhole"]), tmp_path)
        found = score(detector(["blackhole", harmless], predict), data).overall.accuracy
        assert found.index.tolist() == ["own", f"always {trivial}"] and found["own"] == 1


def test_ids_guard_needs_to_know_which_code_is_harmless(cli):
    rows([0, 1]).to_csv("rows.csv", index=False)
    assert cli(*TRAIN)[0] == 0 and cli(*TRAIN[:-1], "named", "--normal", "0")[0] == 0
    guard = "ids-guard,threshold=0.5,base='leach,p=0.1',detector="
    options = {"attack": "none", "max_rounds": 15}
    with pytest.raises(InputError, match="--normal"):
        wsn_gym.evaluate(CLUSTER_ATTACK, [guard + "out"], 1, **options)
    table = wsn_gym.evaluate(
        CLUSTER_ATTACK, [guard + "named"], 1, link_loss=0, miss_rate=0, **options
    )
    assert table.honest_barred.item() == 0


def random_labels():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.random((1500, 4)).round(5), columns=[*"abcd"])
    return table.assign(label=rng.choice(["normal", "attack"], 1500))


COPIES = {
    "with --label": (lambda table: table, {}, "label"),
    "CRLF": (lambda table: table, {"lineterminator": "\r\n"}, None),
    "semicolons": (lambda table: table, {"sep": ";", "decimal": ","}, None),
    "shuffled": (lambda table: table.sample(frac=1, random_state=0), {}, None),
    "a part": (lambda table: table[:1200], {}, None),
    "other columns": (lambda table: table.assign(extra=1).iloc[:, ::-1], {}, None),
}


@pytest.mark.parametrize("copy", COPIES)
def test_training_rows_are_never_scored_however_they_come_back(tmp_path, copy):
    train(Plan("leach-ids", "forest"), saved(random_labels(), tmp_path)).save(tmp_path / "out")
    change, options, label = COPIES[copy]
    data = saved(change(random_labels()), tmp_path, label, **options)
    found = score(wsn_gym.load_detector(tmp_path / "out"), data)
    assert len(found.truth) <= 226 and abs(found.overall.auc.iloc[0] - 0.5) < 0.12


def test_a_detector_with_no_list_of_rows_still_knows_its_data(tmp_path):
    """Those of 0.1.1 have none."""
    trained = train(Plan("leach-ids", "forest"), saved(random_labels(), tmp_path))
    del trained.notes["lists_rows"]
    trained.save(tmp_path / "out")
    stored = wsn_gym.load_detector(tmp_path / "out")
    assert len(score(stored, saved(random_labels(), tmp_path, lineterminator="\r\n")).truth) < 227
    assert score(stored, saved(random_labels().assign(a=0.5), tmp_path)).part == "all rows"


def test_new_rows_that_match_by_chance_all_count(tmp_path):
    coarse = [rows(seed=seed).round(1) for seed in (0, 1)]
    trained = train(Plan("leach-ids", "forest"), saved(coarse[0].round(0), tmp_path))
    assert score(trained, saved(coarse[1].round(0), tmp_path)).part == "all rows"


def test_copies_of_a_row_stay_in_one_part(tmp_path):
    data = saved(pd.concat([random_labels()] * 4), tmp_path)
    assert (
        abs(score(train(Plan("leach-ids", "forest"), data), data).overall.auc.iloc[0] - 0.5) < 0.12
    )


def test_a_shipped_detector_is_not_scored_on_the_runs_that_it_learned_from(cli):
    short = CLUSTER_ATTACK, "--nodes", 3, "--set", "max_rounds=9", "--jobs", 1
    cli("dataset", *short, "--runs", 2, "--out", "old.csv")
    cli("dataset", *short, "--runs", 2, "--seed", 399, "--out", "half.csv")
    assert "--seed 400" in cli("detector", "score", "leach-ids", "--data", "old.csv")[2]
    assert "(30 rows)" in cli("detector", "score", "leach-ids", "--data", "half.csv")[1]


def test_columns_that_give_the_answer_away_are_not_features(tmp_path):
    table = rows().sort_values("label", ignore_index=True)
    table = table.assign(
        seq=table.index + 1,
        n=table.groupby("label").cumcount(),
        elapsed=0.25 * table.index,
        Difficulty_Level=table.index % 7,
        is_attack=1 * (table.label == "attack"),
        packet_type=table.index % 3,
    )
    assert saved(table, tmp_path).feature_names() == ["shortfall", "handed", "packet_type"]
    assert "seq" not in saved(table.sample(frac=1, random_state=0), tmp_path).feature_names()


@pytest.mark.parametrize(
    ("header", "label"), [(False, None), (False, "column_42"), (True, "class")]
)
def test_nsl_kdds_grade_is_no_feature_under_any_name(tmp_path, header, label):
    table = pd.DataFrame(np.random.default_rng(0).random((30, 41)), columns=KDD_FEATURES)
    table = table.assign(protocol_type="tcp", **{"class": ["normal", "smurf"] * 15, "level": 21})
    data = saved(table, tmp_path, label, header=header)
    assert (data.feature_names(), data.classes()) == (KDD_FEATURES, ["normal", "dos"])


@pytest.mark.parametrize(
    "text",
    [
        "zone;rssi;count;loss;label\nNorth;-76,5;1.158;0,26;Blackhole\n",
        "zone rssi count loss label\nNorth\t-76.5\t1158\t0.26\tBlackhole\n",
        "zone;rssi;count;loss;label\nNorth;(76,5);1 158;26 %;Blackhole\n",
        'zone,rssi,count,loss,label\nNorth,\N{MINUS SIGN}76.5,"1,158",26%,Blackhole\n',
    ],
)
def test_one_column_settles_what_another_means(tmp_path, text):
    (tmp_path / "rows.csv").write_text(text, "utf-8")
    found = Data.read(tmp_path / "rows.csv").values(["rssi", "count", "loss"], {})
    assert found.ravel() == pytest.approx([-76.5, 1158, 0.26])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;label\n1.158;normal\n", "line 2: the point in 1.158 may mark"),
        ("@relation kdd\n@attribute a real\n@data\n1,normal\n", "an ARFF file. The formats read"),
        ("a,b,label\n1,2,normal\n3,4\n", "line 3: label is missing"),
        ("a,label\n1,normal\n3,5,bad\n", "line 3 has 3 values"),
        ("a,b,label\n" + "".join(f"-{k} dBm,1,bad\n" for k in range(30)), "plain number"),
        ("a;label\n1,5;normal\n2,5;bad\nn/a;bad\n", "Row 4: a is 'n/a'"),
    ],
)
def test_data_that_cannot_be_read_rightly_is_refused(tmp_path, text, message):
    (tmp_path / "rows.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        data = Data.read(tmp_path / "rows.csv")
        data.values(data.feature_names(), {})


def test_the_files_of_a_folder_must_differ_and_have_the_same_columns(tmp_path):
    for name, message in ("shortfall", "is a copy of"), ("other", "Only one of"):
        rows().to_csv(tmp_path / "a.csv", index=False)
        rows().rename(columns={"shortfall": name}).to_csv(tmp_path / "b.csv", index=False)
        with pytest.raises(InputError, match=message):
            Data.read(tmp_path)


def test_training_that_was_stopped_after_saving_finishes(cli, monkeypatch):
    rows().to_csv("rows.csv", index=False)
    with monkeypatch.context() as patch:
        patch.setattr(report, "write_page", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        assert cli(*TRAIN)[0] == 130
    stored = Path("out/estimator.skops").stat().st_mtime_ns
    assert cli(*TRAIN)[0] == 0 and Path("out/report.html").exists()
    assert Path("out/estimator.skops").stat().st_mtime_ns == stored
    assert "not empty" in cli(*TRAIN, "--seed", 1)[2]


@pytest.mark.parametrize("name", ["estimator.skops", "detector.json", "rows.safetensors"])
def test_a_damaged_detector_is_one_line_that_names_the_file(cli, name):
    rows().to_csv("rows.csv", index=False)
    cli(*TRAIN)
    assert json.loads(Path("out/detector.json").read_text())["notes"]["command"].endswith("DIR")
    Path("out", name).write_bytes(Path("out", name).read_bytes()[:50])
    status, _, error = cli("detector", "score", "out", "--data", "rows.csv")
    assert (status, error.count("\n")) == (2, 1) and name in error


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((*TRAIN, "--epochs", 3), "--epochs has no effect on --model forest"),
        ((*TRAIN, "--jobs", 2), "--jobs has no effect"),
        ((*TRAIN, "--normal", "fine"), "Unknown label 'fine'"),
        ((*TRAIN, "--class-name", "7=normal"), "Unknown label '7'"),
        (("detector", "train", "loss", "--label", "a", "--out", "out"), "without --data"),
        (("dataset", "WSNRouting-v0", "--set", "signalling=periodic", "--out", "a.csv"), "trickle"),
    ],
)
def test_no_flag_is_dropped(cli, args, message):
    rows().to_csv("rows.csv", index=False)
    status, _, error = cli(*args)
    assert status == 2 and message in error and not Path("out").exists()
