"""The one error that bad input raises."""


class PlacerecError(Exception):
    """Bad input. The message is one line that names the cause and the remedy."""
