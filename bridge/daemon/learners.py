"""Which learner a session gets: the one that the command line names, or else its own."""

import functools
from dataclasses import replace

import numpy as np

from bridge.daemon.codec import codec_for, load_codecs
from bridge.daemon.settings import Settings
from bridge.protocol.messages import Hello
from bridge.storage.brain import Brain, starting_brain
from bridge.storage.resolving import from_brain
from bridge.storage.snapshot import Setup
from controllers import ControllerError, Problem, Spec, Status
from controllers.loading import catalogue
from controllers.loading.spec import default_for, for_stored


def named_brain(settings: Settings, in_file: Brain | None) -> Brain | None:
    """The brain of `--brain` if that exists yet, or else the one given as `--controller`."""
    given = settings.controller and settings.controller.brain
    return in_file or (given if isinstance(given, Brain) else None)


def actions_for(settings: Settings, brain: Brain | None) -> int | None:
    """The value of `--actions`, which defaults to the brain's."""
    if settings.actions is None and brain and brain.header.problem.is_dodge:
        return brain.header.problem.discrete[0]
    return settings.actions


def spec_for_new(settings: Settings, in_file: Brain | None, problem: Problem) -> Spec:
    """The controller of a new session, before it is given any brain."""
    spec = from_brain(in_file, settings.controller) if in_file else settings.controller
    return replace(spec, brain=None, alias=None) if spec else default_for(problem)


def spec_for_resumed(settings: Settings, in_file: Brain | None, setup: Setup, ticks: int) -> Spec:
    """A saved session's own controller, unless the command line asks for another learner."""
    brain, stored = named_brain(settings, in_file), Spec.parse(setup.controller)
    given = settings.controller and spec_for_new(settings, in_file, setup.problem)
    if given and not given.same_as(stored):
        raise _wrong_learner(setup, f"the controller {stored}, not {given}", "--controller")
    if not setup.hello.problem and settings.actions not in (None, setup.problem.actions):
        has = f"{setup.problem.actions} actions, not {settings.actions}"
        raise _wrong_learner(setup, has, "--actions")
    if brain and not _holds(setup, ticks, brain, settings, in_file=brain is in_file):
        file, option = (
            (settings.brain, "--brain") if in_file else (_label(settings), "--controller")
        )
        raise _wrong_learner(setup, f"another learner than the one in {file}", option)
    return for_stored(setup.controller, given, f"The session {setup.name!r}")


def descends_from(setup: Setup, brain: Brain) -> bool:
    """Whether a brain holds nothing that the session has not learned too."""
    return brain.header.session_id == setup.id or brain.header.revision == setup.brain_revision


def ticks_ahead(brain: Brain, setup: Setup, ticks: int) -> int:
    """How much further a session had come when it wrote a brain than when it was last saved."""
    return max(0, brain.header.ticks - ticks) if brain.header.session_id == setup.id else 0


def check_at_start(settings: Settings) -> Spec:
    """Refuses options that no session could be played with, and compiles what is likely to run.

    Gives the controller that a bare hello would get.
    """
    in_file = starting_brain(settings.brain, frozen=settings.frozen)
    brain = named_brain(settings, in_file)
    for codec in load_codecs(settings.codecs):
        codec.compile()
    _, problem = codec_for(Hello(), actions_for(settings, brain), settings.codecs)
    if brain and not brain.header.problem.is_dodge:
        problem = brain.header.problem
    spec = spec_for_new(settings, in_file, problem)
    spec.check()
    if brain and (brain.header.agents == 1 or spec.shared):
        brain.start(spec.build(problem, [0]))
    elif brain:
        brain.check_problem(problem)
    try:
        rehearse(spec, problem)
    except ControllerError:
        if not _is_for_other_problems(spec, problem):
            raise
    return spec


@functools.lru_cache(maxsize=64)
def rehearse(spec: Spec, problem: Problem) -> int:
    """Plays a built-in for nobody, so that no tick waits for the compiler.

    Gives the bytes that each agent takes, or 0 where only building them all can tell.
    """
    if spec.code or not catalogue.find(spec.name) or spec.name.endswith(".onnx"):
        return 0
    try:
        controller = spec.without_plug_ins().build(problem, [0])
    except ControllerError:
        if spec.built_in:
            raise
        return 0  # its own parts do not suit the problem, but the user's may
    observations, status = np.zeros((1, problem.inputs)), np.array([Status.FIRST], np.int64)
    controller.act(observations, np.zeros(1), problem.idle_actions(1), status)
    sizes = (array.nbytes for array in controller.state().values())
    return sum(sizes) if spec.built_in and not controller.shared else 0


def _is_for_other_problems(spec: Spec, problem: Problem) -> bool:
    """Such a built-in's parameters can be checked only once a hello has brought its problem."""
    try:
        rehearse(Spec(spec.name), problem)
    except ControllerError:
        return spec.name in catalogue.BUILT_INS
    return False


def _holds(setup: Setup, ticks: int, brain: Brain, settings: Settings, *, in_file: bool) -> bool:
    """To be scored frozen, a session must be the brain. To learn on, it need only stem from it."""
    header = brain.header
    if settings.frozen:
        as_far = header.ticks if header.session_id == setup.id else 0
        return descends_from(setup, brain) and setup.learned_until(ticks) <= as_far
    same_file = in_file and settings.brain and setup.brain_file == settings.brain.resolve().as_uri()
    ours, theirs = (Spec(Spec.parse(each.controller).name) for each in (setup, header))
    replaced = header.problem.fits(setup.problem) and not ours.same_as(theirs)
    return descends_from(setup, brain) or (bool(same_file) and not replaced)


def _label(settings: Settings) -> str:
    return settings.controller.label if settings.controller else ""


def _wrong_learner(setup: Setup, has: str, option: str) -> ControllerError:
    return ControllerError(
        f"The session {setup.name!r} holds {has}; give the engine a new session name, "
        f"or start the daemon without {option} to go on with that session."
    )
