# The rules of `strata fabric`, with the keys of rules.yaml.
version: 1
rules: []
