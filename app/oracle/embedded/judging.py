"""From a guess to a verdict. The model weighs the words; what must always hold is ensured here."""

from collections.abc import Iterator

from app.oracle.embedded.models import Models
from app.oracle.embedded.reader import TooLong
from app.oracle.embedded.rivals import Field, fields_of, identity, is_shipped_name
from app.oracle.names import is_listed, is_plural_of_listed
from app.oracle.pipeline import Terms
from app.oracle.rulings import Ruling
from subjects.subject import Subject

# The least chance of being the subject with which a guess wins.
LEAST_IF_LISTED = 0.1  # so a listed name loses only to a description plainly of something else
LEAST_IF_PLURAL = 0.5  # "Aliens" may be the sequel
LEAST_OTHERWISE = 0.7
SURE_OF_NOISE = 0.95
THRESHOLDS = (LEAST_IF_LISTED, LEAST_IF_PLURAL, LEAST_OTHERWISE, SURE_OF_NOISE)
PHRASE_WORDS = 4


def judge_guess(
    models: Models, subject: Subject, name: str, description: str, terms: Terms
) -> Ruling:
    """These calls block."""
    guess = _Guess(models, name, description, terms)
    try:
        if not guess.fits(subject):
            return guess.refusal(subject)
        for field in fields_of(subject, terms.board):
            if reason := guess.why_not_first(subject, field):
                return Ruling("NO", reason)
    except TooLong:
        return Ruling("NO", "The guess is too long to be read, once its characters are spelt out.")
    if is_listed(subject, name):
        return Ruling("YES", f"The name is listed for “{subject.name}”, and nothing rules it out.")
    return Ruling("YES", f"The guess means “{subject.name}”. {guess.estimate(subject)}")


class _Guess:
    def __init__(self, models: Models, name: str, description: str, terms: Terms) -> None:
        self._models, self._memory, self._name = models, terms.memory, name
        # The page for playing sends a name alone as its own description.
        self._description = "" if description.strip() == name.strip() else description.strip()
        self._weighed: dict[Subject, dict[str, float]] = {}

    def fits(self, subject: Subject) -> bool:
        if is_listed(subject, self._name):
            return not self._description or self._chances(subject)["YES"] >= LEAST_IF_LISTED
        least = LEAST_IF_PLURAL if is_plural_of_listed(subject, self._name) else LEAST_OTHERWISE
        return self._chances(subject)["YES"] >= least

    def why_not_first(self, subject: Subject, field: Field) -> str | None:
        """A guess wins only for the first subject on its shortlist that it fits, so for one."""
        seen = []
        for candidate in self._candidates(subject, field):
            if identity(candidate) == identity(subject):
                return None
            if candidate not in seen and self.fits(candidate):
                return f"The guess is nearer to another subject, “{candidate.name}”."
            seen.append(candidate)
        return "The guess is nearer to many other subjects."

    def refusal(self, subject: Subject) -> Ruling:
        if is_listed(subject, self._name):
            return Ruling("NO", "The name is listed, but the description is of something else.")
        if self._is_noise(subject):
            return Ruling("UNKNOWN", "The guess identifies nothing.")
        return Ruling("NO", f"The guess does not mean the subject. {self.estimate(subject)}")

    def estimate(self, subject: Subject) -> str:
        chance = min(max(self._chances(subject)["YES"], 0.01), 0.99)
        return f"Estimated chance that it does: {chance:.0%}."

    def _candidates(self, subject: Subject, field: Field) -> Iterator[Subject]:
        """The shortlist. Most wins are by a listed name, and need only its start."""
        yield from field.listing(self._name)
        if is_listed(subject, self._name):
            yield subject  # this version of it has an alias that the list's lacks
        yield from field.shortlist(self._name, self._description, self._models.encoder)

    def _is_noise(self, subject: Subject) -> bool:
        """UNKNOWN ends the round, so a short name is never noise: "Us" and "It" are films."""
        words = self._name.split()
        has_letters = any(each.isalnum() for each in self._name)
        is_phrase = len(words) >= PHRASE_WORDS and all(
            each.islower() for each in words[1:] if each != "I"
        )
        if (has_letters and not is_phrase) or is_shipped_name(self._name):
            return False
        return self._chances(subject)["UNKNOWN"] >= SURE_OF_NOISE

    def _chances(self, subject: Subject) -> dict[str, float]:
        if subject not in self._weighed:
            said = self._name, self._description
            self._weighed[subject] = self._models.reader.weigh(subject, *said, self._memory)
        return self._weighed[subject]
