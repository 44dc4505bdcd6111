# @package _global_
# Do regret and TD error fall faster as alpha grows? Does depth help where roughness is local?
every_grid:
  agent: dnn_vi
  env: besov
  seeds.count: 16
  T: [500, 1600, 5000, 16000]
grids:
  - env.alpha: [0.5, 1, 2, 4]
  - env.spots: [0, 2]
    architecture: fixed
    architecture.width: 48
    architecture.depth: [2, 4]
