import numpy as np
import pytest

from helpers import started
from wsn_gym import InputError

POINTS = [[1.5, 20], [30.25, -4], [7, 8.125]]
SAVED_AS = [
    "x,y\n1.5,20\n30.25,-4\n7,8.125\n",
    "1.5 20\n30.25   -4\n7 8.125",
    "1 1.5 20\n2 30.25 -4\n3 7 8.125\n",
    "a\t1.5\t20\r\nb\t30.25\t-4\r\nc\t7\t8.125\r\n",
    "1,5;20\n30,25;-4\n7;8,125\n",
    "1,5 20\n30,25 -4\n7 8,125\n",
    "\ufeffSite plan 2024;;\n;;\nY (m);ID;X (m)\n20;1;1,5\n;;\n-4;2;30,25\n8,125;3;7\n\n",
    'name,"pos_x",posY,lat\n"hall, east","1,5",20,48\nb,"30,25",-4,48\nc,7,"8,125",48\n',
    "Lab survey\n# x (m) y (m)\n1.5 20\n# moved\n30.25 -4\n7 8.125\n",
    "x_m, y_m, z_m\r1.5, 2e1, 0\r30.25, \N{MINUS SIGN}4, 0\r+7, 8.125, 0\r",
    "id,x,y\n1,1.5,20\n2,30.25,-4\n3,7,8.125\nTotal,38.75,24.125\n",
    "1.5,20,0\n30.25,-4,0\n7,8.125,1\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("text", SAVED_AS)
def test_a_layout_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    path = tmp_path / "layout.csv"
    path.write_bytes((text if encoding == "utf-8" else text.lstrip("\ufeff")).encode(encoding))
    env, _ = started(layout=path)
    assert env.positions.tolist() == POINTS
    assert (env.sink.tolist(), env.config.field_m) == ([15.875, 8], 28.75)


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("1\t100 200\n2\t150 250\n", [[100, 200], [150, 250]]),
        ("x;y\n1 273,5;10\n4,5;20\n", [[1273.5, 10], [4.5, 20]]),
    ],
)
def test_a_space_may_separate_values_or_group_thousands(tmp_path, text, points):
    (tmp_path / "layout.txt").write_text(text)
    assert started(layout=tmp_path / "layout.txt")[0].positions.tolist() == points


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n\n3,\n", "line 4: y is missing"),
        ("x,y\n1,2\nabc,4\n5,6\n", "line 3: x is 'abc'"),
        ("x,y\nn/a,n/a\n1,2\n", "line 2: x is 'n/a'"),
        ("abc,2\n3,4\n5,6\n", "line 1: x is 'abc'"),
        ("x,y\n1,2\n#DIV/0!,4\n", "line 3: x is '#DIV/0!'"),
        ("7,\n3,4\n5,6\n", "line 1: y is missing"),
        ("x,y\n1,2\nnan,4\n", "line 3"),
        ("1 2 3\n2 4\n3 5 6\n", "line 2 has 2 values"),
        ("x,y\n1,5,2,5\n", "line 2 has 4 values"),
        ("id,Latitude,Longitude\n1,48.1,2.3\n", "latitude or longitude"),
        ("lat lon\n48.1 2.3\n", "latitude or longitude"),
        ("x (lon),y (lat)\n48.1,2.3\n", "latitude or longitude"),
        ("x_km,y_km\n1,2\n", "not in metres"),
        ("Breite;Laenge\n48,1;2,3\n", "no x and y"),
        ("10 5 1\n200 6 1\n3000 7 1\n", "Add a header"),
        ("x\ty\n1,234\t5\n", "decimals or thousands"),
        ("x;y\n1,5;2.5\n", "decimal comma"),
        ("x,y\n", "no line holds two numbers"),
    ],
)
def test_a_bad_layout_names_its_cause(tmp_path, text, message):
    (path := tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        started(layout=str(path))


@pytest.mark.parametrize(
    ("name", "n_nodes", "first"),
    [
        ("mote_locs.txt", 54, [21.5, 23]),
        ("iotlab-grenoble.csv", 250, [4.25, 27.67]),
        ("iotlab-strasbourg.csv", 240, [0.93, 0.98]),
    ],
)
def test_real_deployments_load_and_run(public_data, name, n_nodes, first):
    env, _ = started(layout=public_data / "layouts" / name)
    assert (env.config.n_nodes, env.positions[0].tolist()) == (n_nodes, first)
    assert env.step(np.full(n_nodes, -0.8))[0] in env.observation_space


def test_a_scenario_file_lies_between_its_base_and_the_options(tmp_path):
    (tmp_path / "Site.csv").write_text(SAVED_AS[0])
    text = '\ufeffScenario = "Far-Sink"\r\n\r\nLAYOUT = "Site.csv"\r\n'
    text += "packet_bits = 8\r\ncontrol_bits = 1"
    (path := tmp_path / "site.toml").write_bytes(text.encode())
    env, _ = started(scenario=path, control_bits=2)
    assert env.positions.tolist() == POINTS
    assert (env.config.sink, env.config.packet_bits, env.config.control_bits) == ((50, 175), 8, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nfield_m = 1,5", "line 2"),
        ("n_node = 5", "'n_nodes'"),
        ("format_version = 2", "format_version"),
    ],
)
def test_a_bad_scenario_names_its_cause(tmp_path, text, message):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        started(scenario=path)
