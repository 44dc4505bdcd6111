# @package _global_
grids:
  # A tight bound: epsilon-greedy on the hardest of a family of small problems.
  - {agent: eps_greedy, env: lock, T: [1e8, 1e10, 1e12], seeds.half_width: 0.03}
  # A wrong agent: UCBVI without the bonus that makes it explore.
  - {agent: ucbvi, agent.bonus: 0, env: lock, env.gap: 0.25, T: [1e4, 1e5, 1e6], seeds.count: 64}
  # The four agents of the two papers.
  - {agent: [dnn_vi, snn_vi], env: lock, env.gap: 0.25, T: [4000, 16000, 64000], seeds.count: 16}
  - {agent: [sto_tq, seq_tq], env: garnet, samples: [1e5, 1e6, 1e7], seeds.count: 16}
