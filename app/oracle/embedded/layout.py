"""What the model is shown, as tokens. Training lays its examples out by the same code.

A context is a subject's names and some sentences. A question or a guess follows it and sees it,
but the context sees only itself, so it can be read once for any number of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from app.oracle.embedded.quantities import with_conversions
from app.oracle.names import is_listed, nearest_spelling
from retrieval.encoder import Vocabulary
from subjects.subject import Subject

MAX_CONTEXT_TOKENS = 512
MAX_SENTENCE_TOKENS = 256
MAX_NAME_TOKENS = 32
MAX_ALIAS_TOKENS = 48


@dataclass(frozen=True)
class Context:
    tokens: tuple[int, ...]
    spans: tuple[tuple[int, int], ...]  # of each sentence; those that don't fit are left out


def context(vocabulary: Vocabulary, subject: Subject, sentences: Sequence[str]) -> Context:
    tokens = [vocabulary.mark("[CLS]"), *vocabulary.words(subject.name, MAX_NAME_TOKENS)]
    if subject.aliases:
        tokens += vocabulary.words(f"(also {', '.join(subject.aliases)})", MAX_ALIAS_TOKENS)
    tokens += vocabulary.words(":")
    spans = []
    for sentence in sentences:
        said = vocabulary.words(sentence, MAX_SENTENCE_TOKENS) or vocabulary.words(".")
        if len(tokens) + len(said) >= MAX_CONTEXT_TOKENS:
            break
        spans.append((len(tokens), len(tokens) + len(said)))
        tokens += said
    return Context((*tokens, vocabulary.mark("[SEP]")), tuple(spans))


def question(vocabulary: Vocabulary, subject: Subject, text: str, today: date) -> list[int]:
    name = vocabulary.words(f"{subject.name}:", MAX_NAME_TOKENS)
    return _marked(vocabulary, name + vocabulary.words(with_conversions(text, today)))


def guess(vocabulary: Vocabulary, subject: Subject, name: str, description: str) -> list[int]:
    """The model can't see letters, so it is first told how near the name's spelling comes."""
    if is_listed(subject, name):
        spelling = "listed"
    elif nearest := nearest_spelling(subject, name):
        spelling = f"{nearest.slips} off {nearest.name}"
    else:
        spelling = "unlike"
    text = f"Guess, {spelling}: {name}"
    if description.strip() not in ("", name.strip()):
        text += f" | {description}"
    return _marked(vocabulary, vocabulary.words(text))


def _marked(vocabulary: Vocabulary, tokens: list[int]) -> list[int]:
    return [vocabulary.mark("[CLS]"), *tokens, vocabulary.mark("[SEP]")]
