_target_: rl_sweeps.envs.finite.leaky.Sieve
gamma: 0.9              # over 0.25
holes: 8.0              # leaks in 1/(1-gamma) steps
ties: 16                # identical actions
copies: 1               # independent replicas, which scale the size alone
