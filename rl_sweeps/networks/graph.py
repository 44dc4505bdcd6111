"""Runs a step as a CUDA graph: one launch, where its kernels would take dozens."""

import threading
from collections.abc import Callable
from contextlib import suppress

import torch
from torch import Tensor


class _Recorder(threading.local):
    """Holds the one graph in use, which dies only when the next step is about to warm up.

    In some versions of torch a dying graph frees the cuBLAS workspace of its stream, which any
    other graph from there still points to. And one that dies during a capture breaks it.
    """

    stream: torch.cuda.Stream | None = None
    graph: torch.cuda.CUDAGraph | None = None
    owner: object = None
    first: torch.cuda.CUDAGraph | None = None
    """Keeps alive the memory pool that they share. A pool of its own would outlast each graph."""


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
        self._name = object()

    def _capture(self) -> None:
        # Not `torch.cuda.graph`, which makes the host wait for the GPU and empties torch's cache.
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(pool=_recorder.first.pool() if _recorder.first else None)
        try:
            self._step(*self._arguments)
        finally:
            graph.capture_end()
        _recorder.graph, _recorder.first = graph, _recorder.first or graph

    def __call__(self, *arguments: Tensor) -> None:
        if _recorder.owner is not self._name:
            _recorder.graph, _recorder.owner = None, self._name
            self._arguments = [argument.clone() for argument in arguments]
            _aside(lambda: self._step(*self._arguments))
            return
        for kept, argument in zip(self._arguments, arguments, strict=True):
            kept.copy_(argument)
        if _recorder.graph is None:
            with suppress(torch.OutOfMemoryError):
                _aside(self._capture)
        if _recorder.graph is None:  # During a capture, torch cannot free its own cache.
            torch.cuda.empty_cache()
            _aside(self._capture)
        assert _recorder.graph is not None
        _recorder.graph.replay()
