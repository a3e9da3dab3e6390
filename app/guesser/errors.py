"""Why play stops. Each message is one line that names the cause and, where there is one, the cure.

Stop
    Refused    the referee said no, and would again
"""


class Stop(Exception):
    pass


class Refused(Stop):
    def __init__(self, code: str, detail: str) -> None:
        super().__init__(f"the referee refused ({code}): {detail}")
        self.code = code
