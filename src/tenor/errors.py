"""Errors that a user can put right. The command line prints them without a traceback."""

import errno
import tempfile

# A full disk, a full quota, or a file past the system's limit on size.
NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class TenorError(ValueError):
    """The input is not usable; the message names the cause and the cure.

    Where the cure is a keyword argument, `for_command_line` says the same with the command's option.
    """

    def __init__(self, message: str, *, for_command_line: str | None = None) -> None:
        super().__init__(message)
        self.for_command_line = for_command_line or message


class ModelFileError(TenorError):
    """A model file is missing, damaged or in a newer format."""


class TableError(TenorError):
    """A file of reviews cannot be read or written."""


class EmptyTableError(TableError):
    """A file holds nothing at all."""

    def __init__(self) -> None:
        super().__init__("The file is empty.")


class LabelError(TenorError):
    """Labels that are ambiguous, or that no model could learn from."""


class TrainingWarning(UserWarning):
    """Training left rows out, or made a model that is no better."""


class SecondStageWarning(UserWarning):
    """Some rows were meant for the second stage, but kept tenor's own answer."""


class DriftWarning(UserWarning):
    """The rows are unlike those that the model was calibrated on, so its bound may not hold."""


def no_scratch_space(error: OSError) -> TableError:
    return TableError(
        f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}. "
        "Free some space on that disk, or set TMPDIR to a folder on another."
    )


def missing_extra(feature: str, extra: str) -> TenorError:
    return TenorError(f"{feature} needs the extra '{extra}': pip install 'tenor-sentiment[{extra}]'")
