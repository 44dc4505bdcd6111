# @package _global_
# Under a fixed parameter budget, where is the best depth, by alpha?
every_grid:
  agent: dnn_vi
  agent.nonzeros_per_unit: null   # Dense, so that the budget is the only limit on size.
  env: besov
  architecture: budget
  architecture.max_width: 1024
  seeds.count: 16
  T: [500, 2000, 8000]
grids:
  - {env.alpha: [0.5, 1, 2], architecture.depth: [2, 3, 4, 6, 9]}
