"""`run --video`: a film of one episode."""

import functools
import importlib.util
import io
import itertools
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from bridge.env import Environment, Image, Step
from bridge.env.engines import find_engine
from bridge.env.loop import interact, seeds_of
from bridge.errors import BridgeError
from bridge.lab.executor import Executor, call, explained
from bridge.lab.isolation import pristine_copies
from bridge.lab.job import AnyJob
from bridge.storage.files import write_atomically
from controllers import Status

MAX_FRAMES = 4000
"""A longer episode is cut off there."""
SHORTEST_GIF_FRAME = 20
"""Milliseconds. Browsers show a shorter frame for much longer."""


def check_video(path: Path, job: AnyJob) -> None:
    """Raises unless such a film can be made and kept there."""
    if path.suffix.lower() not in _ENCODERS or path.is_dir():
        raise BridgeError(f"{path} is no name for a video; give one that ends in .gif or .mp4.")
    if path.suffix.lower() == ".mp4" and not importlib.util.find_spec("av"):
        raise BridgeError(
            "An .mp4 needs PyAV; film a .gif or, in the checkout, run: pip install '.[video]'"
        )
    if find_engine(job.engine).connector:
        raise BridgeError(f"{job.engine} gives no pictures to film; use another engine.")


def save_video(
    path: Path, job: AnyJob, seed: int, executor: Executor, timeout: float | None
) -> None:
    """Films the first whole episode after a run's steps, when a learner has learned."""
    action = functools.partial(_film, path.suffix.lower(), seed)
    video = call(executor, action, job, timeout)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, video)


def _film(suffix: str, seed: int, job: AnyJob) -> bytes:
    with (
        explained(job),
        pristine_copies(job, job.parts)(seed) as copy,
        copy.open(job.games) as environment,
    ):
        steps = interact(environment, copy.build(environment, seed), seeds_of(seed, job.games))
        frames = itertools.islice(_frames(environment, steps, job.steps), MAX_FRAMES)
        first = next(frames)  # by now the period is settled
        return _ENCODERS[suffix](first, frames, environment.period)


def _frames(environment: Environment, steps: Iterator[Step], skipped: int) -> Iterator[Image]:
    filming = False
    for tick, step in enumerate(steps):
        if not tick:
            environment.render()  # if it cannot be drawn, say so at once
        filming |= step.status[0] == Status.FIRST and tick * environment.rows >= skipped
        if filming:
            yield environment.render()
            if step.status[0] >= Status.TERMINATED:
                return


def _gif(first: Image, others: Iterator[Image], period: float) -> bytes:
    import PIL.Image

    def paletted(frame: Image) -> PIL.Image.Image:
        return PIL.Image.fromarray(frame).quantize(method=PIL.Image.Quantize.FASTOCTREE)

    paletted(first).save(
        file := io.BytesIO(),
        "gif",
        save_all=True,
        append_images=map(paletted, others),
        duration=max(SHORTEST_GIF_FRAME, round(period * 1000)),
        loop=0,
        optimize=False,
    )
    return file.getvalue()


def _mp4(first: Image, others: Iterator[Image], period: float) -> bytes:
    import av

    with av.open(file := io.BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("h264", Fraction(1 / period).limit_denominator(1000))
        # The usual pixel format halves the colours' resolution, and so needs even sides.
        stream.height, stream.width = (side - side % 2 for side in first.shape[:2])
        for frame in itertools.chain([first], others):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


_ENCODERS = {".gif": _gif, ".mp4": _mp4}
