# @package _global_
# On the worst lock, is the rate (K+1)/(K+2) reached by the table, and by the two networks?
every_grid:
  env: lock
  seeds.first: 300000
grids:
  - {agent: eps_greedy, env.myopia: [1, 2, 3], T: [1e8, 1e10, 1e12], seeds.half_width: 0.02}
  # The networks get the five gaps around the one that we derive to be the worst for a table.
  # One grid has two more, since its worst lay on the edge.
  - {<<: &networks {worst: env.gap, seeds.half_width: 0.03, seeds.max: 512}, agent: dnn_vi, env.myopia: 1, T: 1e8, env.gap: [0.00391, 0.00195, 0.000977, 0.000488, 0.000244]}
  - {<<: *networks, agent: dnn_vi, env.myopia: 1, T: 1e10, env.gap: [0.000977, 0.000488, 0.000244, 0.000122, 6.1e-05]}
  - {<<: *networks, agent: dnn_vi, env.myopia: 1, T: 1e12, env.gap: [0.000244, 0.000122, 6.1e-05, 3.05e-05, 1.53e-05]}
  - {<<: *networks, agent: dnn_vi, env.myopia: 2, T: 1e8, env.gap: [0.0312, 0.0156, 0.00781, 0.00391, 0.00195]}
  - {<<: *networks, agent: dnn_vi, env.myopia: 2, T: 1e10, env.gap: [0.0156, 0.00781, 0.00391, 0.00195, 0.000977]}
  - {<<: *networks, agent: dnn_vi, env.myopia: 2, T: 1e12, env.gap: [0.00391, 0.00195, 0.000977, 0.000488, 0.000244]}
  - {<<: *networks, agent: dnn_vi, env.myopia: 3, T: 1e8, env.gap: [0.5, 0.25, 0.125, 0.0625, 0.0312, 0.0156, 0.00781]}
  - {<<: *networks, agent: dnn_vi, env.myopia: 3, T: 1e10, env.gap: [0.0625, 0.0312, 0.0156, 0.00781, 0.00391]}
  - {<<: *networks, agent: dnn_vi, env.myopia: 3, T: 1e12, env.gap: [0.0312, 0.0156, 0.00781, 0.00391, 0.00195]}
  - {<<: *networks, agent: snn_vi, env.myopia: 1, T: 1e8, env.gap: [0.00195, 0.000977, 0.000488, 0.000244, 0.000122]}
  - {<<: *networks, agent: snn_vi, env.myopia: 1, T: 1e10, env.gap: [0.000244, 0.000122, 6.1e-05, 3.05e-05, 1.53e-05]}
  - {<<: *networks, agent: snn_vi, env.myopia: 1, T: 1e12, env.gap: [3.05e-05, 1.53e-05, 7.63e-06, 3.81e-06, 1.91e-06]}
  - {<<: *networks, agent: snn_vi, env.myopia: 2, T: 1e8, env.gap: [0.00781, 0.00391, 0.00195, 0.000977, 0.000488]}
  - {<<: *networks, agent: snn_vi, env.myopia: 2, T: 1e10, env.gap: [0.00195, 0.000977, 0.000488, 0.000244, 0.000122]}
  - {<<: *networks, agent: snn_vi, env.myopia: 2, T: 1e12, env.gap: [0.000244, 0.000122, 6.1e-05, 3.05e-05, 1.53e-05]}
  - {<<: *networks, agent: snn_vi, env.myopia: 3, T: 1e8, env.gap: [0.0312, 0.0156, 0.00781, 0.00391, 0.00195]}
  - {<<: *networks, agent: snn_vi, env.myopia: 3, T: 1e10, env.gap: [0.00781, 0.00391, 0.00195, 0.000977, 0.000488]}
  - {<<: *networks, agent: snn_vi, env.myopia: 3, T: 1e12, env.gap: [0.00195, 0.000977, 0.000488, 0.000244, 0.000122]}
