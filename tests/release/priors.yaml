bet: {inverse_temperature: {mean: 1, variance: 2}}
hgf: {meta_volatility: {fixed: -5}}
rw/bet_additive+lapse+bias: {lapse: {mean: -2}}
