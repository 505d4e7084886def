"""The model loader. Whatever it accepts must be safe to use."""

import json
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

import tenor
from tenor.cascade.cascade import MODES
from tenor.model.migrations import format_2_array_types
from tenor.model.model import cascade_of
from tenor.model.persistence import _checksum, read_model
from tenor.model.schema import FORMAT_VERSION, flatten
from tests.fuzz.tables import mangled, run
from tests.fuzz.texts import check, some_bytes
from tests.toy_reviews import toy_reviews

_FILES = sorted((Path(__file__).parents[1] / "fixtures").glob("*.tenor"))
_ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2,
    10**400,
    1e308,
    float("nan"),
    "",
    "\ud83d\x1b",
    [],
    [[]],
    [0, 0],
    {},
    {"": {}},
]
_ODD_FLOATS = [0, -1, 1, 31, -31, 1e-300, 1e-17, 1e-5, 9e5, -9e5, 1e17, -1e17, 1e300, np.inf, np.nan]


def _is_usable(path, draw):
    try:
        model = tenor.load(path)
    except tenor.ModelFileError:
        return False
    reviews, _ = toy_reviews(12, draw.randrange(100))
    texts = [
        *(some_bytes(draw) for _ in range(10)),
        *map(str.encode, reviews[:3]),
        " ".join(reviews).encode(),
    ]
    for text in texts:
        check(cascade_of(model), text, draw.choice(MODES))
        assert all(np.isfinite(phrase.weight) for phrase in model.phrases(text))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.score_sentences(texts).validate(full=True)
    assert run("info", path) and run("explain", reviews[0], "--model", path)
    return True


def damaged_bytes(draw, folder):
    data = draw.choice(_FILES).read_bytes()
    end = 8 + int.from_bytes(data[:8], "little") if draw.random() < 0.9 else len(data)  # mostly the header
    (path := folder / "model.tenor").write_bytes(mangled(data[:end], draw, same_size=True) + data[end:])
    return _is_usable(path, draw)


@cache
def _parts(path, as_released):
    """A fixture's header and arrays, in the checksum's order, in its own format or in the current one."""
    cascade, header = read_model(path)
    if not as_released:
        return json.dumps(header | {"format": FORMAT_VERSION}), flatten(cascade)[1]
    arrays = safetensors.numpy.load_file(path)
    return json.dumps(header), {
        name: arrays[name] for name in format_2_array_types(header["format"], len(arrays))
    }


def _odd_array(array, draw):
    noise = np.random.default_rng(draw.getrandbits(32))
    if draw.random() < 0.25:
        shapes = [(), (0,), (1,), (2,), (8,), (array.size // 2,), (1, *array.shape), (0, *array.shape[1:])]
        return np.resize(array, draw.choice([*shapes, (1, *array.shape[1:]), array.shape[::-1]]))
    if array.dtype.kind == "i":
        limits = np.iinfo(array.dtype)
        odd = noise.integers(limits.min, limits.max, array.shape, array.dtype) >> draw.randrange(limits.bits)
        odd = draw.choice([odd, odd ^ array, odd * 0, noise.permutation(array.ravel()).reshape(array.shape)])
    else:
        odd = noise.choice(draw.sample(_ODD_FLOATS, draw.randint(1, 3)), array.shape)
    with np.errstate(over="ignore"):
        return np.where(noise.random(array.shape) < draw.choice([0.01, 0.3, 1]), odd, array).astype(
            array.dtype
        )


def _spoil(facts, draw):
    key = draw.choice([*facts, "calibration", "language"])
    if isinstance(facts.get(key), dict) and draw.random() < 0.8:
        _spoil(facts[key], draw)
    else:
        facts[key] = draw.choice(_ODD_VALUES)


def forged(draw, folder):
    """Odd arrays, settings or cards, under a checksum that matches."""
    header, arrays = _parts(draw.choice(_FILES), as_released=draw.random() < 0.3)
    header, arrays = json.loads(header), dict(arrays)
    for name in draw.sample(list(arrays), draw.choice([0, 1, 1, 2, 3])):
        arrays[name] = _odd_array(arrays[name], draw)
    version = header["format"]
    if draw.random() < 0.4:
        section = draw.choice(list(header["config"].values()))
        section[draw.choice(list(section))] = draw.choice([*_ODD_VALUES, *_ODD_FLOATS, 1, 62, 63, 4096])
    if draw.random() < 0.3:
        _spoil(header, draw)
    header["crc32"] = _checksum(header | {"format": version}, [array.ravel() for array in arrays.values()])
    safetensors.numpy.save_file(arrays, path := folder / "model.tenor", {"tenor": json.dumps(header)})
    return _is_usable(path, draw)
