# @package _global_
# How does the slope move with K, from 1 to H?
every_grid:
  seeds.count: 32
  seeds.per_job: 32
  T: [500, 2000, 8000, 32000, 128000]
grids:
  - {agent: dnn_vi, env: chain, env.H: 5, env.myopia: [1, 2, 3, 4, 5]}
