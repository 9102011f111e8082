# The rules of `strata bench network` and `storage`, with the keys of rules.yaml.
version: 1
rules: []
