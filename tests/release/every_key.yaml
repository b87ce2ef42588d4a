# Every key that release 95aafef offered, at a value other than its default where one run allows it.
seed: 7
n_datasets: 3
example_dataset: 2
task:
  probabilities: [[0.8, 0.2, 0.8], [0.2, 0.8, 0.8]]
  block_length: [20, 15, 25]
  drift: null
  rewards: [1, 3]
  response: bet
  pair: [2, 1]
  informed_inverse_temperature: 1.5
compute: {device: cpu, chunk_size: 2}
analyses:
  as_published: null
  corrected: null
  blocks:
    description: Blocks, as published.
    outcomes: exact_counts
    actions: inverted
    update: newton
    lagged_variance: true
    prior_constant: false
    likelihood: actions
    held_out: 10
    starts: 2
    figures: true
    compare: [hgf, rw]
    models:
      ghbf: null
      rw: {priors: {learning_rate: {mean: -1, variance: 1, fixed: null}}, bic_parameters: 3}
      hgf: {priors: {coupling: {fixed: 0.5}}}
    response_priors: {inverse_temperature: {mean: 0, variance: 1}}
  drifting:
    task:
      drift: {arms: 3, trials: 40, correlation: 0.7, sd: 1.5, persistence: 0.9}
      response: choose_arm
    update: stable
    likelihood: outcomes
    figures: false
    models:
      ghbf: null
      rw: null
      ghbf_independent: {priors: {volatility_bias: {mean: -1, variance: 1, shared: true}}}
      vkf: {}
robustness:
  fixed_rate: {extends: blocks, models: {rw: {priors: {learning_rate: {fixed: 0.3}}}}}
