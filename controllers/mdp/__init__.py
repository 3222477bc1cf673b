"""Solvers and learners for Markov decision problems, after Van Dam and Briggs (2004)."""

from controllers.mdp.adp import AdaptiveDynamicProgramming
from controllers.mdp.catalogue import LEARNERS, build_learner
from controllers.mdp.cpi import ContinuousPolicyIteration
from controllers.mdp.exact import evaluate
from controllers.mdp.learner import Learner, MDPTask
from controllers.mdp.model import MDP, NoFiniteAnswer
from controllers.mdp.sampling import DirectEstimation, TemporalDifference
from controllers.mdp.solvers import (
    SOLVERS,
    Solution,
    modified_policy_iteration,
    policy_iteration,
    solve,
    value_iteration,
)
from controllers.mdp.trials import rms_error, run_trial
from controllers.mdp.world import Percept, SimulatedWorld, World

__all__ = [
    "LEARNERS",
    "MDP",
    "SOLVERS",
    "AdaptiveDynamicProgramming",
    "ContinuousPolicyIteration",
    "DirectEstimation",
    "Learner",
    "MDPTask",
    "NoFiniteAnswer",
    "Percept",
    "SimulatedWorld",
    "Solution",
    "TemporalDifference",
    "World",
    "build_learner",
    "evaluate",
    "modified_policy_iteration",
    "policy_iteration",
    "rms_error",
    "run_trial",
    "solve",
    "value_iteration",
]
