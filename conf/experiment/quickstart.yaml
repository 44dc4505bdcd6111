# @package _global_
# A worst case, and then the four agents of the two papers, each on an env that its theorem covers.
grids:
  - {agent: [eps_greedy, ucbvi], env: lock, T: [1e8, 1e10, 1e12], seeds.half_width: 0.03}
  - {agent: dnn_vi, env: besov, T: [250, 800, 2500]}
  - {agent: snn_vi, env: barron, T: [500, 1600, 5000]}
  - {agent: uniform, env: besov, T: [250, 800, 2500]}
  - {agent: [sto_tq, seq_tq], env: garnet, samples: [1e5, 1e6, 1e7, 1e8]}
