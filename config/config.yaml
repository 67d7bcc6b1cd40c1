# Set x and y to analyse your own tables. Every other setting is shown with its default: remove its
# "#" to change it, or give it after --config (which takes no one-letter names, so not x or y).
# Lists may also be comma-separated text.

## The tables: CSV, TSV or TXT (also compressed), XLSX, Parquet, BIOM, h5ad, h5mu or Cell Ranger's.
x: example/nutrimouse/x.csv
y: example/nutrimouse/y.csv
# outdir: results
## Their names, which the results' files, columns and figures take. With the name mrna, a setting
## such as x_transform can also be spelt mrna_transform.
# names: [x, y]
## Instead of x, y and names, any number of tables can be listed with their own settings:
##   tables:
##     mrna: {path: mrna.csv, transform: log}
##     lipid: {path: lipids.xlsx, worksheet: plasma}

## Where each table has its features: rows, columns, or auto to find the axis that shares ids.
# x_features_in: auto
# y_features_in: auto
## The column or header row with each file's ids, by name or number; by default the one that matches.
# x_id_column: null
# y_id_column: null
# samples_id_column: null
## In a long table, the columns with the feature names and the values, if several could serve.
# x_feature_column: null
# y_feature_column: null
# x_value_column: null
# y_value_column: null
## A regular expression that cuts sample ids to their common part: '^.{12}', 'LFQ intensity (.+)'.
# id_pattern: null
## tab, semicolon, comma, bar, space, or auto for the one that makes the table rectangular.
# x_separator: auto
# y_separator: auto
# samples_separator: auto
## The decimal mark: point, comma, or auto for the one that the first rows show.
# x_decimal: auto
# y_decimal: auto
## The worksheet of a workbook; by default the first visible one.
# x_worksheet: null
# y_worksheet: null
# samples_worksheet: null
## In an h5ad or h5mu file: the layer, the entry of obsm, or raw, to read instead of X.
# x_layer: null
# y_layer: null
## In an h5mu or Cell Ranger file: the modality or feature type; by default the table's name.
# x_modality: null
# y_modality: null
## Features to leave out (as y:CD4, of one table only), and cell values that mean "missing", such as -999.
# exclude: []
# missing_code: []

## A sample sheet; the example's is example/nutrimouse/samples.csv.
# samples: null
## Its columns to adjust for. Numbers with few values count as labels, and others get a curve;
## list a column as categorical or linear to decide that yourself.
# confounders: []
# categorical: []
# linear: []
## Its column of subjects or families, whose rows stay in one fold.
# group: null
## Analyse only the differences within each group, as before from after.
# within_groups: false
## Its column of days or dates, if the samples are a series.
# time: null
## Its column that colours the scores; by default the outcome, or the one most related to them.
# colour_by: null
## A table of features and what the figures should call them.
# labels: null

## The sheet's column to predict. With event (1, or 0 if censored) it is a time.
# outcome: null
# event: null
## The value of event that means that the event happened, such as 2 in R's coding.
# event_value: null
## A second column with the times of the censored samples, such as days_to_last_follow_up.
# censoring_time: null
## classes, number, or auto to take text and up to six whole numbers for classes.
# outcome_kind: auto
## What the outcome counts for, beside 1 for the other tables; auto is 0.5.
# outcome_weight: auto
## The prior of predicted probabilities: training, uniform, or shares as {case: 0.01, control: 0.99}.
# class_prior: training

## none, log, lognorm, logcpm, clr, rank, or auto to choose by the shape of the values.
# x_transform: auto
# y_transform: auto
## Drop features that are non-zero in less than this share of the samples. By default that is 2% (at
## most 30 samples) where auto takes logcpm or lognorm; 0 disables the filter.
# x_min_prevalence: null
# y_min_prevalence: null
## What fills a gap: mean, or floor for values below detection.
# x_impute: mean
# y_impute: mean
## Fit and test on extreme samples too.
# keep_extreme: false

## auto, colar, capit, exhaustive, pmd or classical.
# method: auto
## The number of pairs, or auto to keep pairs, up to max_rank, until one fails its test.
# rank: auto
# max_rank: 5
## The most features that each table, or one of them, may use. For exhaustive, the support size.
# max_features: null
# x_max_features: null
# y_max_features: null
## For auto: the most features that one pair may take from one table; all gives dense weights.
# features_per_component: null
## Cross-validation.
# folds: 5
# seed: 0

## For auto and capit: auto, sparse, graphical, spiked; or, for ordered features, bandable, toeplitz.
# precision: auto
## For capit: end with classical CCA on the selected features.
# refit: true
## For colar: give each step its own third of the rows, and solve the whole convex programme.
# thirds: false
## For exhaustive: the most nodes that one search may visit.
# node_budget: 20000
## For classical: what is added to the diagonal of both correlation matrices.
# ridge: 0

## The truth.h5 that `scca simulate` wrote, to add the losses to the summary.
# truth: null
## How many jobs share each stage's lanes: by default 1, or 16 with the slurm profile.
# lane_jobs: null
