"""A referee's address."""

from q20_client.errors import Misconfigured
from q20_common.urls import web_url

LOCAL_REFEREE = "http://127.0.0.1:8000"


def referee_url(typed: str) -> str:
    """In one spelling, since keys are filed under it."""
    if (url := web_url(typed)) is None:
        raise Misconfigured(f"the referee's URL is not usable: give one like {LOCAL_REFEREE}")
    if url.userinfo or url.query or url.fragment:
        raise Misconfigured("the referee's URL can't hold a password, a ? or a #")
    return str(url).rstrip("/").removesuffix("/v1")
