"""Errors whose message is written for the user."""

import errno

DISK_FULL = "The disk is full. Free some space and run the same command again."
STOPPED = "Stopped. The same command goes on from here."


class Refusal(ValueError):
    """Input that cannot be used, or is past a limit. The message gives the cause and the remedy."""


def disk_is_full(error: BaseException) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
