"""The client of the q20 referee. These names, and `q20_client.views`, are public and will stay."""

from q20_client.client import AsyncClient, Client
from q20_client.conversation import alternating
from q20_client.env import AsyncEnv, Env
from q20_client.errors import Misconfigured, Q20Error, Refused, Unavailable
from q20_client.retries import RetryPolicy
from q20_common import VERSION
from q20_common.rewards import default_reward, strict_reward

__version__ = VERSION

__all__ = [
    "AsyncClient",
    "AsyncEnv",
    "Client",
    "Env",
    "Misconfigured",
    "Q20Error",
    "Refused",
    "RetryPolicy",
    "Unavailable",
    "alternating",
    "default_reward",
    "strict_reward",
]
