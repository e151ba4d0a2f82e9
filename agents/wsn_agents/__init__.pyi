from .attacker import AttackerEnv as AttackerEnv
from .folder import save as save
from .node_policy import NodePolicy as NodePolicy
from .training import train as train
