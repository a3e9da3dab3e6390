"""The kinds of text that callers may send."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from q20_common.urls import checked_url


class Request(BaseModel):
    """A misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid")


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("control and invisible characters are not allowed")
    return text


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("NUL is not allowed")
    return text


def _up_to(length: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=length)


Name = Annotated[str, _up_to(100), AfterValidator(_one_line)]
Line = Annotated[str, _up_to(500), AfterValidator(_one_line)]
Url = Annotated[Line, AfterValidator(checked_url)]
Reason = Annotated[str, _up_to(2000), AfterValidator(_no_nul)]
