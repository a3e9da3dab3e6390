"""Why play stops. Each message is one line that names the cause, and the cure if there is one."""

from q20_client import Q20Error


class Stop(Q20Error):
    """A reason of the command's own, beside those of the client."""
