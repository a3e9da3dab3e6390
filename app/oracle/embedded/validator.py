"""Judges a guess by its name, and asks the model only what the names leave open."""

from app.oracle.embedded.models import Models
from app.oracle.names import Likeness, likeness, names_of
from app.oracle.rulings import Opinion, Ruling
from subjects.subject import Subject


def judge_guess(models: Models, subject: Subject, name: str, description: str) -> Ruling:
    answer, rationale = "NO", "The name is not one of the subject's."
    if any(likeness(name, known) is Likeness.SAME for known in names_of(subject)):
        [fit] = models.infer([(subject.description, description)])
        if fit.contradiction < 0.95:
            answer, rationale = "YES", "The name is the subject's."
        else:
            rationale = "The description is of a namesake."
    return Ruling(
        answer, rationale, opinions=(Opinion("validator", "embedded", answer, rationale),)
    )
