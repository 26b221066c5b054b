"""Fits a line by gradient descent, on batches that worker processes prepare.

    pmtap run -c examples/schedule.conf -- python3 examples/train.py [fork|spawn|forkserver]
    pmtap report runs/schedule

Totals cover every step. The schedule keeps six of them on the timeline.
"""

import multiprocessing
import random
import sys
from collections.abc import Iterator

import pmtap

Batch = list[tuple[float, float]]

EPOCHS, BATCHES, BATCH_SIZE, WORKERS = 2, 12, 1000, 2


@pmtap.region("prepare")
def prepare(index: int) -> Batch:
    source = random.Random(index)
    inputs = [source.uniform(-1, 1) for _ in range(BATCH_SIZE)]
    pmtap.count("samples", BATCH_SIZE)
    return [(x, 3 * x + source.gauss(0, 0.1)) for x in inputs]


class Loader:
    """Like PyTorch's DataLoader, it starts its workers anew for each epoch."""

    def __len__(self) -> int:
        return BATCHES

    def __iter__(self) -> Iterator[Batch]:
        with multiprocessing.Pool(WORKERS) as pool:
            yield from pool.imap(prepare, range(BATCHES))
            pool.close()
            pool.join()


def train() -> float:
    weight = 0.0
    loader = pmtap.iterate(Loader(), "load", step=True)
    for epoch in range(EPOCHS):
        pmtap.mark(f"epoch {epoch}: {len(loader)} batches")
        for batch in loader:
            with pmtap.region("forward", epoch=epoch):
                errors = [weight * x - y for x, y in batch]
                pmtap.gauge("loss", sum(error * error for error in errors) / len(batch))
            with pmtap.region("backward", epoch=epoch):
                weight -= sum(error * x for error, (x, _) in zip(errors, batch)) / len(batch)
    return weight


if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1] if len(sys.argv) > 1 else None)
    with pmtap.region("train"):
        print(f"weight: {train():.1f}")
