# @package _global_
# With bins, is Theorem 1's 7/9 reached at alpha = d = 1? Does another schedule give 3/4?
# Each bin is a state of needle, so their number grows with T.
# The gaps are 0.3, 0.6 and 1.2 times sqrt(states / (epsilon T)), around a pilot's worst.
every_grid:
  agent: eps_greedy
  env: needle
  env.H: 2
  env.actions: 2
  worst: env.gap
  seeds.first: 400000
  seeds.count: 256
  seeds.screen: 256
grids:
  - &theorem
    agent.epsilon_decay: 0.2222222222
    env.states: ${round:${power:0.015625,${T},0.3333333333}}
    T: 16777216
    env.gap: [0.00104, 0.00209, 0.00417]
  - {<<: *theorem, T: 1073741824, env.gap: [0.000414, 0.000828, 0.00166]}
  - {<<: *theorem, T: 68719476736, env.gap: [0.000164, 0.000328, 0.000657]}
  - &ours
    agent.epsilon_decay: 0.25
    env.states: ${round:${power:0.0625,${T},0.25}}
    T: 16777216
    env.gap: [0.00121, 0.00241, 0.00482]
  - {<<: *ours, T: 1073741824, env.gap: [0.00042, 0.00084, 0.00168]}
  - {<<: *ours, T: 68719476736, env.gap: [0.000151, 0.000301, 0.000603]}
