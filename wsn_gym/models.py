"""For code that trains models on these environments, or plays them as policies."""

from wsn_gym.envs.spaces import NodeBox
from wsn_gym.policies.models import ModelPolicy, refuse_wrapped, takes_masks

__all__ = ["ModelPolicy", "NodeBox", "refuse_wrapped", "takes_masks"]
