from tests.guesser.commands import bench, config, model  # noqa: F401
from tests.relay import relay  # noqa: F401
