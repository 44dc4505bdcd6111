# @package _global_
# What does epsilon-greedy pay against UCBVI, PSRL and q_ucb, in T, H, states and actions?
every_grid:
  env: needle
  seeds.first: 300000
  seeds.count: 16
  seeds.screen: 4
grids:
  - {agent: &far [eps_greedy, ucbvi], T: [1e8, 1e10, 1e12], seeds.half_width: 0.02, seeds.screen: 8}
  - {agent: *far, T: 1e9, env.H: [4, 12, 36]}
  - {agent: *far, T: 1e9, env.states: [4, 12, 36]}
  - {agent: *far, T: 1e9, env.states: 1, env.H: 2, env.actions: [4, 16, 64]}
  # These two cannot go so far.
  - {agent: [eps_greedy, ucbvi, psrl, q_ucb], T: [16000, 128000, 1024000], env.H: 2}
  - {agent: &near [psrl, q_ucb], T: 256000, env.H: [4, 8, 16]}
  - {agent: *near, T: 512000, env.H: 2, env.states: [4, 12, 36]}
  - {agent: *near, T: 512000, env.H: 2, env.states: 1, env.actions: [16, 32, 64]}
