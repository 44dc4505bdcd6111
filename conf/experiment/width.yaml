# @package _global_
# Is T^(d/(2 alpha + d)), or sqrt T, where more width stops helping?
every_grid:
  architecture: fixed
  seeds.count: 16
  T: [1000, 6000, 36000]
grids:
  - {agent: dnn_vi, env: besov, architecture.depth: 3, architecture.width: [4, 8, 16, 32, 64, 128]}
  - {agent: snn_vi, env: barron, architecture.depth: 2, architecture.width: [4, 8, 16, 32, 64, 128, 256]}
