_target_: rl_sweeps.envs.finite.bandit.Bandit
H: 1
gamma: 0.9              # for oracle agents
arms: 2
gap: null               # by how much the best arm beats 1/2; null: the worst of a grid, at each T
instance: null          # null: seed i plays random instance i. A number: all play that one
