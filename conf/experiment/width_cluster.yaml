# @package _global_
defaults: [width, _self_]
every_grid:
  seeds.count: 64
  T: [1000, 6000, 36000, 216000, 1296000]
grids:
  - {agent: dnn_vi, env: besov, architecture.depth: 3, architecture.width: [8, 16, 32, 64, 128, 256, 512]}
  - {agent: snn_vi, env: barron, architecture.depth: 2, architecture.width: [8, 16, 32, 64, 128, 256, 512, 1024]}
