rw: {learning_rate: {mean: 0, variance: 0.5}}
hgf: {tonic_volatility: {mean: 0, variance: 2}}
