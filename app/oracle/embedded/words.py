"""What a dictionary knows of single English words."""

import lemminflect

ARTICLE = r"an?|the"
AUXILIARY = r"is|are|was|were|does|did|do|has|have|had|can|could|will|would|should|may|might|must"
PREPOSITION = (
    r"in|on|at|of|for|from|to|by|with|as|about|during|into|under|over|before|after|against|within"
    r"|around|near|above|below|inside|outside|through|than"
)


def classes(word: str) -> set[str]:
    """Each of "NOUN", "VERB", "ADJ" and "ADV" that the word can be; none if it is unknown."""
    return set(lemminflect.getAllLemmas(word.rpartition("-")[2].lower())) - {"AUX"}


def is_infinitive(word: str) -> bool:
    stem = word.rpartition("-")[2]
    return word.islower() and stem in lemminflect.getAllLemmas(stem).get("VERB", ())


def conjugate(verb: str, auxiliary: str) -> str:
    """From "fly" and "did" to "flew", and from "fly" and "does" to "flies"."""
    tag = {"did": "VBD", "does": "VBZ"}.get(auxiliary)
    return str(lemminflect.getInflection(verb, tag)[0]) if tag and is_infinitive(verb) else verb
