"""Model-written patterns for constructions that the corpora hold too few of: negation, idiom, irony."""

import random
import re
from pathlib import Path

from recipes.corpora import Row

_FOLDER = Path(__file__).parent
_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"<([a-z_]+[+-]?)>")
_OUTER_BAR = re.compile(r"\|(?![^{]*\})")
_LOOSE_SIGN = re.compile(r" +([,.;?!]|:(?= ))")
_SENTENCE_START = re.compile(r"(?:^|(?<=[.?!] ))[a-z]")


def _lines(name: str) -> list[str]:
    return [line for line in (_FOLDER / name).read_text("utf-8").splitlines() if line and line[0] != "#"]


def _patterns() -> list[tuple[str, str]]:
    patterns, label = [], ""
    for line in _lines("patterns.txt"):
        if line[0] == "[":
            label = line.strip("[]")
        elif label == "either":
            opposite = re.sub(r"[+-]>", lambda sign: "->" if sign[0] == "+>" else "+>", line)
            patterns += [("positive", line), ("negative", opposite)]
        else:
            patterns.append((label, line))
    return patterns


def write(count: int, clauses: dict[str, list[str]], draw: random.Random) -> list[Row]:
    """Up to `count` distinct texts. `clauses` holds real ones, by label, for the patterns to quote."""
    slots = {
        name[1:]: _OUTER_BAR.split(choices)
        for name, choices in (line.split("] ", 1) for line in _lines("slots.txt"))
    }
    for slot, label in {"clause+": "positive", "clause-": "negative", "fact": "neutral"}.items():
        slots[slot] = [re.sub(r"[{}<>|]", " ", text).rstrip(".! ") for text in clauses[label]]
    patterns = _patterns()
    # A line that lists many idioms needs more draws than one with a single shape.
    shares = [3 + pattern.count("|") + 20 * (label == "mixed") for label, pattern in patterns]
    rows = {}
    for label, text in draw.choices(patterns, shares, k=count):
        while _CHOICE.search(text) or _SLOT.search(text):
            text = _CHOICE.sub(lambda choice: draw.choice(choice[1].split("|")), text)
            text = _SLOT.sub(lambda slot: draw.choice(slots[slot[1]]), text)
        text = _LOOSE_SIGN.sub(r"\1", " ".join(text.split()))
        text = _SENTENCE_START.sub(lambda letter: letter[0].upper(), text)
        if text[-1].isalnum():
            text += draw.choice([".", ".", ".", ".", "", "" if label == "neutral" else "!"])
        rows[text] = {"text": text, "label": label}
    return list(rows.values())
