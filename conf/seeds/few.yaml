count: 8
first: 0
per_job: null           # null: by the agent and what fits in memory_gb
half_width: null        # add seeds until every slope's interval is this narrow,
max: 1024               # or there are this many
screen: 32              # a member far from the worst case gets only this many
