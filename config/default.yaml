# The default config. A file given to `ghbf run --config` holds only what differs from this one: mappings
# merge key by key, lists are replaced whole, and `null` removes an analysis or a model. See docs/config.md.

seed: 2022
n_datasets: 100
example_dataset: null  # Shown in Figures 5 to 8. null is the first, or with --archive the paper's, number 65.

task:
  # One list an arm, one probability of outcome 1 a block.
  probabilities:
    - [0.5, 0.4, 0.6, 0.2, 0.5, 0.9, 0.1, 0.9, 0.1, 0.5, 0.9, 0.1, 0.5, 0.1, 0.7, 0.5, 0.3]
    - [0.5, 0.6, 0.4, 0.8, 0.5, 0.1, 0.9, 0.1, 0.9, 0.5, 0.9, 0.1, 0.5, 0.1, 0.7, 0.5, 0.3]
  block_length: 15  # Or a list, one length a block.
  drift: null  # In place of the blocks: {arms, trials, correlation, sd, persistence}.
  generative: null  # In place of the blocks: GHBF's own model, as {arms, trials} and any of its parameters.
  categorical: false  # true: the arms are categories, of which one comes up. Needs response: choose_arm.
  rewards: [1, 2, 3, 4]  # Each option's reward is drawn from these, independently and uniformly.
  response: bet  # Or choose_arm.
  pair: [1, 2]  # With several arms, the bet is on whether these two agree.
  informed_inverse_temperature: 2  # Of the informed agent, against which regret is measured.

compute:
  device: cpu  # Or gpu.
  chunk_size: null  # Datasets a job. The default is 1,000 on a CPU and 25,000 on a GPU, less for larger tasks.

analyses:
  as_published:  # What the authors' saved results show was done.
    outcomes: exact_counts  # Exactly floor(length * p) ones in each block, shuffled.
    actions: inverted  # The fitted action is 1 when the outcomes differ.
    lagged_variance: true  # Level 1 takes its variance from the previous trial's prediction.
    prior_constant: false  # The log prior lacks its normalising constant.
    models:
      ghbf:
        # A Gaussian on each parameter's unbounded form. Variance 0 fixes it there, and `fixed: X` fixes it
        # at X in natural units. One number stands for all of a parameter's entries; a list gives each.
        priors: &ghbf_priors
          coupling: {mean: -1.0986122886681098, variance: 0.01}  # w; logit 0.25
          top_volatility: {mean: -0.7711621384308511, variance: 0.01}  # lambda; logit(0.1 / sqrt 0.1)
          initial_tendency_variance: {mean: -1.8325814637483102, variance: 0.1}  # first C1; ln 0.16
          initial_volatility: {mean: -1.8325814637483102, variance: 0.01}  # first mu2, on L's diagonal
          initial_covolatility: {mean: 0, variance: 0.01}  # first mu2, below it
          initial_volatility_variance: {mean: 0, variance: 1}  # first C2; ln 1
          volatility_bias: {mean: 0, variance: 0}  # b, on the diagonal
          covolatility_bias: {mean: 0, variance: 0}  # b, below it
          initial_tendency: {mean: 0, variance: 0}  # first mu1
          slope: {mean: 0, variance: 0}  # zeta; ln 1
      rw:
        priors: &rw_priors
          learning_rate: {mean: 0, variance: 0.01}  # alpha; logit 0.5
        bic_parameters: 2  # The count used in Eq. 43.
    response_priors: &response_priors
      inverse_temperature: {mean: 0.6931471805599453, variance: 0}  # zeta_a; ln 2

  # What the paper's text describes, with standard Laplace evidence. Any analysis that you add starts from these.
  corrected:
    outcomes: bernoulli  # Independent draws.
    actions: ideal  # Eq. 38: 1 when the outcomes are equal.
    lagged_variance: false  # Eqs. 21 and 22.
    prior_constant: true
    update: newton  # The paper's. Or stable, which survives strongly correlated arms.
    frozen: false  # true holds level 2 of every GHBF at its first mean.
    likelihood: actions  # Or outcomes.
    held_out: 0  # Last trials to leave out of the fit, and predict.
    starts: 1  # The prior mean, then draws from the prior.
    figures: true
    compare: null  # [M1, M2]. By default, the first two models.
    models:
      ghbf: {priors: *ghbf_priors}
      rw: {priors: *rw_priors, bic_parameters: null}  # null counts the free parameters.
    response_priors: *response_priors

# What the conclusions rest on: ordinary analyses, without figures of their own. Each goes when the analysis
# that it extends is removed or your changes leave it no sense, and `robustness: null` removes them all.
robustness:
  only_actions_corrected:
    extends: as_published
    actions: ideal
  only_variance_corrected:
    extends: as_published
    lagged_variance: false
  only_constant_restored:
    extends: as_published
    prior_constant: true
  only_count_corrected:
    extends: as_published
    models: {rw: {bic_parameters: null}}
  only_outcomes_corrected:
    extends: as_published
    outcomes: bernoulli
  published_against_independent:
    extends: as_published
    models: {ghbf: {}, rw: null, ghbf_independent: {}}
    compare: [ghbf, ghbf_independent]
  published_level_2_frozen:
    extends: as_published
    frozen: true

  m2_variance_0.04:
    extends: corrected
    models: {rw: {priors: {learning_rate: {variance: 0.04}}}}
  m2_variance_0.1:
    extends: corrected
    models: {rw: {priors: {learning_rate: {variance: 0.1}}}}
  m2_variance_0.25:
    extends: corrected
    models: {rw: {priors: {learning_rate: {variance: 0.25}}}}
  m2_variance_1:
    extends: corrected
    models: {rw: {priors: {learning_rate: {variance: 1}}}}
  m2_variance_4:
    extends: corrected
    models: {rw: {priors: {learning_rate: {variance: 4}}}}
  m2_rate_fixed:
    extends: corrected
    description: The value was chosen in hindsight.
    models: {rw: {priors: {learning_rate: {fixed: 0.25}}}}
  against_independent:
    extends: corrected
    models: {ghbf: {}, rw: null, ghbf_independent: {}}
    compare: [ghbf, ghbf_independent]
  level_2_frozen:
    extends: corrected
    frozen: true
  against_no_learning:
    extends: corrected
    models: {ghbf: {}, rw: null, no_learning: {}}
    compare: [ghbf, no_learning]
  free_inverse_temperature:
    extends: corrected
    response_priors: {inverse_temperature: {variance: 1}}
  outcome_likelihood:
    extends: corrected
    likelihood: outcomes
  table_2_literal:
    extends: corrected
    title: Prior means as printed in Table 2
    models:
      ghbf:
        priors:
          top_volatility: {mean: -2.197224577336219}  # logit 0.1
          initial_covolatility: {mean: -1.8325814637483102}  # ln 0.16

# An analysis at every point of a grid of dotted keys. These two go with `robustness: null` or `sweeps: null`, and
# where your changes leave them no sense, as a drift leaves no blocks.
sweeps:
  m2_variance:
    title: The width of the prior on Rescorla–Wagner's learning rate
    analysis: corrected
    vary:
      models.rw.priors.learning_rate.variance: [0.01, 0.04, 0.1, 0.25, 1, 4]
  block_length:
    title: The length of a block
    analysis: corrected
    vary:
      task.block_length: [5, 15, 30, 60]

# Does tracking help? Filters of GHBF's model at its prior means, on one analysis's outcomes. This goes as the
# sweeps do, and on a large task unless you ask for it. config/tracking.yaml has a full budget.
tracking:
  analysis: corrected
  n_datasets: 100
  exact_datasets: 10  # The first so many, or a list, get the particle filter too.
  particles: 5000
  runs: 3  # Independent ones, for the Monte Carlo error.
