name: slurm
partition: null
cpu_partition: null     # for the jobs that need no GPU; null: partition
account: null
qos: null
gpus: null              # for jobs that train networks: 1 or 0; null: 1 if device or extra asks
cpus: 1
mem_gb: null            # null: what the largest job needs
timeout_min: 120        # at the limit a job saves its state and is queued again,
max_requeues: 20        # up to this many times
parallelism: 256        # the most jobs that run at once, over the whole sweep
pack_min: 5             # short runs are packed into jobs of about this length
setup: []               # shell lines that run before each job
extra: {}               # more sbatch options, as in launcher.extra.constraint=a100
wait: false             # follow the jobs with a progress bar
