"""Runs a step as a CUDA graph: one launch, where its kernels would take dozens."""

import threading
from collections.abc import Callable

import torch
from torch import Tensor


class _Recorder(threading.local):
    """Graphs share a stream and a memory pool, or each would hold its memory to the end."""

    stream: torch.cuda.Stream | None = None
    latest: torch.cuda.CUDAGraph | None = None


_recorder = _Recorder()


def _aside(work: Callable[[], None]) -> None:
    """On a stream of its own, as capture requires. The streams wait for each other on the GPU."""
    usual = torch.cuda.current_stream()
    if _recorder.stream is None:
        _recorder.stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    _recorder.stream.wait_stream(usual)
    with torch.cuda.stream(_recorder.stream):
        work()
    usual.wait_stream(_recorder.stream)


class Graphed:
    """`step`, for arguments of fixed shapes. It must keep no tensor that it makes.

    The first call runs as usual, so that cuBLAS can set itself up. The second is captured.
    """

    def __init__(self, step: Callable[..., None]) -> None:
        self._step = step
        self._arguments: list[Tensor] = []
        self._graph: torch.cuda.CUDAGraph | None = None

    def _capture(self) -> None:
        # Not `torch.cuda.graph`, which makes the host wait for the GPU and empties torch's cache.
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(pool=_recorder.latest.pool() if _recorder.latest else None)
        try:
            self._step(*self._arguments)
        finally:
            graph.capture_end()
        self._graph = _recorder.latest = graph

    def __call__(self, *arguments: Tensor) -> None:
        if not self._arguments:
            self._arguments = [argument.clone() for argument in arguments]
            _aside(lambda: self._step(*self._arguments))
            return
        for kept, argument in zip(self._arguments, arguments, strict=True):
            kept.copy_(argument)
        if self._graph is None:
            _aside(self._capture)
        assert self._graph is not None
        self._graph.replay()
