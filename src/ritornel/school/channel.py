"""What both ends of the channels agree on. Times are in bytes: a byte is one tick, or eight where bits are sent."""

SILENCE = ord(" ")
#: The teacher leaves no gap this long inside a message, so a learner that hears one may speak.
PAUSE = 4
#: The teacher judges a reply once both channels have been silent for this long.
PATIENCE = 8


def decode(symbols: bytes | bytearray) -> str:
    """Text for bytes from a channel, where a learner may have put anything."""
    return symbols.decode("utf-8", errors="replace")
