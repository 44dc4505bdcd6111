# @package _global_
defaults: [dimension, _self_]
every_grid:
  seeds.count: 64
  T: [500, 2000, 8000, 32000, 128000]
  architecture.max_width: 2048
