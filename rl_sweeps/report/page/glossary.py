"""The page's verdicts and terms, for a reader who knows neither the tool nor the papers."""

from collections.abc import Sequence

from rl_sweeps.core.keys import EPISODES, SAMPLES
from rl_sweeps.stats.table import Block

VERDICTS = {
    "matches": "The measured rate is the claimed one: the whole interval lies within 0.05 of the "
    "theory's exponent (0.25 for samples needed and episodes to solve).",
    "below": "The agent does better than the theory promises, on these problems and this range. "
    "That is no contradiction, since a bound is about the worst case.",
    "transient": "Total regret grows more slowly than the bound only for now. One of its two "
    "parts, mostly the forced one, has the bound's exponent and is catching up.",
    "forced": "Total regret has about the claimed rate, but most of it is the cost of epsilon's "
    "random actions. That says nothing about learning: read the greedy part.",
    "consistent": "The data agree with the theory's exponent, but the interval is too wide to "
    "call it a match.",
    "within_logs": "The slope is over the theory's exponent, but by no more than the logarithms "
    "in the bound can explain.",
    "above": "The agent does worse than the theory promises on this range, by more than the "
    "logarithms in the bound can explain.",
    "linear": "It grows in proportion to the scale, as the regret of an agent that learns nothing "
    "does.",
    "no_theory": "No claim covers this agent on this problem, so the slope stands alone.",
    "inconclusive": "The data cannot settle it, and a note says why. Do not quote it as a result.",
    "exact": "Every mean is zero, within rounding, so there is no slope.",
    "higher": "Of two agents, the first has the larger exponent, so it scales worse.",
    "lower": "Of two agents, the first has the smaller exponent, so it scales better.",
    "same": "Two agents' exponents differ by at most 0.05 (0.25 for samples needed and episodes "
    "to solve).",
    "stale": "The code or an input has changed since these runs were computed.",
}
_GENERAL = {
    "agent, env": "The learning algorithm, and the problem (environment) that it is run on.",
    "trial": "An experiment of the user's own, in place of an agent and an env.",
    "run, seed": "A run is one agent on one problem with one budget. Its seed fixes its random "
    "draws, and other seeds repeat it independently.",
    "instance": "One problem drawn at random from an env. Unless one is named, each seed has its "
    "own.",
    "series": "Runs that differ only in one scale, such as the number of episodes, and the seed.",
    "measure": "What is recorded of each run, such as its regret or its error. Smaller is better.",
    "slope": "The measured exponent b, if the measure grows as the scale to the power b. It is "
    "the slope of a straight line on a plot whose axes are both logarithmic. At 0.5, four times "
    "the scale doubles the measure.",
    "95% interval": "The range that holds the true value in 19 of 20 repeats of the whole "
    "experiment. It covers the luck of the seeds, and says nothing of other ranges or problems.",
    "theory": "The exponent that a theorem, or the agent's author, claims. It is an upper bound "
    "with an unknown constant, so only the slope of its dashed line has a meaning, and not the "
    "height.",
    "verdict": "How the slope and its interval stand to the theory's exponent, in a word.",
    "in 91% of runs": "After a verdict: these seeds may have missed a rarer run that gets stuck, "
    "so the verdict is about that share of runs.",
    "tight": "A bound is tight if some problem really is as hard as it says.",
    "log allowance": "How much the logarithms in a bound can add to a slope on this range. A "
    "factor (log x)^k adds k / ln x.",
    "first half": "The slope on the smaller half of the scales alone.",
    "second half": "The slope on the larger half of the scales alone. If the halves differ "
    "clearly, the line is called curved, and one slope may mislead.",
    "slope between neighbours": "The slope from one point to the next, placed midway. If these "
    "drift, the rate has not settled.",
    "worst case, best case": "At each point several values of a setting were tried, and the one "
    "with the largest mean, or the smallest, was chosen.",
    "member, envelope": "Each value that was tried is a member. The envelope joins the chosen "
    "ones. Choosing on half the seeds and measuring on the rest shows how much of it is luck.",
    "joint fit": "Exponents in several scales at once, fitted to a full grid of them.",
    "quantile": "The 90% quantile is the value that 9 of 10 seeds stay under.",
    "difference": "The first agent's slope less the second's, on the same seeds.",
    "ratio": "The first agent's mean over the second's, at the largest scale that both have.",
    "jackknife": "Finds an interval by fitting again with each seed left out in turn.",
}
_BY_BUDGET = {
    EPISODES: {
        "T, H": "An agent plays T episodes, each of H steps.",
        "epsilon": "The chance that the agent takes a random action, in order to explore.",
        "K": "The myopia: how many lucky random actions in a row it takes to find a better policy.",
        "d": "The state's dimension, or the number of states of a finite env. A finite action "
        "adds none.",
        "alpha, Barron norm": "How smooth the problem is. A larger alpha or a smaller norm is "
        "easier to learn.",
        "gap": "How much better the best action is than the next. Its sign says which one that is.",
        "width, depth": "The units in a layer of the agent's network, and its number of layers.",
    },
    SAMPLES: {
        "samples": "How many next states the agent drew from a simulator of the problem.",
        "ladder": "Runs with ever more samples, which search for the samples needed.",
        "censored": "The ladder did not show where the error crosses the accuracy, so there is "
        "no number.",
        "gamma, horizon": "Gamma discounts later rewards. The horizon, 1/(1-gamma), is about how "
        "many steps ahead matter.",
        "size": "The number of states times the number of actions.",
        "precision": "One over the accuracy that was asked for.",
        "inner and outer iterations": "The updates toward one frozen target, and the number of "
        "such targets.",
        "lower bound": "The exponent that no algorithm can beat on the hardest problems.",
    },
}


def terms(blocks: Sequence[Block]) -> dict[str, str]:
    """Those for the kinds of trial that ran, and for their measures."""
    found = dict(_GENERAL)
    for key in dict.fromkeys(block.position.budget_key for block in blocks):
        found |= _BY_BUDGET.get(key, {})
    measures = {m.name: m for block in blocks for m in block.claims.measures}.values()
    return found | {measure.title: measure.meaning for measure in measures if measure.meaning}
