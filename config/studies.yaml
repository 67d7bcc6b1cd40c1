# The simulation studies: snakemake --cores 2 studies
study_size: default

studies:
  # Replicate k is drawn with seed + k, so all methods see the same tables.
  seed: 0

  # A job runs `block` replicates of one method in one study, on the first `points` of each sweep.
  sizes:
    tiny: {replicates: 2, block: 2, points: 2}
    default: {replicates: 12, block: 6, points: 5}
    full: {replicates: 240, block: 12, points: 99}

  # `settings` are those of an analysis; the rank is the design's.
  methods:
    oracle: {stage: oracle}
    bound: {stage: bound}
    colar: {settings: {method: colar}}
    auto: {settings: {method: auto}}
    pmd: {settings: {method: pmd}}
    capit: {settings: {method: capit}}
    capit_estimated: {told: [class], settings: {method: capit, refit: false}}
    capit_known: {told: [precision], settings: {method: capit, refit: false}}
    colar_stage_1: {stage: start, settings: {method: colar, thirds: true}}
    colar_stage_2: {settings: {method: colar, thirds: true}}
    exhaustive: {told: [sparsity], settings: {method: exhaustive, node_budget: 2000}}
    exhaustive_longer: {told: [sparsity], settings: {method: exhaustive, node_budget: 60000}}
    colar_told_s: {told: [sparsity], settings: {method: colar}}
    auto_told_s: {told: [sparsity], settings: {method: auto}}

  # In a study, `design` takes the options of `scca simulate`, and each sweep may override it. The
  # lists under `vary` advance together, and every point is repeated for each value in `across`.
  capit_vs_pmd:
    methods: [capit, pmd]
    design: {p: 400, covariance: sparse_inverse, correlations: [0.9], weights: equal, shuffle: false}
    sweeps:
      sparse_inverse: {vary: {n: [1000]}}

  capit_rate:
    methods: [capit_known, capit_estimated]
    design: {p: 60, correlations: [0.9], weights: equal, shuffle: false}
    sweeps:
      bandable: {design: {covariance: bandable}, vary: &rows {n: [500, 1000, 2000, 4000, 8000, 16000, 32000]}}
      toeplitz: {design: {covariance: toeplitz}, vary: *rows}
      sparse: {design: {covariance: sparse}, vary: *rows}
      graphical: {design: {covariance: graphical}, vary: *rows}
      spiked: {design: {covariance: spiked}, vary: *rows}

  minimax_rate:
    methods: [exhaustive, oracle]
    design: {n: 800, p: 20, sparsity: 3, correlations: [0.8]}
    sweeps:
      identity: {vary: *rows}
      ar0.8: {design: {covariance: ar0.8}, vary: *rows}
      sparse_inverse: {design: {covariance: sparse_inverse}, vary: *rows}
      residual directions: {design: {residual: [0.3, 0.3]}, vary: *rows}
      sparsity: {axis: s, vary: {sparsity: [2, 3, 4, 6, 8, 10]}}
      features: {axis: p, vary: {p: [10, 20, 40, 80, 160, 240]}}
      rank:
        axis: r
        design: {sparsity: 5}
        vary: {correlations: [[0.8], [0.8, 0.8], [0.8, 0.8, 0.8], [0.8, 0.8, 0.8, 0.8]]}
      strength: {axis: λ, vary: {correlations: [0.3, 0.4, 0.5, 0.65, 0.8, 0.9]}}

  logarithm:
    methods: [auto, colar, oracle]
    design: {n: 400, sparsity: 5, correlations: [0.8], weights: faint}
    sweeps:
      exact search:
        axis: p
        methods: [exhaustive_longer, oracle]
        vary: {p: [7, 10, 15, 22, 33, 50, 75]}
      polynomial methods: {axis: p, vary: {p: [10, 50, 300, 1500, 10000]}}

  colar_rate:
    methods: [colar_stage_1, colar_stage_2, auto, pmd, oracle]
    design: {n: 2000, p: 60, covariance: ar0.3}
    sweeps:
      no residual directions: {vary: *rows}
      residual directions: {design: {residual: [0.5, 0.5]}, vary: *rows}
      sparsity: {axis: s, vary: {sparsity: [3, 5, 8, 12, 18, 27]}}
      strong residual directions:
        axis: λ₂
        methods: [colar_stage_1, colar_stage_2, exhaustive, oracle]
        design: {p: 20, sparsity: 3, correlations: [0.8], covariance: ar0.8}
        vary: {residual: [[0.3, 0.3], [0.5, 0.5], [0.65, 0.65], [0.72, 0.72], [0.78, 0.78]]}

  barrier:
    methods: [colar_told_s, auto_told_s]
    sweeps:
      recovery:
        methods: [exhaustive, auto_told_s]
        design: {p: 24, correlations: [0.6], weights: equal}
        vary: {n: [50, 85, 140, 240, 400, 680]}
        across: {sparsity: [2, 3, 5, 8, 12]}
      planted clique:
        axis: s
        design: {model: clique, n: 2000, p: 100, graph_rows: 10000}
        vary: {sparsity: [10, 20, 30, 40, 50], clique_rows: [2000, 4000, 6000, 8000, 10000]}

  barrier_law:
    methods: [bound, auto_told_s]
    design: {p: 1000, correlations: [0.9], weights: equal}
    sweeps:
      recovery:
        n_per_feature: true
        vary: {n: [10, 20, 35, 60, 100, 170, 280]}
        across: &sizes {sparsity: [2, 4, 8, 16, 32]}
      # CoLaR finds nothing with fewer samples, and takes long over it.
      recovery by CoLaR:
        methods: [colar_told_s]
        n_per_feature: true
        vary: {n: [35, 60, 100]}
        across: *sizes
