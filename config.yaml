# yaml-language-server: $schema=workflow/schemas/config.schema.json
# What is studied, and how. docs/configuration.md describes every key.

# Catalogue datasets for the default target. These come with installed packages.
datasets: [ecoli, hepatitis, pima, spectf, wine_red]

# Your own tables, by name. A path may be a glob.
#   tables:
#     cohort: {path: samples.xlsx, target: diagnosis, group: patient}
tables: {}

seed: 0
folds: 5 # Each fold is an 80/20 split.
repeats: 2
classifiers:
  [f1_boost, f1, mfc, svm, forest, ann, logistic, hist_gradient_boosting, pls_da, majority]
partition_sizes: [3, 4, 6, 8, 10, 14, 18]
eps:
  [0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.10,
   0.11, 0.12, 0.13, 0.14, 0.15, 0.16, 0.17, 0.18, 0.19, 0.20,
   0.21, 0.22, 0.23, 0.24, 0.25, 0.26, 0.27, 0.28, 0.29]
borutapy: false # Plain BorutaPy as a rival selector. It takes longer than all the rest.

# The papers' own protocols, run beside the leak-free one on catalogue datasets.
published:
  classifiers: [f1_literal, f1_literal_waived, f1_paper, mfc_paper, svm_paper, forest, ann]
  seeds: 2
  components: elbow
  selection: true
  # (FOS EPS, FFS EPS) behind the four subsets of paper 2's Table 4.
  combinations: [[0.02, 0.14], [0.02, 0.11], [0.04, 0.14], [0.04, 0.11]]

# Settings of single methods, such as `svm: {C: 10}`.
methods: {}

# Changes for the `paper` target.
paper:
  published: { seeds: 5 }

# Changes for single datasets or tables.
overrides:
  adult: { published: { components: 9 } }
  balance: { published: { components: 4 } } # Its scree plot is flat.
  wine_red: { published: { components: 5 } }
  wine_white: { published: { components: 5 } }
  pima: { borutapy: true }
  sonar: { borutapy: true }
  wdbc: { borutapy: true }
