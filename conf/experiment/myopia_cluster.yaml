# @package _global_
defaults: [myopia, _self_]
every_grid:
  seeds.count: 256
  seeds.per_job: null
  T: [2000, 8000, 32000, 128000, 512000, 2048000]
