"""PCA, fuzzy transforms and the classifiers built on them."""
