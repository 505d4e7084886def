"""Types whose values are LLVM vectors, so that an operator works on every lane at once."""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import lower_builtin, models, register_model

from tenor._jit.compiler import define_typing
from tenor._jit.simd import splat


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, lane_type: Any, llvm_type: Any) -> None:
        super().__init__(name)
        self.lane_type, self.llvm_type = lane_type, llvm_type

    def or_lane(self, given: Any) -> Any:
        """The type for an argument that may be a vector, or one number for all the lanes."""
        return self if given == self else self.lane_type

    def broadcast(self, builder: Any, value: Any) -> Any:
        return value if value.type == self.llvm_type else splat(builder, value, self.llvm_type)

    def define_operators(self, **instructions: str) -> None:
        """Each keyword names a function of `operator`, and its value the LLVM instruction."""
        for name, instruction in instructions.items():
            for prefix in ("", "i"):  # as in `a + b` and `a += b`
                self._define(getattr(operator, f"__{prefix}{name.rstrip('_')}__"), instruction)

    def _define(self, operation: Callable[[Any, Any], Any], instruction: str) -> None:
        def signature_for(*given: Any) -> Any:
            return self(*map(self.or_lane, given)) if self in given else None

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*(self.broadcast(builder, value) for value in values))

        define_typing(operation, signature_for)
        for pair in ((self, self), (self, self.lane_type), (self.lane_type, self)):
            lower_builtin(operation, *pair)(build)


register_model(VectorType)(lambda manager, vector: models.PrimitiveModel(manager, vector, vector.llvm_type))
