name: slurm
partition: null
cpu_partition: null     # for the jobs that need no GPU; null: partition
account: null
qos: null
gpus: null              # for jobs that train networks: 1 or 0; null: 1 if device or extra asks
cpus: 1
mem_gb: null            # null: what the largest job needs
timeout_min: 120        # at the limit a job saves its state and is queued again,
max_requeues: 20        # up to this many times in a row without finishing a run
parallelism: 256        # the most jobs that run at once, over the whole sweep
max_queued: null        # the most jobs that one command queues; null: what the site allows
pack_min: 5             # short runs are packed into jobs of about this length
setup: []               # shell lines that run before each job
python: null            # the command that starts it, as in a container; null: this one
extra: {}               # more sbatch options, as in launcher.extra.mail_type=FAIL
gpu_extra: {}           # the same for GPU jobs alone, as in launcher.gpu_extra.constraint=a100
cpu_extra: {}           # for all other jobs, the collector among them
collector_extra: {}     # for the job that writes the report
wait: false             # follow the jobs with a progress bar
