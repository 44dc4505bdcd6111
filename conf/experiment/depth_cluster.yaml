# @package _global_
defaults: [depth, _self_]
every_grid:
  seeds.count: 64
  T: [500, 2000, 8000, 32000, 128000]
  architecture.parameters: [4096, 65536]
  architecture.max_width: 16384
