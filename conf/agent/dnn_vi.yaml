_target_: rl_sweeps.agents.online.dnn_vi.DnnVI
exploration: epsilon_greedy  # or boltzmann, or my_file.MyRule
regressor: null         # null: the paper's network. Or my_file.MyModule, or a scikit-learn class
rho: 0.9                # the share of stored episodes in each fit
refit_growth: 1.3       # refit when the data has grown by this factor; 1 is every episode
refit_decay: null       # past T0, refit_growth - 1 falls as T^-decay; null: as epsilon^K does
T0: 500                 # the T at which the schedules take their anchor values
epsilon0: 0.2
epsilon_decay: null     # epsilon = epsilon0 (T/T0)^-decay; null takes the theorem's
myopia: null            # the K to assume; null takes the env's
width0: 16
learning_rate: 0.01
batch_size: 128         # the least
steps_per_root: 6.0     # a full fit to n episodes takes this many Adam steps per sqrt(n),
min_steps: 40           # and at least this many
passes: 16.0            # its batches grow so that it goes through the data about this often
effort: 1.0             # multiplies the steps of every fit
effort_check: 4.0       # the last fit is tried again with this many times the steps; null: it is not
depth0: 3
nonzeros_per_unit: 24.0 # S of Eq. 4 is this times the width; null is dense
weight_bound: 4.0       # B of Eq. 4 is this times H; null is unbounded
