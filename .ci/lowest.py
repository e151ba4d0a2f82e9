"""Print pip constraints: each dependency at the lowest version that pyproject.toml allows.

Torch keeps the version of constraints.txt, because its older releases need gigabytes of CUDA.
"""

import re
import tomllib
from pathlib import Path

for requirement in tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]:
    name, lowest = re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()
    if name != "torch":
        print(f"{name}=={lowest}")
print(*re.findall(r"(?m)^torch==.*", Path("constraints.txt").read_text()))
