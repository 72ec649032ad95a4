"""Differentiable data structures, and the one controller that drives them."""

from ritornel.nn.memories.linked_list import LinkedList
from ritornel.nn.memories.memory import Memory
from ritornel.nn.memories.queue import Queue
from ritornel.nn.memories.stack import Stack
from ritornel.nn.memories.tape import Grid, Tape

# The names are stored in model files. A symbol memory is the same structure, holding its inputs' identities.
MEMORIES: dict[str, type[Memory]] = {
    "stack": Stack,
    "list": LinkedList,
    "queue": Queue,
    "tape": Tape,
    "grid": Grid,
    "symbol-stack": Stack,
    "symbol-queue": Queue,
}
