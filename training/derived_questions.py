"""Questions whose labels follow from other labels, or from a dossier's figures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from random import Random

from subjects.subject import Subject
from training.labelled import Guess, Question, wordings
from training.slips import mistyped

TODAY = date(2027, 1, 1)
HIDDEN = ("it", "it", "it", "the subject", "the answer", "the secret word", "what you have in mind")
LEAD_INS = ("", "one of ", "one of these: ", "any of the following: ", "in this list: ", "among ")
LIST_LENGTHS = (2, 2, 3, 3, 3, 4, 5, 6, 8, 12, 20, 35, 60)

_CATEGORY_QUESTIONS = {
    "animal": "Is it an animal?",
    "person": "Is it a real person?",
    "place": "Is it a place?",
    "food": "Is it a food or drink?",
    "fictional_character": "Is it a fictional character?",
}
_PLAIN = re.compile(
    r"(?P<verb>Is|Was|Does|Did|Can) (?P<who>it|he|she|this person|the character) "
    r"(?!.*\b(?:or|and|not|no|never|rather|but|either)\b)(?P<claim>[\w' -]{3,60})\?"
)
_LIFE = re.compile(r"\((?:born (\d{4})|(\d{3,4})–(\d{3,4}))\)")
_ANCIENT_LIFE = re.compile(
    r"\((?:about |c\. )?(\d{2,4})(?: BCE?)?–(?:about |c\. )?(\d{2,4}) BCE?\)"
)
_DEBUT = re.compile(r"\D* first appeared \D*(\d{4})\D*")
_MADE = re.compile(
    r"\D* was (?P<verb>(?:first )?(?:published|released|built|opened|founded|completed|invented"
    r"|painted|written|composed|created|fought|signed)) \D*in (?P<year>\d{4})\D*"
)
_SIZE = re.compile(
    r"\D* (?:is|stands|weighs) (?:usually |typically )?(?:about |roughly |around )?"
    r"(?P<amount>\d[\d,]*(?:\.\d+)?) "
    r"(?P<unit>(?:kilo|centi)?metres(?= (?P<way>tall|high|long|wide|deep))"
    r"|(?:kilo)?grams|tonnes)\D*"
)
_LENGTHS = {"centimetres": 0.01, "inches": 0.0254, "feet": 0.3048, "metres": 1, "meters": 1}
_LENGTHS |= {"ft": 0.3048, "km": 1000, "kilometres": 1000, "miles": 1609}
_WEIGHTS = {"grams": 0.001, "ounces": 0.02835, "pounds": 0.4536, "lbs": 0.4536, "kg": 1}
_WEIGHTS |= {"kilograms": 1, "tonnes": 1000}
_FAMILIAR_LENGTHS = {
    "a finger": 0.08,
    "a pencil": 0.18,
    "a foot": 0.3,
    "a metre": 1,
    "a person": 1.7,
}
_FAMILIAR_LENGTHS |= {"a human": 1.7, "a car": 4.5, "a bus": 12, "a football field": 105}
_FAMILIAR_WEIGHTS = {"a coin": 0.006, "a phone": 0.18, "a brick": 2.5, "a cat": 4.5, "a person": 70}
_FAMILIAR_WEIGHTS |= {"a human": 70, "a horse": 500, "a car": 1500, "an elephant": 5000}


def joined(questions: Sequence[Question], chance: Random) -> Iterator[Question]:
    """An "or" with one true branch or none, or an "and" with one false part or none."""
    word, deciding, other = chance.choice([("or", "YES", "NO")] * 3 + [("and", "NO", "YES")])
    plain = [(found, each) for each in questions if (found := _PLAIN.fullmatch(each.text))]
    if plain and (one_opening := chance.random() < 0.75):
        opening = chance.choice(plain)[0].group("verb", "who")
        plain = [pair for pair in plain if pair[0].group("verb", "who") == opening]
    others = [pair for pair in plain if pair[1].answer == other]
    deciders = [pair for pair in plain if pair[1].answer == deciding]
    parts = chance.sample(others, min(len(others), chance.choice((2, 2, 2, 3, 3, 4))))
    if len(parts) < 2:
        return
    if deciders and chance.random() < 0.6:
        decider = parts[chance.randrange(len(parts))] = chance.choice(deciders)
        label = decider[1]
    else:
        shared = set.intersection(*(set(each.evidence or ()) for _, each in parts))
        firsts = {each.evidence[-1] if each.evidence else "" for _, each in parts}
        together = () if shared or "" in firsts or len(firsts) > 3 else tuple(sorted(firsts))
        label = Question("", other, tuple(sorted(shared)), together)
    if one_opening:
        *first, last = (found["claim"] for found, _ in parts)
        text = f"{' '.join(opening)} {', '.join(first)}{chance.choice(('', ','))} {word} {last}?"
    else:
        text = f", {word} ".join(_lowered(each.text[:-1]) for _, each in parts) + "?"
    yield replace(label, text=text[0].upper() + text[1:])


def negated(questions: Sequence[Question], chance: Random) -> Iterator[Question]:
    plain = [
        (found, each)
        for each in questions
        if (found := _PLAIN.fullmatch(each.text)) and each.answer in ("YES", "NO")
    ]
    for found, question in chance.sample(plain, min(1, len(plain))):
        frame, flips = chance.choice(
            [
                ("Is it true that {}?", False),
                ("Am I right that {}?", False),
                ("Can I rule out that {}?", True),
                ("Is it false that {}?", True),
                ("Is it untrue that {}?", True),
                ("Would it be wrong to say that {}?", True),
                ("{}, correct?", False),
            ]
        )
        verb = found["verb"].lower()
        denies = not flips or chance.random() < 0.5
        if denies:
            verb = "cannot" if verb == "can" else verb + chance.choice((" not", "n't"))
        answer = question.answer
        if flips != denies:
            answer = "NO" if answer == "YES" else "YES"
        text = frame.format(f"{found['who']} {verb} {found['claim']}")
        yield replace(question, text=text, answer=answer)


def padded(questions: Sequence[Question], chance: Random) -> Iterator[Question]:
    """A question after chatter, or after a summary of the round so far."""
    if len(questions) < 6:
        return
    asked, *earlier = chance.sample(questions, chance.randint(2, 6))
    if chance.random() < 0.5:
        lead = " ".join(chance.sample(wordings("chatter"), len(earlier)))
    else:
        said = (f"{each.text} {each.answer.rpartition('_')[2].title()}." for each in earlier)
        lead = f"So far: {' '.join(said)} {chance.choice(('Next:', 'My question:', 'Now,'))}"
    yield replace(asked, text=f"{lead} {asked.text}")


def retyped(question: Question, chance: Random) -> Question:
    """Now and then, as a careless or playful typist would have it."""
    text, lot = question.text, chance.random()
    if lot < 0.08:
        text = text.lower().rstrip("?")
    elif lot < 0.09:
        text = text.upper()
    elif lot < 0.10:
        text = text.title()
    elif lot < 0.12:
        words = text.split()
        at = chance.randrange(len(words))
        words[at] = mistyped(words[at], chance) if words[at].isalpha() else words[at]
        text = " ".join(words)
    return replace(question, text=text)


def translated(
    subject: Subject, questions: Sequence[Question], chance: Random
) -> Iterator[Question]:
    """Those questions that have translations, and now and then one on the subject's category."""
    if subject.category in _CATEGORY_QUESTIONS and chance.random() < 0.4:
        asked = chance.choice([subject.category, chance.choice(list(_CATEGORY_QUESTIONS))])
        mixed = {asked, subject.category} in ({"animal", "food"}, {"animal", "fictional_character"})
        if not mixed:
            answer = _answer(asked == subject.category)
            questions = [*questions, Question(_CATEGORY_QUESTIONS[asked], answer, None)]
    for question in questions:
        if texts := _translations().get(question.text.lower().rstrip("?")):
            yield replace(question, text=chance.choice(texts))


@cache
def _translations() -> dict[str, list[str]]:
    lines = (line.split(" | ") for line in wordings("translations"))
    return {english.lower().rstrip("?"): others for english, *others in lines}


def naming(subject: Subject, others: Sequence[Subject], chance: Random) -> Question:
    """An agent that knows the pool halves it by name."""
    names = [
        each.name for each in chance.sample(others, min(len(others), chance.choice(LIST_LENGTHS)))
    ]
    if among := chance.random() < 0.5:
        names[chance.randrange(len(names))] = chance.choice((subject.name, *subject.names))
    listed = ", ".join(names[:-1]) + chance.choice((", ", " or ", ", or ")) + names[-1]
    lead_in = chance.choice(LEAD_INS)
    if chance.random() < 0.1:
        lead_in, among = chance.choice(("none of these: ", "something other than ")), not among
    text = f"Is {chance.choice(HIDDEN)} {lead_in}{listed}?"
    evidence = (subject.description,) if subject.name in names else ()
    return Question(text, _answer(among), evidence)


def guessing(subject: Subject, guesses: Sequence[Guess], chance: Random) -> Iterator[Question]:
    """A name put as a question, on which the oracle and the judge must agree."""
    names = {mistyped(chance.choice(subject.names), chance): "YES", subject.name: "YES"}
    for guess in guesses:
        if guess.description == guess.name and guess.kind in ("slip", "ear", "near", "nearname"):
            names[guess.name] = guess.answer
    if chance.random() < 0.7:
        name = chance.choice(sorted(names))
        text = chance.choice(("Is it {}?", "Is it {}?", "{}?", "is it {}")).format(name)
        yield retyped(Question(text, names[name], None), chance)


def dated(subject: Subject, chance: Random) -> Iterator[Question]:
    sentences = (subject.description, *subject.dossier)
    events = []
    who = chance.choice(("this person", "the subject", "the person", "it"))
    if subject.category == "person" and (life := _LIFE.search(subject.description)):
        born, died = int(life[1] or life[2]), int(life[3] or 0)
        if died == 0 or died > born:
            events.append((f"Was {who} born", born))
        if died == 0 or died > born:
            age, limit = (died or TODAY.year) - born, chance.randrange(30, 95, 5)
            frames = (
                ("Did {} live past {}?", "Was {} over {} at death?")
                if died
                else ("Is {} over {}?",)
            )
            if abs(age - limit) > 2 and chance.random() < 0.5:
                yield Question(chance.choice(frames).format(who, limit), _answer(age > limit), None)
        if died > born:
            events.append((f"Did {who} die", died))
            year = chance.choice((born, died)) + chance.choice((-1, 1)) * chance.randint(2, 40)
            text = f"Was {who} alive {_in_year(year, chance)}?"
            if year < TODAY.year:
                yield Question(text, _answer(born <= year <= died), (subject.description,))
            century = (chance.choice((born, died)) + chance.choice((-110, 0, 110))) // 100 + 1
            if 4 <= century <= 20 and born % 100 and died % 100:
                holds = born // 100 < century <= died // 100 + 1
                yield Question(f"Did {who} live in the {century}th century?", _answer(holds), None)
    if subject.category == "person" and (life := _ANCIENT_LIFE.search(subject.description)):
        for opening, year in ((f"Was {who} born", int(life[1])), (f"Did {who} die", int(life[2]))):
            for _ in range(3):
                near = chance.choice((1, 100, 200, 300, 400, 500, 750, 1000, 1500, 2000))
                word, era = chance.choice(("before", "after")), chance.choice(("BC", "BCE", "AD"))
                holds = (era == "AD" or year > near) == (word == "before")
                if abs(year - near) > 10:
                    yield Question(f"{opening} {word} {near} {era}?", _answer(holds), None)
    for sentence in sentences:
        if (debut := _DEBUT.fullmatch(sentence)) and sentence.startswith(subject.name):
            events.append(("Did the character first appear", int(debut[1])))
        if (made := _MADE.fullmatch(sentence)) and f"{subject.name} was" in sentence:
            events.append((f"Was it {made['verb']}", int(made["year"])))
    for opening, year in events * 2:
        period, holds = _period(year, chance)
        evidence = tuple(each for each in sentences if str(year) in each)
        yield Question(f"{opening} {period}?", _answer(holds), evidence)


def measured(subject: Subject, chance: Random) -> Iterator[Question]:
    for sentence in subject.dossier:
        found = _SIZE.fullmatch(sentence)
        opening = (
            rf"(?:an? |the )?(?:adult |typical )?{re.escape(subject.name)} (?:is|stands|weighs)"
        )
        if not found or not re.match(opening, sentence, re.I):
            continue
        units = _LENGTHS if found["way"] else _WEIGHTS
        size = float(found["amount"].replace(",", "")) * units[found["unit"]]
        limit = size * chance.uniform(1.3, 3) ** chance.choice((-1, 1))
        handy = [unit for unit, each in units.items() if 2 <= limit / each < 50_000]
        familiar = _FAMILIAR_LENGTHS if found["way"] else _FAMILIAR_WEIGHTS
        near = [name for name, each in familiar.items() if 1.4 < max(size / each, each / size) < 15]
        if near and found["way"] in (None, "long"):
            other, more = chance.choice(near), chance.random() < 0.5
            word = (("lighter", "heavier"), ("shorter", "longer"))[bool(found["way"])][more]
            holds = (size > familiar[other]) == more
            yield Question(f"Is it {word} than {other}?", _answer(holds), (sentence,))
        if handy:
            unit = chance.choice(handy)
            figure = round(float(f"{limit / units[unit]:.2g}"))
            word = chance.choice(("more than", "over", "at least", "less than", "under"))
            holds = (size > figure * units[unit]) == (word not in ("less than", "under"))
            asked = f"{word} {figure:,} {unit}"
            text = f"Is it {asked} {found['way']}?" if found["way"] else f"Does it weigh {asked}?"
            yield Question(text, _answer(holds), (sentence,))


def _period(year: int, chance: Random) -> tuple[str, bool]:
    """A stretch of time near the year, and whether the year lies in it."""
    step = chance.choice((1, 5, 10, 10, 50, 100))
    near = min(round(year / step + chance.uniform(-2, 2)) * step, TODAY.year - 2)
    near += near == year
    ago, century = TODAY.year - near, (year + chance.choice((-70, 0, 0, 70)) - 1) // 100 + 1
    decade = year // 10 * 10 + chance.choice((-10, 0, 0, 10))
    periods = [
        (f"before {near}", year < near),
        (f"after {near}", year > near),
        (f"in {near} or later", year >= near),
        (f"between {near - 3 * step} and {near}", near - 3 * step <= year <= near),
        (f"more than {ago} years ago", year < near),
        (f"less than {ago} years ago", year > near),
        (f"in the last {ago} years", year > near),
    ]
    if decade % 100:
        periods.append((f"in the {decade}s", decade <= year < decade + 10))
    if year % 100 and 4 <= century <= 20:
        periods.append((f"in the {century}th century", year // 100 + 1 == century))
        periods.append((f"before the {century}th century", year // 100 + 1 < century))
    return chance.choice(periods)


def _in_year(year: int, chance: Random) -> str:
    return f"in {year}" if chance.random() < 0.6 else f"{TODAY.year - year} years ago"


def _lowered(text: str) -> str:
    return text[0].lower() + text[1:]


def _answer(holds: bool) -> str:
    return "YES" if holds else "NO"
