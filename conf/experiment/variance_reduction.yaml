# @package _global_
# Does vr_tq reach the lower bound on the tied instance, as Remark 2 conjectures?
every_grid:
  env: leaky
  env.ties: 2
  env.gamma: [0.9, 0.95, 0.975, 0.9875, 0.99375]
  accuracy: 0.1
  seeds.count: 64
grids:
  - {agent: [seq_tq, vr_tq], env.ties: [1, 2]}
  - {agent: vr_tq, agent.inner_power: [1, 3]}
  - {agent: vr_q, env.gamma: [0.9, 0.95, 0.975, 0.9875]}   # Its inner loop runs sample by sample.
