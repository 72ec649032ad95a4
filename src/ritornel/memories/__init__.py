"""Differentiable data structures, and the one controller that drives them, on plain arrays."""

# The names are stored in model files. A symbol memory is the same structure, holding its inputs' identities.
MEMORIES: dict[str, object] = {
    "stack": "ritornel.memories.stack:Stack",
    "list": "ritornel.memories.linked_list:LinkedList",
    "queue": "ritornel.memories.queue:Queue",
    "tape": "ritornel.memories.tape:Tape",
    "grid": "ritornel.memories.tape:Grid",
    "symbol-stack": "ritornel.memories.stack:Stack",
    "symbol-queue": "ritornel.memories.queue:Queue",
}
