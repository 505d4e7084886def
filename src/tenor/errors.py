"""Errors that a user can put right. The command line prints them without a traceback."""


class TenorError(ValueError):
    """The input is not usable; the message names the cause and the cure."""


class ModelFileError(TenorError):
    """A model file is missing, damaged or in a newer format."""


class TableError(TenorError):
    """A file of reviews cannot be read or written."""
