"""Activation functions of sixteen lanes, in arithmetic that every processor rounds alike."""

from tenor._jit.decorators import inlined
from tenor._jit.float32x16 import Float32x16, cumulative_sum, last_lane, maximum, minimum

# The softmax treats a logit beyond this as if it were this.
MAX_LOGIT = 24.0


@inlined
def clip(values: Float32x16, limit: float) -> Float32x16:
    return maximum(minimum(values, limit), -limit)


@inlined
def fast_tanh(values: Float32x16) -> Float32x16:
    """A Padé approximant, within 0.002."""
    x = clip(values, 3.64)
    square = x * x
    return x * (945 + square * (105 + square)) / (945 + square * (420 + square * 15))


@inlined
def fast_softmax(logits: Float32x16) -> Float32x16:
    """exp(x) is taken as a quadratic in x / 256, squared eight times, which is within 4% at MAX_LOGIT."""
    x = clip(logits, MAX_LOGIT) * (1 / 256)
    powers = 1 + x * (1 + 0.5 * x)
    for _ in range(8):
        powers *= powers
    return powers / last_lane(cumulative_sum(powers))
