"""The comparisons. Each gives a finding, or None where the values do not settle it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from app.oracle.dates.dates import FOREVER, YEAR, Span
from app.oracle.dates.deeds import Deed
from app.oracle.dates.facts import Event, Fact, Facts
from app.oracle.dates.periods import OLDEST_AGE, Period
from app.oracle.names import words

ADULT_AGE = 20
# A period is where someone mainly lived if it holds this share of both the life and its adult part.
MOST_OF_A_LIFE = 0.6
# Work is spread unevenly over a life, so only a far greater share tells when it was done.
MOST_OF_A_CAREER = 0.9
# How long before its debut a character may have been created.
YEARS_IN_THE_MAKING = 3

# Where an event's own date is missing or too rough: another, and the years by which it may lag.
_DATED_BY: dict[Event, list[tuple[Event, int]]] = {
    "created": [("debut", YEARS_IN_THE_MAKING), ("published", YEARS_IN_THE_MAKING), ("built", 0)],
    "published": [("debut", 0)],
    "debut": [("published", 0)],
}
_TOLD: dict[Event, str] = {"debut": "first appeared"}
_ANY_WORK = {"work", "original", "fiction", "of", "source", "material", "media", "story"}


@dataclass(frozen=True)
class Finding:
    holds: bool
    reason: str
    facts: tuple[Fact, ...]


Check = Callable[[Facts, int], Finding | None]  # the number is today's


def negated(check: Check) -> Check:
    def run(facts: Facts, today: int) -> Finding | None:
        found = check(facts, today)
        return found and Finding(
            not found.holds, f"{found.reason} The question asks the opposite.", found.facts
        )

    return run


def either(checks: Sequence[Check]) -> Check:
    return _settled_by(True, checks)


def both(checks: Sequence[Check]) -> Check:
    return _settled_by(False, checks)


def agreeing(checks: Sequence[Check]) -> Check:
    """For several readings of one question."""
    return _settled_by(None, checks)


def _settled_by(decisive: bool | None, checks: Sequence[Check]) -> Check:
    def run(facts: Facts, today: int) -> Finding | None:
        results = [check(facts, today) for check in checks]
        found = [finding for finding in results if finding]
        if settling := [finding for finding in found if finding.holds is decisive]:
            return settling[0]
        if len(found) < len(results) or len({finding.holds for finding in found}) != 1:
            return None
        reason = " ".join(dict.fromkeys(finding.reason for finding in found))
        return Finding(found[0].holds, reason, sum((finding.facts for finding in found), ()))

    return run


def first_of(checks: Sequence[Check]) -> Check:
    """For several ways to settle one question."""
    return lambda facts, today: next(filter(None, (check(facts, today) for check in checks)), None)


def only_if_false(check: Check) -> Check:
    """For a question that asks for the date and more."""
    return both([check, lambda facts, today: None])


def happened(event: Event, period: Period) -> Check:
    def run(facts: Facts, today: int) -> Finding | None:
        for source, years in [(event, 0), *_DATED_BY.get(event, ())]:
            if fact := facts.by_event.get(source):
                days = Span(fact.days.first - years * YEAR, fact.days.last)
                if found := _compared(_told(fact), period.holds(days), period, (fact,)):
                    return found
        living = event == "died" and event not in facts.by_event
        if living and (life := _life(facts, today)) and life.goes_on:
            return Finding(False, f"{life.told}.", life.facts)
        return None

    return run


def debuted_in(medium: str, period: Period) -> Check:
    """Unless the debut was in that medium, all we know is that nothing came before it."""

    def run(facts: Facts, today: int) -> Finding | None:
        if (debut := facts.by_event.get("debut")) is None:
            return None
        known = {*words(f"{debut.passage.text} {facts.category}"), *_ANY_WORK}
        if set(words(medium)) <= known or period.wide.last < debut.days.first:
            return happened("debut", period)(facts, today)
        return None

    return run


def did(asked: Deed, period: Period) -> Check:
    def run(facts: Facts, today: int) -> Finding | None:
        done = [fact for fact in facts.deeds if fact.deed and fact.deed.implies(asked)]
        verdicts = [period.holds(fact.days) for fact in done]
        if True in verdicts:
            fact = done[verdicts.index(True)]
            return _compared(f"That is dated {fact.text}", True, period, (fact,))
        exact = [fact for fact in done if fact.deed and fact.deed.details == asked.details]
        if asked.once and exact and None not in verdicts:
            return _compared(f"That is dated {exact[0].text}", False, period, (exact[0],))
        return None

    return run


def alive(facts: Facts, today: int) -> Finding | None:
    if not facts.mortal:
        return None
    known = facts.by_event
    # A source that knows of a death is newer than one that does not.
    if death := known.get("died") or known.get("dead"):
        return Finding(False, f"{_told(death)}, so not alive today.", (death,))
    if (born := known.get("born")) and today - born.days.last > OLDEST_AGE * YEAR:
        return Finding(False, f"{_told(born)}, over {OLDEST_AGE} years ago.", (born,))
    if living := known.get("alive"):
        return Finding(True, "Described as living, and no source gives a death.", (living,))
    return None


def aged(ages: Period, *, at_death: bool | None) -> Check:
    """`at_death` is None for the age reached, whether or not the life goes on."""

    def run(facts: Facts, today: int) -> Finding | None:
        life = _life(facts, today)
        if life is None or life.goes_on is at_death:
            return None
        age = Span(
            (life.end.first - life.start.last) // YEAR, (life.end.last - life.start.first) // YEAR
        )
        number = age.first if age.first == age.last else f"{age.first} to {age.last}"
        told = f"{life.told}: aged {number} {'today' if life.goes_on else 'at death'}"
        return _compared(told, ages.holds(age), ages, life.facts)

    return run


def lived(period: Period) -> Check:
    """At any time in the period."""

    def run(facts: Facts, today: int) -> Finding | None:
        if life := _life(facts, today):
            if period.narrow.shared(Span(life.start.last, life.end.first)):
                return Finding(True, f"{life.told}, so alive {period.text}.", life.facts)
            if not period.wide.shared(life.start.joined(life.end)):
                return Finding(False, f"{life.told}, so not alive {period.text}.", life.facts)
            return None
        if facts.mortal and (born := facts.by_event.get("born")):
            longest = Span(born.days.first, born.days.last + OLDEST_AGE * YEAR)
            if period.narrow.covers(born.days) or not period.wide.shared(longest):
                return happened("born", period)(facts, today)
        return None

    return run


def mainly(period: Period, *, working: bool) -> Check:
    """Lived, or worked, mainly in the period."""

    def run(facts: Facts, today: int) -> Finding | None:
        if (life := _life(facts, today)) is None:
            return None
        whole = life.start.joined(life.end)
        adult = Span(whole.first + ADULT_AGE * YEAR, whole.last)
        spans = [whole] if adult.first >= adult.last else [adult] if working else [adult, whole]
        most = MOST_OF_A_CAREER if working else MOST_OF_A_LIFE
        least_share = min(period.narrow.shared(span) / span.shared(span) for span in spans)
        most_share = max(period.wide.shared(span) / span.shared(span) for span in spans)
        if least_share < most and most_share > 1 - most:
            return None
        share = period.narrow.shared(spans[0]) / spans[0].shared(spans[0])
        part = "adult life" if spans[0] is adult else "life"
        reason = f"{life.told}: {share:.0%} of that {part} was {period.text}."
        return Finding(least_share >= most, reason, life.facts)

    return run


def existed(period: Period) -> Check:
    """When a thing ceased to exist is not read, so only "before" can get a YES."""
    if period.wide.first != -FOREVER:
        ends = Span(-FOREVER, period.narrow.last), Span(-FOREVER, period.wide.last)
        return only_if_false(existed(Period(*ends, f"{period.text} or earlier")))

    def run(facts: Facts, today: int) -> Finding | None:
        origins: tuple[Event, ...] = ("born",) if facts.mortal else ("created", "founded", "built")
        return first_of([happened(event, period) for event in origins])(facts, today)

    return run


@dataclass(frozen=True)
class _Life:
    start: Span
    end: Span
    goes_on: bool
    told: str
    facts: tuple[Fact, ...]


def _life(facts: Facts, today: int) -> _Life | None:
    born, died = facts.by_event.get("born"), facts.by_event.get("died")
    if not facts.mortal or born is None:
        return None
    if died:
        if died.days.last < born.days.first:
            return None
        return _Life(born.days, died.days, False, f"{_told(born)}, died {died.text}", (born, died))
    if (living := alive(facts, today)) and living.holds and born.days.last <= today:
        told = f"{_told(born)} and still living"
        return _Life(born.days, Span(today, today), True, told, (born, *living.facts))
    return None


def _told(fact: Fact) -> str:
    return f"{_TOLD.get(fact.event, fact.event).capitalize()} {fact.text}".strip()


def _compared(
    told: str, holds: bool | None, period: Period, facts: tuple[Fact, ...]
) -> Finding | None:
    if holds is None:
        return None
    return Finding(holds, f"{told}, which is {'' if holds else 'not '}{period.text}.", facts)
