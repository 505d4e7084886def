"""The models that ship with the package. Each is read when it is first needed."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tenor.cascade.cascade import Cascade
from tenor.model.persistence import Header, read_model

if TYPE_CHECKING:
    from tenor.opinions.tagger import Tagger

ENGLISH = Path(__file__).parent / "english.tenor"
ENGLISH_OPINIONS = Path(__file__).parent / "english-opinions.safetensors"


@cache
def english() -> tuple[Cascade, Header]:
    return read_model(ENGLISH)


@cache
def english_tagger() -> "Tagger":
    """Every model's opinions come from this one."""
    # Plain scoring does not wait for these modules.
    from tenor.opinions.persistence import read_tagger
    from tenor.opinions.tagger import Tagger

    return Tagger(read_tagger(ENGLISH_OPINIONS)[0], english()[0])
