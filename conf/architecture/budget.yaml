_target_: rl_sweeps.agents.architecture.Budget
max_width: 512
parameters: 4096        # N = width^2 depth
depth: null             # null: the paper's split of N between width and depth
