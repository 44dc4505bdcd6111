count: 32
first: 0
per_job: null           # null: by the agent and what fits in memory_gb
