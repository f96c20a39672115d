"""nablab's server and command line, and `nablab.watch`. A user's script imports this, so it changes nothing."""

from nablab.watch import watch

__all__ = ["watch"]
