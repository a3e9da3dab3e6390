from tests.relay import relay  # noqa: F401
