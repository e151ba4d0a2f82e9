from .benchmark.bound import lifetime_bound as lifetime_bound
from .benchmark.evaluation import evaluate as evaluate
from .benchmark.policy import Policy as Policy
from .benchmark.registry import make_policy as make_policy
from .benchmark.registry import policy_needs as policy_needs
from .benchmark.tuning import TUNED as TUNED
from .benchmark.tuning import Search as Search
from .core.errors import InputError as InputError
from .detectors.loading import load_detector as load_detector
from .envs.parallel import parallel_env as parallel_env
from .envs.sb3 import make_sb3_vec_env as make_sb3_vec_env

__version__: str
