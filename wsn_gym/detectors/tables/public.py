"""What is particular to the public data sets, each known by its columns."""

import pandas as pd

from wsn_gym.detectors.labels import label_text

_KDD_COLUMNS = """duration protocol_type service flag src_bytes dst_bytes land wrong_fragment
urgent hot num_failed_logins logged_in num_compromised root_shell su_attempted num_root
num_file_creations num_shells num_access_files num_outbound_cmds is_host_login is_guest_login count
srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate same_srv_rate diff_srv_rate
srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate dst_host_diff_srv_rate
dst_host_same_src_port_rate dst_host_srv_diff_host_rate dst_host_serror_rate
dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate"""
KDD_FEATURES = _KDD_COLUMNS.split()
_KDD_ATTACKS = {
    "normal": "",
    "dos": "apache2 back land mailbomb neptune pod processtable smurf teardrop udpstorm",
    "probe": "ipsweep mscan nmap portsweep saint satan",
    "u2r": "buffer_overflow loadmodule perl ps rootkit sqlattack xterm",
    "r2l": "ftp_write guess_passwd httptunnel imap multihop named phf sendmail snmpgetattack "
    "snmpguess spy warezclient warezmaster worm xlock xsnoop",
}


def known_names(table: pd.DataFrame) -> dict[str, str]:
    """Names for the columns of KDD Cup 99 and NSL-KDD, whose files have no header."""
    unnamed = "column_2" in table and len(table.columns) - len(KDD_FEATURES) in (1, 2)
    if not unnamed or not set(label_text(table["column_2"])) <= {"tcp", "udp", "icmp"}:
        return {}
    return dict(zip(table.columns, [*KDD_FEATURES, "label", "difficulty"], strict=False))


def name_of(table: pd.DataFrame) -> str:
    """The name of a set on which one of the papers reports, or else nothing."""
    if _is_wsn_ds(table):
        return "WSN-DS"
    if {*KDD_FEATURES} <= set(table):
        return "NSL-KDD" if _is_graded(table) else "KDD Cup 99"
    return "IoT-RPL 2021" if {"type_cont_messg", "object_cont_pt"} <= set(table) else ""


def usual_label(table: pd.DataFrame) -> str:
    """The label's column, unless the user names another."""
    return "attack_type" if _is_wsn_ds(table) and "attack_type" in table else "label"


def lacks_labels(table: pd.DataFrame) -> bool:
    """Two of Sharjah's published runs have other columns, and no label."""
    return _is_sharjah(table) and "label" not in table


def arranged(table: pd.DataFrame) -> pd.DataFrame:
    """Give a labelled public set its `node` and `step`, and our names for its named classes."""
    columns = set(table.columns)
    if _is_wsn_ds(table):  # a node's rows are not one sequence
        label = label_text(table["label"]).replace("tdma", "scheduling")
        return table.assign(label=label, node=table["id"] % 1000)
    if {*KDD_FEATURES} <= columns:
        return _arranged_kdd(table)
    if _is_sharjah(table):
        return table.assign(node=table["source"].fillna(""), step=table["no"])
    if {"second", "src", "dst", "diocount"} <= columns:  # Kiraz's
        return table.assign(node=table["src"], step=table["second"])
    return table


def _is_wsn_ds(table: pd.DataFrame) -> bool:
    return {"id", "is_ch", "who_ch"} <= set(table) and pd.api.types.is_numeric_dtype(table["id"])


def _is_sharjah(table: pd.DataFrame) -> bool:
    return {"no", "source", "protocol", "info"} <= set(table)


def _is_graded(table: pd.DataFrame) -> bool:
    """A column beside KDD's and the label is NSL-KDD's difficulty, whatever it is called."""
    return len(table.columns) > len(KDD_FEATURES) + 1


def _arranged_kdd(table: pd.DataFrame) -> pd.DataFrame:
    kinds = {a: kind for kind, attacks in _KDD_ATTACKS.items() for a in (kind, *attacks.split())}
    labels, graded = label_text(table["label"]), _is_graded(table)
    grouped = labels.map(kinds) if labels.dropna().isin(kinds).all() else labels
    table = table[KDD_FEATURES].assign(label=grouped)
    # Seven in ten of the Cup's rows are repeats, which would outweigh all the others.
    return table if graded else table.drop_duplicates()
