"""For writing files that users keep, so that none is lost, half written or misread.

`MARK` is the text by which a picture or a weights file is known to be ours.
"""

from wsn_gym.inputs.storage import (
    MARK,
    check_version,
    is_ours,
    locked,
    reading,
    refuse_to_replace,
    replacing,
    staged,
)
from wsn_gym.policies.identity import contents_digest

__all__ = [
    "MARK",
    "check_version",
    "contents_digest",
    "is_ours",
    "locked",
    "reading",
    "refuse_to_replace",
    "replacing",
    "staged",
]
