import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import CLUSTER_ATTACK, ROUTING, started, write_trace
from wsn_gym import InputError
from wsn_gym.inputs.files import read_text
from wsn_gym.inputs.layout_file import read_layout
from wsn_gym.storage import staged

DEGREES = "46.512345,6.561234\n46.523456,6.572345\n46.534567,6.590123\n"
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
    "1.5,20,0\n30.25,-4,0\n7,8.125,0\n",
    "0 0.0 1.5 20\n1 0.0 30.25 -4\n2 0.0 7 8.125\n",  # Cooja's positions.dat
    "1.0e+00 1.5 20\n2.0e+00 30.25 -4\n3.0e+00 7 8.125\n",  # numpy.savetxt, with ids
    "id y x\n1\t20\t1.5\n2\t-4\t30.25\n3\t8.125\t7\n",
    "sep=;\nx;y\n1,5;20\n30,25;-4\nx;y\n7;8,125\nSurveyed in May\n",
    ",,\n,x,y\n,1.5,20\n,30.25,-4\n,7,8.125\nMean,12.9,8\n",
    'x,y,note\n1.5,20,"two\nlines"\n30.25,-4\n7,8.125,\n',
    "<?xml version='1.0'?><simconf><simulation>"
    "<mote><interface_config>Position<x>1.5</x><y>20</y><z>0</z></interface_config></mote>"
    "<motetype><mote><interface_config><pos x='30.25' y='-4'/></interface_config></mote>"
    "<mote><interface_config><pos x='7' y='8.125'/></interface_config></mote></motetype>"
    "</simulation><plugin><mote>0</mote></plugin></simconf>",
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
        ("1 273,5;1 010,5\n2 004,5;1 020\n", [[1273.5, 1010.5], [2004.5, 1020]]),
        ("x\ty\n1 273,5\t1 010,5\n2 004,5\t1 020\n", [[1273.5, 1010.5], [2004.5, 1020]]),
        ("x_m,y_m\n46.512345,6.5\n46.6,6.6\n", [[46.512345, 6.5], [46.6, 6.6]]),
        ("0 0.0 12 40\n1 0.0 55 8\n2 0.0 31 77\n", [[12, 40], [55, 8], [31, 77]]),
    ],
)
def test_layouts_that_could_be_misread(tmp_path, text, points):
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
        ("id,Latitude,Longitude\n1,148.1,2.3\n", "Are they swapped"),
        ("lat lon\n48.1 2.3\n0 0\n", "the limit is 500 km"),
        ("x,y,z\n1,2,3\n4,5,\n", "line 3: z is missing"),
        ("x,y,z,altitude\n1,2,3,4\n", "several columns could be"),
        ("x,y,height_ft\n1,2,3\n", "not in metres"),
        ('{"type": "LineString", "coordinates": [[0, 0], [1, 1]]}', "holds a LineString"),
        ('{"type": "Point", "coordinates": [0, 0]', "not valid GeoJSON"),
        ("x_km,y_km\n1,2\n", "not in metres"),
        ("Breite;Laenge\n48,1;2,3\n", "hold no x and y"),
        ("10 5 1\n200 6 1\n3000 7 1\n", "Add a header"),
        ("x\ty\n1,234\t5\n", "decimals or thousands"),
        ("x;y\n1,5;2.5\n", "decimal comma"),
        ("x,y\n", "no line holds two numbers"),
        ("0,0,5\n1,0,5\n2,0,5\n", "ambiguous"),
        ("0 0.0 12 40\n1 0.5 55 8\n2 1.0 31 77\n", "ambiguous"),
        ("0 0.0 12 40\n1 0.0 55 8\n0 5.0 31 77\n", "ambiguous"),
        ("a,1,12,40\nb,2,55,8\nc,3,31,77\n", "ambiguous"),
        (DEGREES, "look like degrees"),
        ("X,Y\n" + DEGREES, "look like degrees"),
        ("All in feet\nx,y\n10,20\n30,40\n", "line 1 suggests .* not in metres"),
        ("x;y\n1.158;2.300\n", "point in 1.158 may mark decimals or thousands"),
        ("id,t,x,y\n1,0,5,5\n2,0,9,9\n1,1,6,5\n", "line 4 repeats a node's id"),
        ("name,x,y\nSink,0,0\na,5,9\n", "line 2 is the sink"),
        ("id x y z\n1 5 6 0\n2 7 0\n", "line 3: z is missing"),
        ('x,y,note\n1,2,"open\n3,4,a\n5,6,b\n', "line 2 opens a quote"),
        ('{"nodes": [[1, 2], [3, 4]]}', "a JSON file. The formats read are CSV"),
        ("[\n [1, 2],\n [3, 4]\n]", "a JSON file"),
        ("$node_(0) set X_ 5.0\n$node_(0) set Y_ 2.0\n", "an ns-2 script. The formats read"),
        ("[General]\n*.host[0].mobility.initialX = 5m\n", "an OMNeT\\+\\+ file. The formats read"),
        ("PK\x03\x04\x14\x00", "workbook.* The formats read"),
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
        ("iotlab-grenoble.csv", 250, [4.25, 27.67, 1.98]),
        ("iotlab-strasbourg.csv", 240, [0.93, 0.98, 0.5]),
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


def test_paths_in_a_scenario_keep_their_case_and_start_from_its_folder(tmp_path):
    (tmp_path / "s").mkdir()
    write_trace(tmp_path / "s" / "Trace.k7", {(1, 0): (-60, 1), (2, 1): (-60, 1)}, 3)
    (tmp_path / "site.toml").write_text('links = "s/Trace.k7"')
    assert started(ROUTING, scenario=tmp_path / "site.toml")[0].config.n_nodes == 2
    shutil.copytree(Path(__file__).parents[1] / "stored" / "detector", tmp_path / "Mine")
    (tmp_path / "site.toml").write_text('detectors = ["Mine", "Energy"]')
    config = started(CLUSTER_ATTACK, scenario=tmp_path / "site.toml")[0].config
    assert config.detectors == (str(tmp_path / "Mine"), "energy")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_decoded(tmp_path, encoding):
    text = "Gerät;x;y\nKüche;1\xa0273,5;2\n"
    (tmp_path / "text.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "text.csv") == text


@given(
    points=st.lists(st.tuples(*[st.integers(-(10**8), 10**8)] * 2), min_size=2, max_size=6),
    style=st.sampled_from([(";", ",", "."), (";", ",", " "), ("\t", ",", ""), (",", ".", ",")]),
)
def test_any_points_survive_a_spreadsheet(tmp_path_factory, points, style):
    (separator, decimal, group), values = style, np.array(points) / 100
    marks = {ord(","): group, ord("."): decimal}
    with (path := tmp_path_factory.mktemp("any") / "site.csv").open("w", newline="") as file:
        rows = [[f"{value:,.2f}".translate(marks) for value in row] for row in values]
        csv.writer(file, delimiter=separator).writerows([["x (m)", "y (m)"], *rows])
    assert read_layout(path, 100)["layout"] == values.tolist()


def test_staged_files_may_lie_in_nested_folders(tmp_path):
    with staged(tmp_path) as stage:
        (stage / "a/b").mkdir(parents=True)
        (stage / "a/b/c.txt").write_text("kept")
    assert (tmp_path / "a/b/c.txt").read_text() == "kept"
