mode: offline
project: null           # null: $WANDB_PROJECT, or else rl-sweeps
entity: null            # null: $WANDB_ENTITY, or else your default one
runs: series            # a W&B run for each series, or for each seed
group: null             # null: each series is a group
tags: []
