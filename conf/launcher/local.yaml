name: local
workers: null           # null: as many as the cores and the memory allow
threads: 1              # for each worker
