"""The reviews that the teacher labels for the student."""

import random
from pathlib import Path

from recipes import corpora
from recipes.opinions import annotations

# Thousands of characters from each corpus's train split.
_SIZES = {
    "insurance": 3000, "apps_stars": 3200, "online_shop": 900, "doctors_ratemds": 3400, "social_network": 600,
    "hotels_tripadvisor": 4200, "yelp_restaurants": 4800, "amazon_stars": 9000, "amazon_categories": 4500,
    "clothing": 1800, "games_steam": 1400, "attractions": 900, "imdb": 600, "pros_cons": 400,
    "software_b2b": 200, "online_courses": 100, "cebab": 400,
}  # fmt: skip
# Complaints are the more varied, and matter more.
_SHARES = {"negative": 0.42, "neutral": 0.1, "positive": 0.48}
_MAX_CHARACTERS = 1100

_SIGNATURE = 30


class HeldOut:
    """The texts that hold the start of a row that measures the tagger. Corpora share some reviews."""

    def __init__(self, data: Path) -> None:
        texts = [row.text for name in annotations.PUBLIC for row in annotations.public(data, name, "test")]
        texts += [row.text for name in ("memd", "dmaste") for row in annotations.public(data, name, "dev")]
        plain = map(corpora.letters_and_digits, texts)
        self._starts = {text[:_SIGNATURE] for text in plain if len(text) >= _SIGNATURE}

    def __contains__(self, text: str) -> bool:
        plain = corpora.letters_and_digits(text)
        return not self._starts.isdisjoint(plain[at : at + _SIGNATURE] for at in range(len(plain)))


def choose(data: Path, held_out: HeldOut, seed: int) -> list[tuple[str, str]]:
    """Each text with its corpus's name, shuffled."""
    draw, chosen = random.Random(seed), {}
    for name, size in _SIZES.items():
        rows = [row for row in corpora.read(data, name, "train") if len(row["text"]) <= _MAX_CHARACTERS]
        draw.shuffle(rows)
        room = 0.0
        for label, share in _SHARES.items():
            room += 1000 * size * share
            for text in (row["text"] for row in rows if row["label"] == label):
                if room > 0 and text not in chosen and text not in held_out:
                    chosen[text], room = name, room - len(text)
    for name in ("memd", "dmaste", "oats", "mabsa_en", "shoes"):
        chosen |= {
            row.text: name for row in annotations.public(data, name, "train") if row.text not in held_out
        }
    return draw.sample(list(chosen.items()), len(chosen))
