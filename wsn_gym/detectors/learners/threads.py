"""Keeping torch to one thread where more would only wait for each other.

Its threads spin until all are done. If another program holds a core, a small network's pass then
takes several times as long as on one thread.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch

_LEAST_SHARED_ROWS = 2048


@contextmanager
def one_thread() -> Iterator[None]:
    """A context in which torch uses one thread. Afterwards it has as many as before.

    Returns:
        The context.

    Example:
        >>> import torch
        >>> with one_thread():
        ...     torch.get_num_threads()
        1
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def inference(n_rows: int) -> Iterator[None]:
    """A context for running a trained model: with no gradients, and on one thread if it is small.

    Args:
        n_rows: The number of nodes or links that the model is to read, in all networks together.

    Returns:
        The context.

    Example:
        >>> import torch
        >>> with inference(100):
        ...     torch.get_num_threads()
        1
    """
    with torch.inference_mode(), one_thread() if n_rows < _LEAST_SHARED_ROWS else nullcontext():
        yield
