"""Writes shop.csv: made-up reviews, put together from model-written sentences, to try the report on."""

import csv
import datetime
import random
from pathlib import Path

OPENINGS = {
    True: [
        "Really happy with this.",
        "Excellent buy.",
        "I love it.",
        "Very good overall.",
        "Just what I wanted.",
    ],
    False: [
        "Disappointing.",
        "Not worth it.",
        "I regret buying this.",
        "Poor, sadly.",
        "Really unhappy with this.",
    ],
}
ENDINGS = {
    True: ["I would buy it again.", "Highly recommended.", "Five stars from me.", "No regrets at all.", ""],
    False: ["I am sending it back.", "Avoid.", "Never again.", "I cannot recommend it.", ""],
}
# For each product: its praise, then its complaints with how often each comes up.
PRODUCTS = {
    "Pebble Earbuds": (
        [
            "The bass is rich and clear.",
            "Lovely deep bass for the size.",
            "They are comfortable for hours.",
            "So comfortable on long runs.",
            "Pairing was quick and easy.",
            "The bass sounds fantastic.",
        ],
        {
            0.5: [
                "The battery life is poor, barely two hours.",
                "Battery life got much worse after a month.",
                "My only complaint is the short battery life.",
                "The battery dies before my commute is over.",
            ],
            0.3: [
                "The connection drops every few minutes.",
                "Sadly the left one keeps losing its connection.",
                "Walk into the next room and the connection fails.",
            ],
        },
    ),
    "Summit Daypack": (
        [
            "The pockets are clever and roomy.",
            "Great pockets for a laptop and a bottle.",
            "The fabric kept everything dry in a storm.",
            "Tough, handsome fabric.",
            "It is comfortable all day.",
        ],
        {
            0.4: [
                "The zipper jams on the lining constantly.",
                "The main zipper split within a week.",
                "The only downside is the flimsy zipper.",
                "Both zippers stick badly.",
            ],
            0.2: [
                "The straps dig painfully into my shoulders.",
                "The straps are too thin and keep slipping.",
                "Sadly one strap frayed almost at once.",
            ],
        },
    ),
    "Harbor Kettle": (
        [
            "It boils wonderfully fast.",
            "Boils a litre in no time, which is great.",
            "The design is elegant.",
            "Beautiful design on the counter.",
            "It is nice and quiet.",
        ],
        {
            0.3: [
                "The lid sticks and is a pain to open.",
                "I dislike the stiff lid.",
                "The lid pops open dangerously when I pour.",
            ],
        },
    ),
}
LATE = [
    "Delivery was two weeks late.",
    "The delivery was painfully slow.",
    "Awful delivery, left out in the rain.",
]
# From September, a bad batch of kettles.
LEAKS = [
    "It leaks from the base.",
    "Sadly it began leaking after nine days.",
    "It leaked all over my counter.",
]


def review(draw: random.Random) -> list[object]:
    day, product = (
        datetime.date(2026, 1, 1) + datetime.timedelta(draw.randrange(365)),
        draw.choice(list(PRODUCTS)),
    )
    praise, complaints = PRODUCTS[product]
    leaks = product == "Harbor Kettle" and day.month >= 9 and draw.random() < 0.5
    happy = not leaks and draw.random() < 0.72
    chances = [*complaints.items(), (0.12, LATE)]
    parts = [draw.choice(own) for chance, own in chances if draw.random() < chance * (0.45 if happy else 1.6)]
    parts += [draw.choice(LEAKS)] * leaks + draw.sample(praise, 2 if happy else draw.random() < 0.3)
    draw.shuffle(parts)
    text = " ".join([draw.choice(OPENINGS[happy]), *parts, draw.choice(ENDINGS[happy])]).strip()
    return [day, product, draw.choice([4, 5, 5] if happy else [1, 2]), text]


if __name__ == "__main__":
    draw = random.Random(0)
    with Path(__file__).with_name("shop.csv").open("w", newline="", encoding="utf-8") as file:
        rows = sorted(review(draw) for _ in range(600))
        csv.writer(file, lineterminator="\n").writerows([["date", "product", "stars", "review"], *rows])
