"""Verdicts and terms, for a reader who knows neither the tool nor the papers."""

from collections.abc import Sequence

from rl_sweeps.core.cell import Cell
from rl_sweeps.core.keys import EPISODES, SAMPLES
from rl_sweeps.stats.table import Block

# The terminal gives each one's first sentence.
VERDICTS = {
    "matches": "The measured rate is the claimed one. The whole interval lies within 0.05 of the "
    "theory's exponent (0.25 for samples needed and episodes to solve).",
    "below": "Better than the claim, on these problems and this range. That is no contradiction, "
    "since a bound is about the worst case.",
    "transient": "Better than the claim, but only for now. One of the two parts of regret, mostly "
    "the forced one, has the bound's exponent and is catching up.",
    "forced": "About the claimed rate, but mostly the cost of epsilon's random actions. That says "
    "nothing about learning: read the greedy part.",
    "consistent": "It agrees with the claim, but the interval is too wide to call it a match.",
    "within_logs": "Over the claimed exponent, by no more than the bound's logarithms explain.",
    "above": "Worse than the claim on this range, by more than its logarithms explain.",
    "linear": "It grows in proportion, as the regret of an agent that learns nothing does.",
    "no_theory": "No claim covers this agent on this problem, so the slope stands alone.",
    "inconclusive": "The data cannot settle it, so its slope is no result. A note says why. Such a "
    "slope stands in parentheses, and its points are drawn hollow.",
    "exact": "Every mean is zero, within rounding, so there is no slope.",
    "higher": "Of two agents, the first has the larger exponent, so it scales worse.",
    "lower": "Of two agents, the first has the smaller exponent, so it scales better.",
    "same": "Two agents' exponents differ by at most 0.05 (0.25 for samples needed and episodes "
    "to solve).",
    "stale": "The code or an input has changed since these runs were computed.",
}
OPTIONS = {
    "agent": {
        "dnn_vi": "DNN-VI: it fits a deep network to the values of its actions, and takes the best "
        "one except with chance epsilon.",
        "snn_vi": "SNN-VI: as DNN-VI, with a network of one hidden layer.",
        "dqn": "Deep Q-learning as it is used in practice: a replay buffer and a target network.",
        "eps_greedy": "Epsilon-greedy on a table: it takes the action that looks best, except "
        "with chance epsilon.",
        "histogram_vi": "Epsilon-greedy on a table of bins, which cut up a continuous state.",
        "uniform": "It acts at random and learns nothing. It is there as a control.",
        "ucbvi": "UCBVI: it adds a bonus to actions that it has seldom tried, and plans with that.",
        "q_ucb": "Q-learning with a bonus for actions that it has seldom tried.",
        "psrl": "Posterior sampling: it draws a plausible problem, and plays the best way for it.",
        "lsvi_ucb": "A linear fit of the values, with a bonus where it is unsure.",
        "sto_tq": "StoTQ: Q-learning toward a frozen target, a random state and action at a time.",
        "seq_tq": "SeqTQ: Q-learning toward a frozen target, on all states and actions in turn.",
        "vr_tq": "SeqTQ with variance reduction: it reuses one accurate estimate many times.",
        "q_learning": "Plain Q-learning, on all states and actions at once.",
        "vr_q": "Q-learning with variance reduction.",
        "phased_q": "Value iteration with fresh samples for each step.",
    },
    "env": {
        "lock": "A tiny problem: a safe reward, or a coin behind some moves that must be right.",
        "needle": "Many states and actions. One action in each state is a little better.",
        "bandit": "One choice among coins, of which one is a little better.",
        "bumps": "A smooth problem whose best action changes with small bumps in the state.",
        "besov": "A continuous state, with rewards and moves of smoothness alpha.",
        "barron": "A continuous state, with values that a two-layer network can represent.",
        "linear": "A continuous state, with values that are linear in it.",
        "chain": "States in a row, with the reward at its far end.",
        "river_swim": "States in a row, with a current that pushes away from the large reward.",
        "deep_sea": "A grid in which only one sequence of moves finds the reward.",
        "garnet": "A finite problem drawn at random.",
        "leaky": "A small problem that is as hard as any for estimating values from samples.",
        "sieve": "A small problem on which variance reduction fails if its inner loops are short.",
        "gymnasium": "A finite problem from the Gymnasium library.",
        "file": "A finite problem from a file of the user's.",
    },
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
    "claim, bound": "A statement that a measure grows at most as some power of the scale. It is "
    "kept if the slope is not over that power, and broken if it is, on this range at least.",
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
    "geometric mean": "The mean on a logarithmic scale. A joint fit takes it over its other axes.",
    "grid, edge": "The values that were tried. If the chosen one is at an end, a better one may "
    "lie beyond.",
    "half-width": "Half the length of an interval.",
    "stuck": "A run that stays on a poor action for good, after bad luck at the start.",
    "as good": "Settings that the seeds cannot tell from the best one.",
    "theory's choice": "The setting that the theorem's proof takes.",
    "assumed": "The facts about the problem from which the theory's exponent was worked out.",
    "accepted": "Runs of earlier code, kept since a rerun of a few seeds gave the same numbers.",
    "from, env_from": "The folder that runs came from, where their code or their envs differ.",
    "Q": "An action's value: all the reward that follows it, with the best play after it.",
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
        "effort": "How long a network is trained. If more would move a slope, that is no result.",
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


def terms(blocks: Sequence[Block], cells: Sequence[Cell]) -> dict[str, str]:
    """Those for the agents, envs and kinds of trial that ran, and for their measures."""
    chosen = dict.fromkeys(pair for cell in cells for pair in cell.recipe.options.items())
    found = {o: words for group, o in chosen if (words := OPTIONS.get(group, {}).get(o))}
    found = {f"{o} (env)" if o in VERDICTS else o: words for o, words in found.items()} | _GENERAL
    for key in dict.fromkeys(block.position.budget_key for block in blocks):
        found |= _BY_BUDGET.get(key, {})
    measures = {m.name: m for block in blocks for m in block.claims.measures}.values()
    return found | {measure.title: measure.meaning for measure in measures if measure.meaning}
