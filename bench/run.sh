#!/usr/bin/env bash
# bench/run.sh [logs|nodes|fabric|search|agent|top|diagnosis|cluster|accounts|storage|dataset] measures strata beside its peers,
# as docs/performance.md tells. `simulated` and `real` measure its accuracy; `real` takes root.
# With STRATA_SAMPLES set, `logs` also measures a gigabyte made of those real logs.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../scripts/lib.sh"

need_python_tools
need_packages time procps openssl
need_daemon_packages prometheus-node-exporter ibsim-utils opensm infiniband-diags prometheus victoria-metrics fio
build release strata strata_sim nvidia-ml bench_search bench_faults
(($# > 0)) || set -- logs nodes fabric search agent top diagnosis cluster accounts storage dataset simulated
status=0
for name in "$@"; do
  if [[ $name == search ]]; then
    "$root/build/tests/sim/bench_search" || status=1
  elif [[ $name == simulated || $name == real ]]; then
    [[ $name == simulated ]] || need_daemon_packages iproute2 nftables munge slurmctld slurmd slurm-client
    PATH=$PATH:/usr/sbin python "$root/bench/accuracy.py" "$root/build" "$name" || status=1
  else
    python "$root/bench/$name.py" "$root/build" || status=1
  fi
done
exit $status
