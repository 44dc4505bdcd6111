# @package _global_
# Must width grow as the theorems say? Does the best depth grow with alpha?
every_grid:
  seeds.first: 300000
  seeds.count: 16
grids:
  - &widths
    agent: dnn_vi
    env: besov
    architecture: fixed
    architecture.depth: 3
    architecture.width: [3, 6, 12, 24, 48]
    T: [1000, 4000, 16000]
  - {<<: *widths, agent: snn_vi, env: barron, architecture.depth: 2, architecture.width: [4, 16, 64, 256]}
  - agent: dnn_vi
    agent.nonzeros_per_unit: null   # Dense, so that the budget is the only limit on size.
    env: besov
    env.alpha: [0.5, 2]
    architecture: budget
    architecture.parameters: 1024
    architecture.max_width: 1024
    architecture.depth: [2, 3, 5, 8]
    T: 16000
