mode: online
project: rl-sweeps
entity: null            # null: your default one
