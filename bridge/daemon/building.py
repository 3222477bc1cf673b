"""Makes sessions, new or from what was saved. This can take seconds."""

import functools
from dataclasses import replace

from bridge.daemon.session import Session
from bridge.dodge.task import Observer, dodge_problem
from bridge.protocol.errors import Code, ProtocolError
from bridge.storage.brain import Brain
from bridge.storage.snapshot import Setup, Snapshot
from controllers import Spec
from controllers.loading import catalogue
from controllers.loading.spec import for_stored

MAX_STATE = 512 << 20
"""The bytes of a session's learners, all of which are copied and written at each save."""


@functools.cache
def compile_kernels(spec: Spec) -> None:
    """Plays a tick for nobody, so that no bot's first tick waits for the compiler."""
    problem = dodge_problem()
    task = Observer(problem, 1, 1.0)
    task.observe(follows=False)
    if catalogue.find(spec.name):
        spec.without_plug_ins().build(problem, [0]).act(*task.step)


def build(setup: Setup, spec: Spec, brain: Brain | None) -> Session:
    compile_kernels(spec)
    _check_size(setup, spec)
    if not brain:
        return Session.start(setup, spec)
    for_stored(brain.header.controller, spec, "The brain")
    session = Session.start(replace(setup, brain_revision=brain.header.revision), spec)
    brain.copy_into(session.controller)
    return session


def stored_spec(snapshot: Snapshot, current: Spec) -> Spec:
    """A session keeps its own controller, as long as that is built in or the daemon's too."""
    stored = snapshot.progress.setup.controller
    given = current if current.same_as(Spec.parse(stored)) else None
    return for_stored(stored, given, "The session")


def rebuild(snapshot: Snapshot, spec: Spec) -> Session:
    compile_kernels(spec)
    return Session.resume(snapshot, spec)


def _check_size(setup: Setup, spec: Spec) -> None:
    """A built-in's state never grows, so one agent tells whether all could be saved."""
    if setup.hello.agents > 1 and spec.built_in:
        each = sum(array.nbytes for array in spec.build(setup.problem, [0]).state().values())
        if each * setup.hello.agents > MAX_STATE:
            raise ProtocolError(
                Code.TOO_MANY_AGENTS,
                f"A session has room for {MAX_STATE // each} agents of {spec} on this problem; "
                "spread them over several sessions.",
            )
