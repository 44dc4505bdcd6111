"""The paper and the theorem behind a claim.

A bound's `source` is short, and "Theorem 1" is in both papers, so the agent's class decides.
"""

from dataclasses import dataclass, replace

from rl_sweeps.stats.finding import Finding


@dataclass(frozen=True)
class Citation:
    authors: str
    short_authors: str
    year: int
    title: str
    result: str = ""
    """Such as 'Theorem 1'."""
    remark: str = ""

    def of(self, result: str, remark: str = "") -> "Citation":
        return replace(self, result=result, remark=remark)

    @property
    def short(self) -> str:
        return f"{self.short_authors}, {self.result or self.year}"

    @property
    def in_a_sentence(self) -> str:
        return " of ".join(filter(None, [self.result, f"{self.authors} ({self.year})"]))


_LIU = Citation(
    "Liu, Viano and Cevher",
    "Liu et al.",
    2022,
    "Understanding Deep Neural Function Approximation in Reinforcement Learning via "
    "ε-Greedy Exploration",
)
_LI = Citation(
    "Li, Xu and Yu",
    "Li, Xu and Yu",
    2022,
    "A Note on Target Q-Learning for Solving Finite MDPs with a Generative Oracle",
)
_TABULATED = f"The rate is as Table 1 of {_LI.in_a_sentence} gives it."
LOWER_BOUND = Citation(
    "Azar, Munos and Kappen",
    "Azar et al.",
    2013,
    "Minimax PAC Bounds on the Sample Complexity of Reinforcement Learning with a Generative Model",
    remark=_TABULATED,
)
# By the name of the packaged agent's class, and the source that its bounds give.
_CITATIONS = {
    ("DnnVI", "Theorem 1"): _LIU.of("Theorem 1"),
    ("SnnVI", "Theorem 2"): _LIU.of("Theorem 2"),
    ("EpsGreedy", "Theorem 1"): _LIU.of(
        "Theorem 1", "It is stated for networks, and applied here to an exact table."
    ),
    ("HistogramVI", "Theorem 1"): _LIU.of(
        "Theorem 1", "It is stated for networks, and applied here to a histogram."
    ),
    ("Ucbvi", "Azar et al."): (
        _AZAR := Citation(
            "Azar, Osband and Munos",
            "Azar et al.",
            2017,
            "Minimax Regret Bounds for Reinforcement Learning",
            "Theorem 1",
        )
    ),
    ("Ucbvi", "Azar et al., second term"): _AZAR.of(
        "Theorem 1", "At this T its second term, H^2 S^2 A, is the larger one."
    ),
    ("Ucbvi", "Auer et al."): Citation(
        "Auer, Cesa-Bianchi and Fischer",
        "Auer et al.",
        2002,
        "Finite-Time Analysis of the Multiarmed Bandit Problem",
        "Theorem 1",
        "It is stated for UCB1, whose bonus has the same form.",
    ),
    ("QUcb", "Jin et al."): Citation(
        "Jin, Allen-Zhu, Bubeck and Jordan",
        "Jin et al.",
        2018,
        "Is Q-Learning Provably Efficient?",
        "Theorem 1",
    ),
    ("Psrl", "Osband et al."): Citation(
        "Osband, Russo and Van Roy",
        "Osband et al.",
        2013,
        "(More) Efficient Reinforcement Learning via Posterior Sampling",
        "Theorem 1",
    ),
    ("LsviUcb", "Jin et al."): Citation(
        "Jin, Yang, Wang and Jordan",
        "Jin et al.",
        2020,
        "Provably Efficient Reinforcement Learning with Linear Function Approximation",
        "Theorem 3.1",
    ),
    ("StoTQ", "Theorem 1"): _LI.of("Theorem 1"),
    ("SeqTQ", "Theorem 2"): _LI.of("Theorem 2"),
    ("SeqTQ", "Theorem 3"): _LI.of("Theorem 3"),
    ("VrTQ", "Remark 2's conjecture"): _LI.of("Remark 2", "It is a conjecture, and has no proof."),
    ("PhasedQ", "Kearns and Singh"): Citation(
        "Kearns and Singh",
        "Kearns and Singh",
        1999,
        "Finite-Sample Convergence Rates for Q-Learning and Indirect Algorithms",
        remark=_TABULATED,
    ),
    ("QLearning", "Li et al."): Citation(
        "Li, Cai, Chen, Gu, Wei and Chi",
        "Li et al.",
        2021,
        "Is Q-Learning Minimax Optimal? A Tight Sample Complexity Analysis",
        remark=_TABULATED,
    ),
    ("QLearning", "Wainwright"): Citation(
        "Wainwright",
        "Wainwright",
        2019,
        "Stochastic Approximation with Cone-Contractive Operators: Sharp Bounds for Q-Learning",
        remark=_TABULATED,
    ),
    ("VrQ", "Wainwright"): Citation(
        "Wainwright", "Wainwright", 2019, "Variance-Reduced Q-Learning Is Minimax Optimal"
    ),
}


def citation(finding: Finding) -> Citation | None:
    """None for a user's own claim, whatever its text says."""
    if not finding.bound:
        return None
    # Where several scales move together, the source goes on: 'Azar et al. in T and states'.
    source, _, moving = finding.bound.source.partition(" in ")
    found = _CITATIONS.get((finding.author, source))
    if found and moving:
        added = f"Its exponents in {moving} are added up, since they move together here."
        return found.of(found.result, f"{found.remark} {added}".strip())
    return found


def short_source(finding: Finding) -> str:
    """For a legend or a table."""
    if found := citation(finding):
        return found.short
    return finding.bound.source if finding.bound else ""
