# @package _global_
defaults: [smoothness, _self_]
every_grid:
  seeds.count: 64
  T: [500, 2000, 8000, 32000, 128000]
