"""Sentence labels that reviewers give away themselves: "My only complaint is ...", "Pros: ...".

Such words occur in reviews of the opposite polarity, so review labels alone would teach that "the only
drawback" is praise. Labelling the clause moves that evidence to the reversal features, where it belongs.
"""

import re
from collections.abc import Iterator

from tenor.stages.heads import NEGATIVE, POSITIVE

_ONE = r"\b(?:only|(?:my|the) one|minor|small|slight|biggest|main) (?:\w+ )?"
_COMPLAINT = rf"""{_ONE}(?:complaint|drawback|down ?side|downfall|gripe|negative|con|problem|issue
|flaw|criticism|quibble|disappointment|annoyance|bad (?:thing|part))s?\b
|\bonly (?:thing|part) (?:that )?i (?:do|did)(?:n.?t| not) like
|\bi (?:just|only|do) wish|\bon the (?:down|negative|minus) ?side|^cons? ?:|^the bad ?:"""
_PRAISE = r"""\b(?:only|(?:the) one) (?:\w+ )?(?:(?:good|positive|nice|redeeming)
 (?:thing|part|point|feature|quality|aspect)|plus|positive|pro|upside|bright spot|saving grace)s?\b
|\bonly (?:thing|part) (?:that )?i (?:liked?|enjoyed)
|\bon the (?:plus|positive|bright|up) ?side|^pros? ?:|^the good ?:"""
_CUES = {NEGATIVE: re.compile(_COMPLAINT.replace("\n", "")), POSITIVE: re.compile(_PRAISE.replace("\n", ""))}
_ANY = re.compile(r"only| one |minor|small|slight|biggest|main|wish|side|:")
_CLAUSE = re.compile(rb"(?:but |however\b)?(?:(?! but )[^.!?\n<])+")
_DENIED = re.compile(r"\b(?:no|none|never|without|nothing)\b|(?:not|n't) (?:\w+ )?only")


def aside_labels(text: str) -> Iterator[tuple[int, int, int]]:
    """The byte span and the label of each clause with a cue."""
    if not _ANY.search(text.lower()):
        return
    for clause in _CLAUSE.finditer(text.encode().lower()):
        words = clause[0].decode().strip()
        for label, cue in _CUES.items():
            found = _ANY.search(words) and cue.search(words)
            # A cue needs something after it, and no "no" or "none" near it.
            if found and len(words) > found.end() + 8 and not _DENIED.search(words[: found.end() + 8]):
                yield clause.start(), clause.end(), label
