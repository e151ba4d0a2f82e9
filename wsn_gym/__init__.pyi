from .attacks.levers import Attack as Attack
from .detectors.labels import attack_outputs as attack_outputs
from .detectors.loading import load_detector as load_detector
from .envs.parallel import parallel_env as parallel_env
from .envs.registry import register as register
from .envs.sb3 import make_sb3_vec_env as make_sb3_vec_env
from .episodes.bound import lifetime_bound as lifetime_bound
from .inputs.errors import InputError as InputError
from .policies.columns import columns as columns
from .policies.policy import Policy as Policy
from .policies.registry import make_policy as make_policy
from .policies.registry import policy_needs as policy_needs
from .policies.registry import policy_timers as policy_timers
from .policies.tuning import TUNED as TUNED
from .policies.tuning import Search as Search
from .reports.curve import write_curve as write_curve
from .study.evaluation import evaluate as evaluate

__version__: str
