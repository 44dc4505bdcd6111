defaults:
  - _self_
  - agent: dnn_vi
  - env: besov
  - architecture: theory
  - trial: null
  - seeds: few
  - launcher: local
  - wandb: offline
  - experiment: null

T: 2000                 # episodes, for online agents
samples: null           # oracle calls in all, for oracle agents
accuracy: null          # instead of samples: find the samples needed for this error
ladder:                 # the budgets that accuracy= tries
  first: null           # null: 1/(1-gamma) sweeps of the state-action pairs
  cap: null             # null: by the env; at most 1e9 if run sample by sample
  ratio: 2
x: null                 # swept numeric keys to fit a slope along, such as env.gap
worst: null             # swept keys: at each point, take the value with the largest mean
best: null              # or with the smallest
quantile: null          # such as 0.9: fit a slope to that quantile over seeds too
settle: null            # minutes of one core to spend on a longer range, wider grids and more seeds
device: null            # auto, cpu or cuda; null: cpu, unless a SLURM launcher asks for GPUs
memory_gb: 8            # the most that one job may need
checkpoint_minutes: 5
out: null               # null: under outputs/, named after the command
dry_run: false          # print the plan and compute nothing
