# The prices of `strata fit`, and the form of a file for --prices. docs/fit.md explains the keys.
#
# Cards, servers and pools are the rough asking prices that circulated among Gonka's hosts in 2026,
# not quotes. Electricity is about the United States' commercial average of 2024 (EIA).
version: 1
date: "2026"
currency: USD
kwh: 0.13
lifetime_months: 36
managed_month: 12000
pool_entry: 1 to 100
purchase:
  H100 SXM: 25000 to 35000
  H100 PCIe: 25000 to 35000
  A100 SXM 80GB: 10000 to 15000
  A100 PCIe 80GB: 10000 to 15000
