_target_: rl_sweeps.agents.online.q_ucb.QUcb
bonus: 1.0              # times sqrt(H^3 iota / t)
failure_chance: 0.05    # the p of iota = ln(S A T H / p)
