"""For adding a command to `wsn-gym`.

Name a Typer function in the entry-point group `wsn_gym.commands`. `Env`, `Sets`, `Jobs` and
`Scheduler` annotate its parameters as the built-in commands do. This module loads quickly.
"""

from wsn_gym.cli.options import (
    Env,
    Jobs,
    LowerIsBetter,
    RankBy,
    Scheduler,
    Sets,
    late_progress,
    run_jobs,
    with_ranking,
)
from wsn_gym.inputs.errors import unknown, whole_number
from wsn_gym.inputs.files import read_toml
from wsn_gym.inputs.specs import parse_assignments
from wsn_gym.study.workers import one_thread_each

__all__ = [
    "Env",
    "Jobs",
    "LowerIsBetter",
    "RankBy",
    "Scheduler",
    "Sets",
    "late_progress",
    "one_thread_each",
    "parse_assignments",
    "read_toml",
    "run_jobs",
    "unknown",
    "whole_number",
    "with_ranking",
]
