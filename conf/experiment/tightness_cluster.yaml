# @package _global_
defaults: [tightness, _self_]
every_grid:
  seeds.count: 1024
grids:
  - {env.myopia: [1, 2, 3], T: [1e9, 1e11, 1e13, 1e15]}
  - &networks
    agent: [dnn_vi, snn_vi, eps_greedy]
    agent.rho: 1
    agent.refit_growth: 1.3
    env.gap: [0.25, 0.125, 0.0625, 0.03125, 0.015625, 0.0078125, 0.00390625, 0.001953125, 0.0009765625]
    worst: env.gap
    T: [2000, 16000, 128000]
  - {<<: *networks, agent: eps_greedy, agent.epsilon_decay: 0.1666666667}
