"""What requests and replies hold, and reading a request's body."""

import json
import re
from typing import Annotated, Any, Literal, TypeVar

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, StrictBool, ValidationError

from tenor.cascade.cascade import Mode
from tenor.cascade.records import DEFERRAL_NOTES, NOTES, STAGES
from tenor.stages.heads import SENTIMENTS

MAX_TEXTS = 1_000_000
# Each sentence becomes an object, in the server and in the client.
MAX_ANALYZED = 1_000_000

_STRINGS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
# A number is read as its digits. Faster parsers refuse the half emoji that cut-off texts hold.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode
_JSON_NAMES = {bool: "true or false", list: "an array", dict: "an object"}

Text = SkipValidation[str | float | None]
ChosenMode = Annotated[Mode | None, Field(description="The default is the server's.")]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ScoreRequest(_Request):
    texts: Annotated[
        SkipValidation[list[Text]],
        Field(examples=[["Works perfectly.", "Broke in a day."]], json_schema_extra={"maxItems": MAX_TEXTS}),
    ]
    mode: ChosenMode = None
    opinions: StrictBool = Field(False, description="Give one result an opinion, in place of one a text.")

    def model_post_init(self, _: Any) -> None:
        if not isinstance(self.texts, list):
            raise HTTPException(422, "texts must be an array, even for one text.")
        if len(self.texts) > MAX_TEXTS:
            raise _too_many()
        if not _JSON_NAMES.keys().isdisjoint(map(type, self.texts)):
            for index, text in enumerate(self.texts):
                _check_text(text, f"texts[{index}]")


class AnalyzeRequest(_Request):
    text: Annotated[Text, Field(examples=["Lovely hotel. The shower was broken. Highly recommended!"])]
    mode: ChosenMode = None
    opinions: StrictBool = Field(False, description="List the review's opinions too.")

    def model_post_init(self, _: Any) -> None:
        _check_text(self.text, "text")
        if isinstance(self.text, str) and len(self.text) > MAX_ANALYZED:
            raise HTTPException(413, f"The text is over {MAX_ANALYZED:,} characters. /score takes more.")


def _check_text(text: Any, name: str) -> None:
    if kind := _JSON_NAMES.get(type(text)):
        raise HTTPException(422, f"{name} must be a string, a number or null, not {kind}.")


def _too_many() -> HTTPException:
    return HTTPException(413, f"The body holds over {MAX_TEXTS:,} values. Send smaller batches.")


def _is_crowded(body: bytes) -> bool:
    """Whether it has so many values that parsing would take many times its size."""
    limit = MAX_TEXTS + 10

    def marks(data: bytes) -> int:
        return data.count(b",") + data.count(b"[") + data.count(b"{")

    return len(body) > 2 * limit and marks(body) > limit and marks(_STRINGS.sub(b"", body, limit)) > limit


Kind = TypeVar("Kind", bound=_Request)


def parse(body: bytes, kind: type[Kind]) -> Kind:
    if _is_crowded(body):
        raise _too_many()
    try:
        given = _decode(body.decode("utf-8-sig"))
    except UnicodeError as error:
        raise HTTPException(400, "The body is not UTF-8.") from error
    except json.JSONDecodeError as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}.") from error
    except RecursionError as error:
        raise HTTPException(400, "The body is nested too deeply.") from error
    first, *others = kind.model_fields
    if not isinstance(given, dict) or first not in given:
        raise HTTPException(422, f'The body must be an object with the key "{first}".')
    if strays := [key for key in given if key not in (first, *others)]:
        raise HTTPException(
            422, f"Unknown key {strays[0][:40]!a}. The keys are {', '.join([first, *others])}."
        )
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise HTTPException(422, f"{fault['loc'][0]}: {fault['msg']}.") from error


# The rest only describe replies, for the OpenAPI schema.
Sentiment: Any = Literal[SENTIMENTS]
Stage: Any = Literal[STAGES]
Note: Any = Literal[NOTES + DEFERRAL_NOTES]


class Result(BaseModel):
    sentiment: Sentiment | None
    sentiment_score: float | None = Field(description="P(positive) − P(negative), from −1 to 1.")
    sentiment_confidence: float | None = Field(description="The probability that `sentiment` is right.")
    sentiment_stage: Stage | None
    sentiment_note: Note | None = Field(description="Why there is no full answer.")


class OpinionResult(Result):
    review_row: int = Field(description="Which text it is in, from 1. A text with no opinion has one result.")
    target: str | None = Field(description="What is judged. It is null where that is only implied.")
    target_start: int | None
    target_end: int | None
    opinion: str | None = Field(description="The words that judge it.")
    opinion_start: int | None
    opinion_end: int | None
    opinion_sentiment: Sentiment | None
    opinion_score: float | None
    opinion_reversed: bool | None


class _Reply(BaseModel):
    warnings: list[str] = Field([], description="Only if a second stage fell short or a bound may not hold.")


class ScoreReply(_Reply):
    results: list[Result] | list[OpinionResult] = Field(description="One for each text or opinion, in order.")


class Sentence(BaseModel):
    text: str
    start: int = Field(description="In code points, as is `end`.")
    end: int
    sentiment: Sentiment
    score: float
    reversed: bool = Field(description="Whether it opposes the review.")


class Opinion(Sentence):
    target: str | None = Field(description="What `text` judges. It is null where that is only implied.")
    target_start: int | None
    target_end: int | None


class AnalyzeReply(_Reply):
    text: str
    sentiment: Sentiment | None
    score: float | None
    confidence: float | None
    stage: Stage | None
    note: Note | None
    sentences: list[Sentence]
    opinions: list[Opinion] = Field([], description="Only if the request asks for them.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause, and the cure.")
