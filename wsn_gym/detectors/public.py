"""What is particular to the public data sets, each known by its columns."""

import pandas as pd

from wsn_gym.inputs.errors import InputError

_WSN_DS_CLASSES = ("normal", "blackhole", "flooding", "grayhole", "scheduling")
_KDD_FEATURES = """duration protocol_type service flag src_bytes dst_bytes land wrong_fragment
urgent hot num_failed_logins logged_in num_compromised root_shell su_attempted num_root
num_file_creations num_shells num_access_files num_outbound_cmds is_host_login is_guest_login count
srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate same_srv_rate diff_srv_rate
srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate dst_host_diff_srv_rate
dst_host_same_src_port_rate dst_host_srv_diff_host_rate dst_host_serror_rate
dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate"""
_KDD_ATTACKS = {
    "normal": "",
    "dos": "apache2 back land mailbomb neptune pod processtable smurf teardrop udpstorm",
    "probe": "ipsweep mscan nmap portsweep saint satan",
    "u2r": "buffer_overflow loadmodule perl ps rootkit sqlattack xterm",
    "r2l": "ftp_write guess_passwd httptunnel imap multihop named phf sendmail snmpgetattack "
    "snmpguess spy warezclient warezmaster worm xlock xsnoop",
}


def recognise(table: pd.DataFrame) -> pd.DataFrame:
    """Give a public set its `label`, and its `node` and `step` where it has them."""
    columns = set(table.columns)
    if {"id", "is_ch", "attack_type"} <= columns:  # WSN-DS; a node's rows are not one sequence
        names = {str(k): name for k, name in enumerate(_WSN_DS_CLASSES)} | {"tdma": "scheduling"}
        label = _relabel(table.pop("attack_type"), names | {n: n for n in _WSN_DS_CLASSES})
        return table.assign(label=label, node=table["id"] % 1000)
    features = _KDD_FEATURES.split()
    unnamed = "column_1" in columns and len(columns) - len(features) in (1, 2)
    if (unnamed and not pd.api.types.is_numeric_dtype(table["column_2"])) or {
        *features,
        "label",
    } <= columns:
        if unnamed:  # KDD Cup 99, or NSL-KDD with its difficulty
            table.columns = [*features, "label", "difficulty"][: len(columns)]
        names = {
            attack: kind
            for kind, attacks in _KDD_ATTACKS.items()
            for attack in (kind, *attacks.split())
        }
        table = table.assign(label=_relabel(table["label"], names))
        # Seven in ten of the Cup's rows are repeats, which would put test rows in training.
        return table if "difficulty" in table else table.drop_duplicates([*features, "label"])
    if {"no", "source", "protocol", "info"} <= columns:  # Sharjah's captures
        if "label" not in columns:
            return table[:0]  # the two runs without attackers have other columns
        return table.assign(node=table["source"].fillna(""), step=table["no"])
    if {"second", "src", "dst", "diocount", "label"} <= columns:  # Kiraz's
        label = _relabel(table["label"], {"0": "normal", "1": "attack"})
        return table.assign(label=label, node=table["src"], step=table["second"])
    return table


def label_text(labels: pd.Series) -> pd.Series:
    """`Normal`, ` normal.` and `normal` are one class, as are 1 and 1.0."""
    return (
        labels.astype("string")
        .str.strip()
        .str.lower()
        .str.replace(r"(?<=\d)\.0$|\.$", "", regex=True)
    )


def _relabel(labels: pd.Series, names: dict[str, str]) -> pd.Series:
    texts = label_text(labels)
    if (strange := ~texts.isin(names)).any():
        raise InputError(
            f"row {strange.idxmax()} has the unknown label {labels[strange].iloc[0]!r}."
        )
    return texts.map(names)
