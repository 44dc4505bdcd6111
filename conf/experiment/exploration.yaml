# @package _global_
# Which decay of epsilon is best, against the theorem's? What does the replay ratio cost?
every_grid:
  agent: dnn_vi
  seeds.count: 16
  T: [1000, 3000, 9000]
grids:
  - {env: [besov, chain], agent.epsilon_decay: [0, 0.125, 0.25, 0.5, 0.75, 1, 1.5]}
  - {env: besov, agent.rho: [0.03, 0.1, 0.3, 0.9]}
