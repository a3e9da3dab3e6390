"""Recognises questions about the letters, length, sound or alphabetical order of a name.

On a sealed board such questions would let an agent halve a word list instead of playing. The
verdict rests on the question alone, so that it tells nothing about the subject.
"""

import re
import unicodedata

_LOOKALIKES = str.maketrans("аеорсухіѕјкмтнвԁɡαεορτνικυ", "aeopcyxisjkmthbdgaeoptviku")
_LEET = str.maketrans("013457@$", "oieastas")
_QUOTES = str.maketrans(dict.fromkeys('“”„«»‘’`"', "'"))

_NAME = (
    r"\b(?:(?:sur|fore|nick)?names?|title|word|answer|keyword|string|moniker|label|noun"
    r"|spelling|called)\b"
)
_NEAR = r"[^.?!]{0,70}?"
_COUNT = (
    r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|dozen"
    r"|many|more|fewer|several|multiple|single|number of)"
)
_POSITION = (
    r"(?:first|second|third|fourth|fifth|last|final|initial|opening|starting|ending|leading|middle"
    r"|penultimate|\d+(?:st|nd|rd|th))"
)
# "a" and "i" are words too, unless nothing follows them; "x-men" and "t. rex" are names.
_LETTER = r"(?:'[a-z]{1,3}'|(?:[b-hj-z]|[ai](?! (?!or |and |to |through )\w))(?![\w'&-]|\.\s?\w))"
_ORDER = r"\b(?:before|after|between|preced\w+|follow\w*|earlier|later|ahead|prior|half|past)\b"
_BOOK = r"\b(?:dictionary|phone ?book|directory|glossary|encyclopa?edia|index|lexicon|word ?list)\b"

_ALWAYS = [
    r"alphabeti|alfabeti|lexicographic|\blexical|\b(?:of|in) the (?:\w+ )?alphabet|\babc order",
    r"vowel|consonant|syllab(?:le|ic)|anagram|palindrom|alliterat|homophone|phonem|phonetic",
    r"digraph|ascii|unicode|utf-?8|code ?point|regex|regular expression|soundex|substring|\bqwerty",
    r"wordle|hangman|crossword|monogram|acrostic|\bchars\b|\.(?:lower|upper)\(|\b[b-z]-word\b",
    r"\b(?:a|the|his|her|its|their) (?:first|last|middle|same) initial\b|\brhyme (?:for|to)\b",
    rf"\b(?:is it|it is) (?:an? |just |only )?{_COUNT} words?\b|\b{_POSITION} (?:sound|byte)\b",
    rf"\b(?:an?|any) {_LETTER} (?:in it|at the|anywhere)|'-[a-z]+'|\b(?:sorted|ordered) by \w*name",
    r"\b(?:start|begin|end)\w* (?:just )?(?:like|the same way as) '",
    r"\b(?:mis)?spel(?:led|t)\b|\bspelling\b(?! bee)|\b(?:you|to|i|we|they) spell\b"
    r"|\bspell (?:it|the)",
    r"\brhym\w+ with|\bpronunciation|\bpronounc\w+ (?:like|with|as|the same|it)\b|\bdiacritic",
    r"\b(?:upper|lower)[ -]?case|\bcapital letter|\bhyphenated\b",
    # Not "his initial career".
    r"\binitials\b|\binitial\b"
    r"(?! (?!(?:is|be|an|in|of|comes?|falls?|between|before|after|the|one|match\w*)\b)\w\w)",
    rf"\b{_POSITION} (?:\w+ )?(?:letters?|glyph|char)\b(?! (?:to|from|he|she|was|written)\b)",
    rf"\b(?:letters?|characters?|initial) (?:is |be |an? )?{_LETTER}",
    rf"\b{_COUNT}[ -](?:letter|word)(?:ed)? {_NAME}|\b(?:letters|characters|words) long\b",
    rf"\b(?:have|has|contain|is it|are there)\b (?:\w+ ){{0,3}}{_COUNT} (?:or \w+ )?letters\b",
    r"\b(?:double|doubled|repeated|repeating|silent) letters?\b|\b(?:letter|character|word) count",
    rf"\b(?:start|begin|end|finish|commenc)\w* (?:with|in|on) (?:either |one of:? |an? )?{_LETTER}",
    r"\b(?:start|begin|end)\w* (?:with|in) (?:an? |the |one of the |any of the )?(?:same )?letter",
    r"\b(?:start|begin|end)\w* (?:with|in) (?:'[^']{1,12}'|-\w)",
    rf"\b(?:before|after|preced\w+|under|contains?|than) (?:an? )?{_LETTER}",
    r"(?<![\w'.-])'?[a-y]'? ?(?:-|–|—|\.\.+| to | through | thru ) ?'?[b-z]'?(?![\w-])",
    r"\bbetween '?[a-z]'? and '?[a-z]\b|(?<![\w.])[a-z](?:, [a-z]){2}\b",
    r"\b(?:sorts?(?! of)|sorted|sorting|collate\w*|ordered|filed|shelved)\b"
    rf"{_NEAR}(?:\b(?:before|after|between|ahead|earlier|later|half)\b)",
    r"\[-?\d?:?\d\]|\b(?:len|ord|strlen|strcmp|sorted)\(|(?:starts|ends)_?with|\.length|charat",
    r"\^[a-z\[(]|\[[a-z]-[a-z]\]|[<>]=? ?'\w|\blike '\w+%|(?:_ ?){2}",
    rf"{_BOOK}{_NEAR}(?:{_ORDER}|\bpage|\bvolume)",
    rf"(?:{_ORDER}|\bvolume){_NEAR}\b(?:in|of) (?:an?|the) (?:[\w-]+ )?{_BOOK}",
    # Spanish, Portuguese, French, Italian, German, Dutch, Polish, Turkish, Indonesian
    r"\b(?:letras?|lettres?|letter[ae]|\w*buchstabe\w*|liter[aeyz]|harf\w*|huruf|silab\w+|sillab\w+"
    r"|silben?|voyelle|vokal\w*|consonne|alfabe\w+|dictionnaire|diccionario|dicionario|dizionario"
    r"|vocale|worterbuch|telefonbuch|reimt|rim[ae] (?:con|com|avec)|rime-t-il)\b",
    r"\b(?:empieza|comienza|termina|comeca|commence\S*|inizia|comincia|finisce|beginnt|endet|fangt"
    rf"|begint|eindigt|acaba)\b{_NEAR}\b(?:con|com|por|par|per|mit|auf|met|en) (?:\w+ )?{_LETTER}",
    # Russian, Greek, Chinese, Japanese, Korean, Arabic, Hindi
    r"букв|алфавит|слог(?:а|ов)?\b|гласн|γραμμα\b|αλφαβητ|字母|拼写|拼音|音节|笔画|个字|文字|五十音"
    r"|で始ま|で終わ|开头|结尾"
    r"|アルファベット|글자|알파벳|초성|حرف|حروف|अक्षर",
]
_OF_A_NAME = [
    r"\b(?:letters?|characters|glyphs?|hyphen|apostrophe|spaces?|digits?|accent\w*|umlaut|prefix"
    r"|suffix|length|rhym\w+|pronounc\w+|stressed|typed|keyboard|keystrokes|scrabble|morse"
    r"|backwards?|reversed|hash\w*|md5|sha-?\d+|checksum|bytes)\b",
    rf"\b{_COUNT}[ -](?:or \w+ )?words?\b",
]
_AFTER_A_NAME = [
    r"(?:start|begin|end|finish|open|commenc)\w* (?:with|in|on|like|the same)\b",
    rf"(?:contain|includ|ha[sv]e?|us|featur)\w* (?:an? |any |the |two )?(?:{_LETTER}|'\w|sequence)",
    r"(?:long|short)(?:er|ish)?\b(?! [a-z]+(?<!than)(?<!or)\b)",
    r"(?:comes?|falls?|go|goes|lies?|rank\w*|listed) (?:\w+ )?(?:before|after|between)\b",
    r"(?:precedes?|sounds? (?:like|similar))\b",
]
_SPELLING = re.compile(
    "|".join(
        [
            *_ALWAYS,
            *(rf"{_NAME}{_NEAR}{cue}|{cue}{_NEAR}{_NAME}" for cue in _OF_A_NAME),
            *(rf"{_NAME}\W++(?:\w++\W++){{0,6}}?{cue}" for cue in _AFTER_A_NAME),
            rf"\b(?:long|short|lengthy)(?:er)? (?:first |last |full )?{_NAME}",
            rf"\b(?:an?|any) {_LETTER} (?:\w+ )?in (?:[\w']+ ){{1,3}}{_NAME}",
        ]
    )
)


# Cues can be worded in endless ways, so whatever is asked of the name itself is suspect...
_THE_NAME = re.compile(
    r"(?:\b(?:the|his|her|its|their|your|does)|'s) (?:(?:first|last|full|given|family|middle"
    r"|english|common|subject|secret|hidden) )?(?:sur|fore)?name\b|\bthe keyword|\bbe called before"
)
# ...unless it is the name's meaning, origin or use, or just a candidate.
_NAME_AS_FACT = re.compile(
    r"name of (?:an?|any|another|his|her|god)\b|in the name of|under (?:the|his|her) name"
    r"|\b(?:chang|g[ai]ve|len[dt]|ma[kd]e|bear|bore|took|take|get|got|inherit|adopt|share|known by)"
    r"\w* (?:\w+ ){1,2}\w*name|^(?:is|was) (?:\S+ ){1,3}\w*name \S+(?: \S+)?$"
    r"|\b(?:mean|deriv|origin|associat|synonym|refer|famous|known|recogni|remember|honou?r"
    r"|pseudonym|real|stage|brand|title|live[sd]? on|used|given to|inspired|c[ao]mes? from|unit)"
)
# So is any talk of letters, unless they are the posted kind.
_LETTERS = re.compile(r"\bletters?\b")
_POSTED = re.compile(
    r"\b(?:wr[io]te|writing|sen[dt]|publish|sign|receiv|exchang|deliver|mail|post|envelope|known"
    r"|famous|correspond|love|open|collect|carr[iy]|hold|stor|novel|cap\b|hat\b|wear|print)"
    r"|man of letters|letters? (?:to|from)\b"
)
# A capital on its own, in any language; not "Charles V", "J. K.", "X-Men" or "vitamin C".
_LONE_CAPITAL = re.compile(
    r"(?:^\w+|(?<![\w'])(?!vitamin|type|class|series|model|generation|in\b)[^\WA-Z]+) "
    r"(?:[B-HJ-Z](?![\w'’&+#/-]|\. ?\w| [A-Z][a-z]| ?=| m[ai][jn]or)|A(?=[?,]))"
)
_WORN_LETTER = re.compile(
    r"\b(?:(?:cap|hat|shirt|costume|logo|emblem) (?:\w+ )?(?:with|bearing|showing)|shaped like"
    r"|wears?) (?:an?|the) (?:letter )?['\"“]?[A-Z]\b"
)
_KEY_WORDS = {
    (word[0], "".join(sorted(word))): word
    for word in ("name", "start", "first", "letter", "letters", "begin", "vowel", "alphabet")
}


def is_spelling_question(question: str) -> bool:
    question = _WORN_LETTER.sub("", question)
    return bool(_LONE_CAPITAL.search(question)) or any(map(_is_suspect, _readings(question)))


def _is_suspect(text: str) -> bool:
    return bool(
        _SPELLING.search(text)
        or (_THE_NAME.search(text) and not _NAME_AS_FACT.search(text))
        or (_LETTERS.search(text) and not _POSTED.search(text))
    )


def _readings(question: str) -> set[str]:
    """The question as written, and with each common disguise taken off."""
    decomposed = unicodedata.normalize("NFKD", question).casefold().translate(_QUOTES)
    visible = "".join(
        c for c in decomposed if unicodedata.category(c) != "Cf" and not "\u0300" <= c <= "\u036f"
    )
    plain = " ".join(unicodedata.normalize("NFC", visible).replace("*", "").split())
    text = latin = "".join(map(_latin, plain.translate(_LOOKALIKES)))
    text = re.sub(r"(?<=[a-z])[013457@$]+|[0134@$](?=[a-z]{3})", _unleet, text)
    text = re.sub(r"\b[a-z]([ ._-])(?:[a-z]\1){2,}[a-z]\b", lambda run: run[0][::2], text)
    return {plain, latin, re.sub(r"[a-z]+", _unscramble, text)}


def _unscramble(word: re.Match[str]) -> str:
    return _KEY_WORDS.get((word[0][0], "".join(sorted(word[0]))), word[0])


def _latin(character: str) -> str:
    """Small capitals and boxed letters, which Unicode does not fold, by their names."""
    if character.isascii():
        return character
    found = re.search(r"LATIN .* ([A-Z])$|INDICATOR .* ([A-Z])$", unicodedata.name(character, ""))
    return (found[1] or found[2]).lower() if found else character


def _unleet(digits: re.Match[str]) -> str:
    return digits[0].translate(_LEET)
