# @package _global_
defaults: [variance_reduction, _self_]
every_grid:
  seeds.count: 256
  env.gamma: [0.9, 0.95, 0.975, 0.9875, 0.99375, 0.996875, 0.9984375]
