import threading
from contextlib import closing, contextmanager

import pytest
import zmq
from school.school_solvers import solver

from ritornel.errors import InputError
from ritornel.school import run
from ritornel.school.learners.base import OverBits
from ritornel.school.learners.remote import RemoteLearner

ANY_PORT = "tcp://127.0.0.1:*"


@contextmanager
def connected(**options):
    with (
        closing(RemoteLearner(ANY_PORT, **options)) as relay,
        zmq.Context() as context,
        context.socket(zmq.PAIR) as socket,
    ):
        socket.linger, socket.rcvtimeo = 0, 20_000
        socket.connect(relay.address)
        yield relay, socket


@pytest.mark.parametrize("bits", [False, True])
def test_a_remote_learner_does_as_a_local_one(bits):
    expected = run(solver("echo-character"), "echo-character", bits=bits)
    learner = OverBits(solver("echo-character")) if bits else solver("echo-character")
    decode, encode = (int, str) if bits else (ord, chr)

    def client(socket):
        socket.send_string("hello")
        for _ in range(expected["ticks"] + (8 if bits else 1)):
            reward = int(socket.recv_string())
            socket.send_string(encode(learner.step(decode(socket.recv_string()), reward)))

    with connected(bits=bits) as (relay, socket):
        thread = threading.Thread(target=client, args=(socket,))
        thread.start()
        results = run(relay, "echo-character", bits=bits)
        thread.join()
    assert results == expected
    assert results["passed"] == 1


@pytest.mark.parametrize(
    ("messages", "timeout", "cause"),
    [
        ([], 0.05, "no learner said hello within 0.05 s"),
        ([b"hello"], 1, "sent nothing within 1 s"),
        ([b"hi"], 20, "sent 'hi', not 'hello'"),
        ([b"hello", b"ab"], 20, "sent 'ab', not one character"),
        ([b"hello", b"\xff"], 20, "not one character"),
    ],
)
def test_a_silent_or_confused_learner_is_reported(messages, timeout, cause):
    with connected(timeout=timeout) as (relay, socket):
        for message in messages:
            socket.send(message)
        with pytest.raises(InputError, match=cause):
            relay.step(65, 0)


def test_a_port_in_use_is_reported():
    with closing(RemoteLearner(ANY_PORT)) as first, pytest.raises(InputError, match="cannot listen here"):
        RemoteLearner(first.address)


def test_the_default_address_is_loopback(monkeypatch):
    asked, bind = [], zmq.Socket.bind
    monkeypatch.setattr(zmq.Socket, "bind", lambda socket, address: asked.append(address) or bind(socket, ANY_PORT))
    RemoteLearner().close()
    assert asked == ["tcp://127.0.0.1:5556"]
