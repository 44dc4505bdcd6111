# @package _global_
# Is StoTQ quadratic in size? Is SeqTQ's h^4 tight, and does variance reduction reach h^3?
every_grid:
  env: leaky
  env.ties: 2
  seeds.first: 300000
grids:
  - {agent: [sto_tq, seq_tq], env.gamma: 0.8, env.copies: [64, 256, 1024], accuracy: 0.2, seeds.count: 16}
  - {agent: [seq_tq, vr_tq], env.gamma: [0.9, 0.96, 0.984, 0.9936], accuracy: 0.01, seeds.count: 256}
  - agent: vr_tq
    agent.inner_power: [0.5, 1, 2]
    env: sieve
    env.ties: 16
    env.gamma: [0.984, 0.9936, 0.99744]
    accuracy: 0.01
    seeds.count: 32
