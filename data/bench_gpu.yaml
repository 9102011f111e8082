# The rules of `strata bench gpu`, with the keys of rules.yaml.
version: 1
rules: []
