_target_: rl_sweeps.envs.finite.file.File
H: 10                   # for online agents. If P changes with the step, its number of steps
gamma: 0.9              # for oracle agents
path: null              # an .npz file with arrays P, R and, if wanted, start
layout: null            # SAS or ASS, where P's shape allows both
