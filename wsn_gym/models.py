"""For code that trains models on these environments, or plays them as policies."""

from wsn_gym.detectors.learners.threads import inference, one_thread
from wsn_gym.envs.spaces import NodeBox
from wsn_gym.policies.models import ModelPolicy, refuse_wrapped, takes_masks

__all__ = ["ModelPolicy", "NodeBox", "inference", "one_thread", "refuse_wrapped", "takes_masks"]
