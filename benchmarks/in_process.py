"""The work that `peers.py` times after start-up, each piece in a process of its own so that its memory is its own.

python benchmarks/in_process.py NAME ARGUMENT...
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path


def timed(name: str, work: Callable[[], object]) -> object:
    started = time.perf_counter()
    result = work()
    print(name, time.perf_counter() - started)
    return result


def our_steps(model_path: str, text: str, count: str) -> None:
    import ritornel

    model = ritornel.load(model_path)
    print("hidden", model.info()["settings"]["hidden"], "outcomes", len(model.vocabulary) + 1)
    stream, symbols = model.stream(), Path(text).read_text().split()[: int(count)]
    stream.feed(symbols[0])
    timed("seconds", lambda: [stream.feed(symbol) for symbol in symbols])


def torch_steps(hidden: str, outcomes: str, count: str) -> None:
    import torch

    size = int(hidden)
    lstm, output, state = torch.nn.LSTM(size, size), torch.nn.Linear(size, int(outcomes)), None
    inputs = torch.randn(1, 1, size)

    def step() -> float:
        nonlocal state
        values, state = lstm(inputs, state)
        return output(values).log_softmax(-1)[0, 0, 1].item()

    with torch.inference_mode():
        step()
        timed("seconds", lambda: [step() for _ in range(int(count))])


def products() -> None:
    """The best rate of large matrix products, in GFLOPS, on the threads that the environment allows."""
    import torch

    matrices, rates = torch.randn(3, 2048, 2048), []
    for _ in range(8):
        started = time.perf_counter()
        torch.mm(*matrices[:2], out=matrices[2])
        rates.append(2 * 2048**3 / (time.perf_counter() - started) / 1e9)
    print("peak", max(rates))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
