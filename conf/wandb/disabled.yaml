mode: disabled
project: rl-sweeps
entity: null            # null: your default one
