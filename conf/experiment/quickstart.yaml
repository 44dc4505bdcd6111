# @package _global_
# The four agents of the two papers, each on an env that its theorem covers, and the control.
grids:
  - {agent: dnn_vi, env: besov, T: [250, 800, 2500, 8000]}
  - {agent: snn_vi, env: barron, T: [500, 1600, 5000, 16000]}
  - {agent: uniform, env: besov, T: [250, 800, 2500, 8000]}
  - {agent: [sto_tq, seq_tq], env: garnet, samples: [1e5, 1e6, 1e7, 1e8]}
