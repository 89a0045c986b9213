"""Errors whose message is written for the user."""


class Refusal(ValueError):
    """Input that cannot be used, or is past a limit. The message gives the cause and the remedy."""
