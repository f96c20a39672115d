"""The errors that bad input raises."""


class InputError(ValueError):
    """A recipe, value or file cannot be used. The message names the cause and is fit to show."""


class PartError(InputError):
    """A user's own activation, loss, initialiser or optimiser has failed."""
