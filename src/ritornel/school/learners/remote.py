"""A learner in another process, and perhaps another language, reached through CommAI-env's ZeroMQ messages.

On a PAIR socket the learner sends `hello` once. On every tick it is sent the reward as decimal text and then a symbol,
and sends a symbol back. A symbol is "0" or "1", or the one character whose code is the byte, in UTF-8.
"""

from typing import NoReturn

from ritornel.errors import InputError, require_extra
from ritornel.school.channel import decode
from ritornel.school.learners.base import Learner

LOOPBACK = "tcp://127.0.0.1:5556"
TIMEOUT = 30.0
_LONGEST_MESSAGE = 1024


class RemoteLearner(Learner):
    """Binds `address` and relays the ticks, waiting `timeout` seconds at most for each message. Close it afterwards."""

    takes_bits = True

    def __init__(self, address: str = LOOPBACK, timeout: float = TIMEOUT, bits: bool = False) -> None:
        if not 0 < timeout <= 1e6:
            raise InputError(f"the time-out is a number of seconds above 0 and up to a million, not {timeout}")
        self._zmq = zmq = require_extra("zmq", "school")
        self._timeout = timeout
        self._symbols = [symbol.encode() for symbol in ("01" if bits else map(chr, range(256)))]
        self._codes = {symbol: code for code, symbol in enumerate(self._symbols)}
        self._greeted = False
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.PAIR)
        self._socket.rcvtimeo = self._socket.sndtimeo = max(1, round(timeout * 1000))
        self._socket.linger = 0
        self._socket.maxmsgsize = _LONGEST_MESSAGE
        try:
            self._socket.bind(address)
        except zmq.ZMQError as error:
            self.close()
            cause = zmq.strerror(error.errno)
            raise InputError(f"cannot listen here: {cause}; an address looks like {LOOPBACK}", address) from None
        self.address = decode(self._socket.last_endpoint)

    def step(self, symbol: int, reward: int) -> int:
        try:
            if not self._greeted:
                if (greeting := self._socket.recv()) != b"hello":
                    self._refuse(greeting, "'hello'")
                self._greeted = True
            self._socket.send(b"%d" % reward)
            self._socket.send(self._symbols[symbol])
            said = self._socket.recv()
        except self._zmq.Again:
            missing = "the learner sent nothing" if self._greeted else "no learner said hello"
            raise InputError(f"{missing} within {self._timeout:g} s", self.address) from None
        if said not in self._codes:
            self._refuse(said, "'0' or '1'" if len(self._codes) == 2 else "one character with a code below 256")
        return self._codes[said]

    def close(self) -> None:
        self._socket.close()
        self._context.term()

    def _refuse(self, message: bytes, expected: str) -> NoReturn:
        raise InputError(f"the learner sent {decode(message)[:40]!r}, not {expected}", self.address)
