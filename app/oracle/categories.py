"""What a subject's category tells of its nature. A category is any label, so these may miss."""

import re

from subjects.subject import Subject

_UNREAL = re.compile(r"fiction|character|myth|legend(?:ary)? figure|deity|\bgod|folklore|hero")
_PERSON = re.compile(
    r"\b(?:person(?:ality)?|people|human|celebrit(?:y|ie)|figure|\w+ist|\w+[ic]ian|actor|actress"
    r"|athlete|author|writer|poet|singer|composer|painter|leader|ruler|monarch|president|player"
    r"|philosopher|inventor|explorer|director)s?$"
)


def is_unreal(subject: Subject) -> bool:
    return bool(
        _UNREAL.search(_label(subject))
        or re.match(
            r"(?:.{0,80} is )?(?:an?|the) (?:fictional|mythical)", subject.description, re.I
        )
    )


def is_real_person(subject: Subject) -> bool:
    return bool(_PERSON.search(_label(subject))) and not is_unreal(subject)


def is_someone(subject: Subject) -> bool:
    """A person or a character, who has no synonyms or subtypes."""
    return is_unreal(subject) or is_real_person(subject)


def _label(subject: Subject) -> str:
    return subject.category.casefold().replace("_", " ").strip()
