"""Games as Gymnasium and PettingZoo environments. Importing this package registers `ludolab/VGDL-v0`."""

try:
    import gymnasium
    import pettingzoo  # type: ignore[import-untyped]  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}. Environments need: pip install 'ludolab[rl]'") from None

from ludolab.envs.batch import Snapshot
from ludolab.envs.sgdl_env import SgdlEnv
from ludolab.envs.sgdl_parallel_env import SgdlParallelEnv
from ludolab.envs.vgdl_env import VgdlEnv
from ludolab.envs.vgdl_parallel_env import VgdlParallelEnv
from ludolab.envs.vgdl_vector_env import VgdlVectorEnv

__all__ = ["SgdlEnv", "SgdlParallelEnv", "Snapshot", "VgdlEnv", "VgdlParallelEnv", "VgdlVectorEnv"]

gymnasium.register(
    "ludolab/VGDL-v0", entry_point="ludolab.envs:VgdlEnv", vector_entry_point="ludolab.envs:VgdlVectorEnv"
)
