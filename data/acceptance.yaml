# The rules of `strata accept`, with the keys of rules.yaml.
version: 1
rules: []
