from .attacker import AttackerEnv as AttackerEnv
from .folder import save as save
from .learned_attack import LearnedAttack as LearnedAttack
from .learned_attack import train_attack as train_attack
from .node_policy import NodePolicy as NodePolicy
from .training import train as train
