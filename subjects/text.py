"""The one way in which text is folded for comparison, and cut into words."""

import re
import unicodedata

import Stemmer

# Accents, and the invisible characters that come along when text is pasted from web pages.
_DROPPED = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufe0f\ufeff™®]")
# Letters that Unicode doesn't take apart, though people type them plain.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
# What is meaningless in a name. Names' keys are stored, so this list can't change.
INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")

# What says nothing of a question's topic: English grammar, and the ways to say "it" in this game.
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the and or but not no nor if of to in into on at by for from with as than about
        is are was were am be been being do does did has have had can could will would should may
        might it its he his him she her they them their you your i we this that these those there
        who whom whose which what when where any some such ever also more most s t isn doesn didn
        wasn subject person character thing entity hidden figure known primarily mainly typically
        usually commonly generally often considered""",
    )
)


def caseless(text: str) -> str:
    """In lower case, with accents apart from their letters. Stored keys depend on this form."""
    return unicodedata.normalize("NFKD", text).casefold()


def fold(text: str) -> str:
    """Without letter case, accents or invisible characters."""
    taken_apart = caseless(_DROPPED.sub("", text))
    return _DROPPED.sub("", taken_apart).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    """Folded, and without punctuation. Marks stay, since they are letters in many scripts."""
    kept = (c if unicodedata.category(c)[0] in "LNM" else " " for c in fold(text))
    return "".join(kept).split()


def stems(text: str) -> list[str]:
    """The stems of the words that are not stop words."""
    # A stemmer must not be shared between threads, and is cheap to make.
    stemmer = Stemmer.Stemmer("english", 0)
    return list(stemmer.stemWords([word for word in words(text) if word not in STOP_WORDS]))


def name_key(name: str) -> str:
    """Equal for two names that differ only in letter case, spacing or Unicode form.

    It keeps accents and punctuation, since "Pelé" and "Pele" are two subjects.
    """
    plain = caseless(INVISIBLE.sub("", name))
    return " ".join(unicodedata.normalize("NFKC", plain).casefold().split())
