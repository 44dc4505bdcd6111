# @package _global_
# On lock, is the worst case (K+1)/(K+2)? Do DNN-VI and SNN-VI follow the exact table?
every_grid:
  agent: eps_greedy
  env: lock
  seeds.first: 100000
grids:
  - {env.myopia: [1, 2, 3], T: [1e8, 1e10, 1e12], seeds.count: 256}
  # Without rho=1, a fresh mini-batch would explore too.
  - &networks
    agent: [dnn_vi, snn_vi, eps_greedy]
    worst: env.gap
    agent.rho: 1
    agent.refit_growth: 1.3
    seeds.count: 128
    T: 500
    env.gap: [0.25, 0.125, 0.0625, 0.03125, 0.015625]
  - &middle {<<: *networks, T: 4000, env.gap: [0.125, 0.0625, 0.03125, 0.015625, 0.0078125]}
  - &last {<<: *networks, T: 32000, env.gap: [0.0625, 0.03125, 0.015625, 0.0078125, 0.00390625]}
  # The table again, with the decay that Theorem 2 gives snn_vi.
  - {<<: *networks, agent: eps_greedy, agent.epsilon_decay: 0.1666666667}
  - {<<: *middle, agent: eps_greedy, agent.epsilon_decay: 0.1666666667}
  - {<<: *last, agent: eps_greedy, agent.epsilon_decay: 0.1666666667}
