# @package _global_
# Epsilon-greedy value iteration against DQN, UCBVI and LSVI-UCB.
every_grid:
  seeds.count: 16
  seeds.per_job: 16
  T: [500, 1600, 5000, 16000]
grids:
  - {agent: [dnn_vi, dqn], env: [garnet, linear]}
  - {agent: ucbvi, env: garnet, agent.bonus: [0.1, 0.3, 1]}
  - {agent: lsvi_ucb, env: linear, agent.bonus: [0.1, 0.3, 1]}
  - {agent: [dnn_vi, dqn, ucbvi], env: chain, env.myopia: 4}
