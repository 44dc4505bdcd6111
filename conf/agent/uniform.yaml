_target_: rl_sweeps.agents.uniform.Uniform
