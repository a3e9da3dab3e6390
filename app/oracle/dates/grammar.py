"""Turns a question into a check, only if every word of it is understood."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

from app.oracle.dates import checks
from app.oracle.dates.checks import Check
from app.oracle.dates.dates import ERA
from app.oracle.dates.deeds import read_deed
from app.oracle.dates.facts import VERBS
from app.oracle.dates.periods import Period, read_ages, read_periods

# Longer questions always say more than can be computed; the cap keeps the search for a parse short.
LONGEST_QUESTION = 200
MOST_CLAUSES = 4

_ABOUT_DATES = re.compile(r"\d|centur|alive|living|dead|deceased|\bdied?\b|passed away")

_SUBJECT = (
    r"(?:he or she|he/she|he|she|it|they|you|this \w+|(?:this|the|that|your) "
    r"(?:(?:hidden|secret|mystery|target|historical|fictional|video game) )?"
    r"(?:person|individual|man|woman|figure|character|subject|entity|thing|object|item))"
    r"(?: (?:that )?you(?:'re| are) thinking (?:of|about)| in question)?"
)
_OPENING = re.compile(rf"(is|are|was|were|did|does|has|have) {_SUBJECT} (.+)")
_OTHER_WORDINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (
            rf"was the ([a-z ]+) in which {_SUBJECT} first appeared "
            r"(?:originally |first )?(?:published|released) ",
            r"did it first appear in a \1 ",
        ),
        (
            rf"(?:is|was) {_SUBJECT} from (an? [a-z ]+?) "
            r"(?:originally|first) (?:published|released) ",
            r"did it first appear in \1 ",
        ),
        (rf"was (the [a-z ]+) awarded to {_SUBJECT} ", r"did it win \1 "),
        (rf"(?:was|is) {_SUBJECT}(?:'s)? (?:birth year|year of birth|birth) ", "was it born "),
        (r"(?:was|is) (?:his|her|their) (?:birth year|year of birth|birth) ", "was it born "),
        (rf"(?:was|did) {_SUBJECT}'s death (?:occur |happen )?", "did it die "),
        (
            rf"(?:was|did) (?:{_SUBJECT}'s|his|her|its|their) (?:debut|first appearance) "
            r"(?:occur |happen )?",
            "did it debut ",
        ),
        (rf"has {_SUBJECT} been dead (?:for )?(.+ years)$", r"did it die \1 ago"),
        (r"(?=born |(?:still )?(?:alive|living)$|dead$)", "is it "),
        (r"(?=died )", "has it "),
    )
]

_NOW = r"(?: (?:today|now|right now|currently|at present|at this time|in the present day))?"
_ALIVE = re.compile(
    rf"(?:(?:still|currently|presently) )*(?:alive|living)(?: and well)?{_NOW}"
    rf"|(?:currently )?a (?:currently )?living (?:person|individual){_NOW}"
)
_DEAD = re.compile(rf"(?:(?:already|currently|now) )?(?:dead|deceased|died|passed away){_NOW}")
_AT_DEATH = re.compile(
    r"die (?:at an age |aged )?(.+)"
    r"|(.+) (?:when (?:he|she|they) died|at (?:the time of )?(?:his |her |their )?death)"
)
_REACHED = re.compile(
    r"(?:lived? (?:to be|to|until)|reach(?:ed)?) (.+)|lived? ((?:past|beyond) .+)"
)

_MAINLY = r"(?:primarily|mainly|mostly|predominantly|chiefly)"
_WORK = r"(?:work|achievements|contributions|accomplishments|activities)"
_OFFICE = (
    r"(?:monarch|ruler|king|queen|emperor|empress|president|prime minister|head of state|leader"
    r"|politician|soldier|general|commander)"
)
_PLACE = r"(?:in|at|on|near) [a-z' .-]+"
_DEED = r"(?:reign|rule|govern|serve|lead|fight|work|compete|perform|hold office|live)"
# After these words a date may belong to something other than the deed.
_ANOTHER_MATTER = re.compile(r"\b(?:or|that|which|who\w*|about|on|set|from|like|\w+(?:ed|ing))\b")
# "Was he defeated" is no deed of his.
_ACTIVE_DEED = re.compile(r"(?:awarded |(?!\w+ed\b|built|made|left))[a-z][a-z' -]+")
_ERA = r"(?:in|during|from) (?:the )?[a-z -]*(?:times|era|period|ages?|antiquity|renaissance)"
_GLOSS = re.compile(r"(.+?) \((?:i\.e\.,? |that is,? |meaning |roughly |approximately )?(.+)\)")
_MERE_ERA = re.compile(rf"(?:in )?(?:antiquity |ancient times |the years )?{ERA}")

Shape = Callable[[Period], Check]
_SHAPES: list[tuple[re.Pattern[str], Shape]] = [
    *((re.compile(verb), partial(checks.happened, event)) for event, verb in VERBS.items()),
    (re.compile(r"(?:still |ever )?(?:lived?|alive|living)"), checks.lived),
    (
        re.compile(rf"lived? {_MAINLY}|{_MAINLY} lived?|live most of (?:his|her|their) life"),
        partial(checks.mainly, working=False),
    ),
    (
        re.compile(
            rf"(?:{_MAINLY}|most) active|(?:active|(?:live and )?work) {_MAINLY}|{_MAINLY} work"
            rf"|(?:{_MAINLY}|best) known for (?:(?:his|her|their) )?{_WORK}"
            rf"|(?:make|do) (?:his|her|their) (?:primary|main|major|most important) {_WORK}"
        ),
        partial(checks.mainly, working=True),
    ),
    (re.compile(r"(?:already )?(?:exist(?:ed)?|around|in existence)"), checks.existed),
]


def read_question(question: str, today: int) -> Check | None:
    if len(question) > LONGEST_QUESTION or not _ABOUT_DATES.search(question.lower()):
        return None
    text = " ".join(unicodedata.normalize("NFKC", question).lower().split())
    text = re.sub("[‐-―]", "-", text).replace("’", "'").rstrip("?!. ")
    for pattern, plain in _OTHER_WORDINGS:
        if found := pattern.match(text):
            text = found.expand(plain) + text[found.end() :]
    if len(re.findall(r" (?:or|and) ", text)) > MOST_CLAUSES or not _OPENING.match(text):
        return None
    return _clauses("", text, today)


def _clauses(auxiliary: str, text: str, today: int, joined_by: str = "or|and") -> Check | None:
    if opening := _OPENING.fullmatch(text):
        auxiliary, text = opening[1], opening[2]
    if negation := re.match(r"(?:not|no longer) ", text):
        # How far "not" reaches over an "or" of clauses is anyone's guess, so there must be none.
        check = _glossed(auxiliary, re.sub(r" any ?more$", "", text[negation.end() :]), today)
        return check and checks.negated(check)
    if check := _glossed(auxiliary, text, today):
        return check
    for joint in re.finditer(rf",? ({joined_by}) ", text):
        first = _glossed(auxiliary, text[: joint.start()], today)
        if first and (rest := _clauses(auxiliary, text[joint.end() :], today, joint[1])):
            return (checks.either if joint[1] == "or" else checks.both)([first, rest])
    return None


def _glossed(auxiliary: str, text: str, today: int) -> Check | None:
    """A bracket may define a vague term, or restate a date; then both readings must agree."""
    if not (found := _GLOSS.fullmatch(text)):
        return _clause(auxiliary, text, today)
    head, gloss = found.groups()
    if _MERE_ERA.fullmatch(gloss) and re.search(rf"\b{ERA}", head):
        return _clause(auxiliary, head, today)
    periods = read_periods(gloss, today) or read_periods(f"in {gloss}", today)
    if periods and (era := re.search(rf"(?:^| ){_ERA}$", head)):
        return _timed(head[: era.start()] or "from", periods)
    if periods and (parts := _split(head, today)):
        readings = [_timed(*parts), _timed(parts[0], periods)]
    elif head == "a historical figure":
        return _clause("was", gloss, today)
    else:
        readings = [_clause(auxiliary, head, today), _clauses("was", gloss, today)]
    understood = [reading for reading in readings if reading]
    return checks.agreeing(understood) if len(understood) == len(readings) else None


def _clause(auxiliary: str, text: str, today: int) -> Check | None:
    present = auxiliary in ("is", "are")
    if present and _ALIVE.fullmatch(text):
        return checks.alive
    if auxiliary not in ("was", "were") and _DEAD.fullmatch(text):
        return checks.negated(checks.alive)
    if present and (ages := read_ages(text.removeprefix("currently "))):
        return checks.aged(ages, at_death=False)
    if (found := _AT_DEATH.fullmatch(text)) and (ages := read_ages(found[1] or found[2])):
        return checks.aged(ages, at_death=True)
    if found := _REACHED.fullmatch(text):
        reached = found[1] or found[2]
        if ages := read_ages(f"at least {reached}") or read_ages(reached):
            return checks.aged(ages, at_death=None)
    parts = _split(text, today)
    return parts and _timed(*parts)


def _split(text: str, today: int) -> tuple[str, list[Period]] | None:
    """What is asked, and the periods with which the clause ends."""
    for start in (0, *(space.end() for space in re.finditer(" ", text))):
        if periods := read_periods(text[start:], today):
            return text[:start].strip(), periods
    return None


def _timed(asked: str, periods: list[Period]) -> Check | None:
    shape = _shape(asked, periods)
    return shape and checks.either([shape(period) for period in periods])


def _shape(asked: str, periods: list[Period]) -> Shape | None:
    for pattern, shape in _SHAPES:
        if pattern.fullmatch(asked):
            return shape
    if asked == "from" or (not asked and periods[0].text.startswith("from")):
        return partial(checks.mainly, working=False)
    work = rf"(?:{VERBS['debut']}) in an? ([a-z -]+?)(?: (?:first )?(?:published|released))?"
    if (found := re.fullmatch(work, asked)) and " or " not in asked:
        return partial(checks.debuted_in, found[1])
    for event in ("born", "died"):
        if (found := re.fullmatch(rf"(?:{VERBS[event]}) ({_PLACE})", asked)) and _simple(found[1]):
            return _necessary(partial(checks.happened, event))
    if re.fullmatch(r"an? (?:[a-z-]+ ){1,3}(?:who was )?born", asked) and " or " not in asked:
        return _necessary(partial(checks.happened, "born"))
    did = partial(checks.did, read_deed(asked))
    in_life = re.fullmatch(rf"(?:{_DEED}|active|an? {_OFFICE})((?: [a-z-]+)*)", asked)
    if in_life and _simple(in_life[1]):
        return lambda period: checks.first_of([_necessary(checks.lived)(period), did(period)])
    return did if _ACTIVE_DEED.fullmatch(asked) and not re.search(" (?:or|and) ", asked) else None


def _simple(words: str) -> bool:
    return not _ANOTHER_MATTER.search(words)


def _necessary(shape: Shape) -> Shape:
    return lambda period: checks.only_if_false(shape(period))
