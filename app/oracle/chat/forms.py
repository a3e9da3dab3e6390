"""What a role is told, and the JSON in which it must reply."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any

from app.llm.completion import parse_json, strip_thinking

PROMPTS = {
    name: (files(__package__) / "prompts" / f"{name}.txt").read_text("utf-8").strip()
    for name in ("question", "doubt", "enough", "guess", "retry")
}
VERDICTS = ("YES", "NO", "UNKNOWN")


@dataclass(frozen=True)
class Reply:
    answer: str
    reason: str
    cite: tuple[int, ...] = ()
    enough: bool = True  # unless the role says that what it cites doesn't give its answer


@dataclass(frozen=True)
class Form:
    prompt: str
    answers: Sequence[str]
    cites: bool
    reviews: bool = False  # it also says whether the excerpts alone are enough

    @property
    def instructions(self) -> str:
        doubts = any(answer.startswith("RATHER_") for answer in self.answers)
        text = Template(self.prompt).substitute(
            answers="|".join(f'"{answer}"' for answer in self.answers),
            doubt=PROMPTS["doubt"] if doubts else "",
            enough=f", {PROMPTS['enough']}" if self.reviews else "",
        )
        return text.replace("\n\n", "\n")

    @property
    def schema(self) -> dict[str, Any]:
        """It has no bounds, since some providers reject them.

        The reason comes before the answer, and is called "fact": asked for a "reason", a small
        model just writes its answer twice.
        """
        properties: dict[str, Any] = {"fact": {"type": "string"}}
        if self.cites:
            properties["cite"] = {"type": "array", "items": {"type": "integer"}}
        properties["answer"] = {"type": "string", "enum": list(self.answers)}
        if self.reviews:
            properties["enough"] = {"type": "boolean"}
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }

    def read(self, text: str) -> Reply | None:
        """None if the reply is unusable.

        Thinking, a code fence and remarks after the fence are forgiven. JSON amid prose is not:
        it may be a quotation of the player.
        """
        match _unwrap(text) or _unwrap(strip_thinking(text)):
            case {"answer": str(answer), **rest} if answer.strip().upper() in self.answers:
                reason, cite = rest.get("fact"), rest.get("cite")
                numbers = cite if isinstance(cite, list) else []
                return Reply(
                    answer.strip().upper(),
                    reason if isinstance(reason, str) else "",
                    tuple(number for number in numbers if type(number) is int),
                    enough=not self.reviews or rest.get("enough", True) in (True, "true"),
                )
        return None


def _unwrap(text: str) -> Any:
    opened = re.sub(r"\A\s*`+ *(json)?", "", text, flags=re.IGNORECASE)
    inside, fence, remarks = opened.rpartition("```")
    meant = inside if fence and '"answer"' not in remarks else opened.rstrip().rstrip("`")
    # Models escape what JSON doesn't, as in \'.
    return parse_json(re.sub(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\', r"\1", meant))


GUESS_FORM = Form(PROMPTS["guess"], VERDICTS, cites=False)


def question_form(answers: Sequence[str], reviews: bool = False) -> Form:
    return Form(PROMPTS["question"], answers, cites=True, reviews=reviews)


def as_data(value: object) -> str:
    """JSON in which no text can pass for a chat template's tags, such as `<|im_start|>`."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", "\\u003c").encode(errors="replace").decode()
