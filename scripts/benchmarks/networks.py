"""The agents that train networks."""

from functools import partial
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import torch
from scipy import stats

from plain.networks import PlainQNetwork
from rl_sweeps.agents.online.architecture import Fixed, Theory
from rl_sweeps.agents.online.dqn import DqnLearner
from rl_sweeps.api import make
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.networks import backend, q_network
from rl_sweeps.networks.function_class import Effort, FunctionClass
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.rng.draws import Draws
from rl_sweeps.trials import regret
from rl_sweeps.trials.online import OnlineTrial
from timing import best, in_turns, peer_rate, profile, row, timed

ENVS = {"dnn_vi": "besov", "snn_vi": "barron"}


def trial(name, T=2000, **settings):
    return OnlineTrial(
        make("agent", name, batch_size=256, refit_decay=0, effort_check=None, **settings),
        make("env", ENVS[name], instance=0),
        T,
    )


def summary(seconds, results):
    regrets = [result.measures["regret"] for result in results]
    half_width = stats.t.ppf(0.975, len(regrets) - 1) * stats.sem(regrets)
    return f"{seconds:.1f} s, regret {np.mean(regrets):.1f} ± {half_width:.1f}"


def batching():
    for name in ENVS:
        whole = trial(name)
        whole.run(range(8))  # A shorter run would leave some kernels to compile.
        ours = timed(partial(whole.run, range(8)))
        with patch.object(q_network, "QNetwork", PlainQNetwork):
            plain = timed(lambda: [whole.run([seed])[0] for seed in range(8)])  # noqa: B023
        baseline = f"torch.nn, a seed at a time: {summary(*plain)}"
        row(f"`{name}`, T=2000, 8 seeds", summary(*ours), baseline, plain[0] / ours[0])


def wide_step():
    sizes, n, steps, rng = (4, 512, 512, 512, 512, 3), 256, 200, np.random.default_rng(0)
    limits = FunctionClass(sizes)
    effort, draws = Effort(0.01, n, 0, steps), Draws(np.array([0]))
    network = q_network.QNetwork(limits, effort, False, draws)
    data = rng.random((1, 2000, 4)), rng.integers(3, size=(1, 2000)), rng.random((1, 2000))
    layers = [(torch.rand(n, a), torch.rand(a, b), torch.rand(n, b)) for a, b in pairwise(sizes)]
    products = [(x, w) for x, w, _ in layers] + [(x.T, delta) for x, _, delta in layers]
    products += [(delta, w.T) for _, w, delta in layers[1:]]
    fit = partial(best, lambda: network.fit(SquaredError(*data), 1, Checkpoint()), 1)
    multiply = partial(best, lambda: [left @ right for left, right in products], 30)
    fit_seconds, alone = in_turns([fit, multiply], 4, min)
    step = fit_seconds / steps
    baseline = f"its matrix products in torch: {1e3 * alone:.1f} ms"
    row("A step at width 512, depth 5", f"{1e3 * step:.1f} ms", baseline, alone / step)


def dqn():
    whole = OnlineTrial(
        make("agent", "dqn"), make("env", "linear", H=20, actions=2, instance=0), 2000
    )
    run = partial(whole.run, range(16))
    peers = {"Stable-Baselines3": ("stable_baselines3",)}
    peers |= {f"rejax, replay of {size:,}": ("rejax", str(size)) for size in (10_000, 1000)}

    def rate():
        return 16 * 2000 * 20 / best(run, 1)

    def training_rate():
        with patch.object(regret, "td_errors", lambda *_: None):
            return rate()

    measures = [partial(peer_rate, *arguments) for arguments in peers.values()]
    *rates, whole_rate, training = in_turns([*measures, rate, training_rate], 2, max)
    for peer, theirs in zip(peers, rates, strict=True):
        baseline = f"{peer}: {theirs / 1e3:.1f}k"
        for work, ours in {"": whole_rate, ", with no TD error": training}.items():
            shown = f"{ours / 1e3:.0f}k steps/s"
            row(f"`dqn`, 64 x 64, 16 seeds{work}", shown, baseline, ours / theirs)
    parts = {
        "updates": (DqnLearner, "update"),
        "choosing actions": (DqnLearner, "greedy_policy"),
        "the env and exact regret": (regret.Game, "play"),
        "the TD error": (regret, "td_errors"),
    }
    row("Where that time goes", profile(run, parts))


def gpu():
    if not torch.cuda.is_available():
        row("`dnn_vi` on a GPU", "no GPU here")
        return
    for name, shape in {"width 256": Fixed(width=256), "default size": Theory()}.items():
        _on_gpu(f"`dnn_vi`, T=2000, 256 seeds, {name}", shape)


def _on_gpu(work, shape):
    whole = OnlineTrial(make("agent", "dnn_vi"), make("env", "besov", instance=0), 2000, shape)
    backend.peak_bytes()
    whole.run(range(8))
    seconds, results = timed(partial(whole.run, range(8)))
    baseline = f"one core: 32 times 8 seeds' {summary(seconds, results)}"
    trial("dnn_vi", T=10).run([0], "cuda")
    on_gpu = partial(timed, partial(whole.run, range(256), "cuda"))
    graphed = on_gpu()
    peak = backend.peak_bytes() / 2**30
    ours = f"{summary(*graphed)} on {torch.cuda.get_device_name()}"
    row(work, ours, baseline, 32 * seconds / graphed[0])
    with patch.object(backend, "uses_graphs", lambda place: False):
        plain = on_gpu()
    row(work, ours, f"with no graphs: {summary(*plain)}", plain[0] / graphed[0])
    planned = 256 * whole.outline().bytes_per_seed / 2**30
    row("Its memory on the GPU", f"{peak:.1f} GB", f"the plan's estimate: {planned:.1f} GB")
