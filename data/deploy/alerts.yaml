# The alerts of `strata deploy prometheus`. Names never change.
#
# when      The fault, in PromQL. <<drain_xids>> and <<suspect_xids>> come from the catalogue.
# of        What has it: a gpu, port, mount, node or job. The node's name is joined on, and so are
#           the jobs that had the device within `lookback` (5m). Without it, `when` stands alone.
# keep      Further labels of `when` to keep. Where several series differ in them, the largest wins.
# for       As in Prometheus. It starts again whenever the job changes, so a device's alert has its
#           patience in `when` instead.
# rule      The rule that `strata explain` has on it, whose action is the remedy unless one is given.
version: 1
alerts:
  - name: StrataGpuLost
    of: gpu
    severity: critical
    when: strata_gpu_up == 0
    summary: The driver has lost GPU {{ $labels.gpu }} of {{ $labels.node }}
    rule: node.gpu.missing
  # A series appears with its first Xid, which increase() would miss. One that the agent had from
  # its first scrape is an old line of the kernel's log.
  - name: StrataGpuXidFatal
    of: gpu
    keep: [code]
    severity: critical
    when: |
      strata_gpu_xid_errors_total{code=~"<<drain_xids>>"} > min_over_time(strata_gpu_xid_errors_total[5m])
      or strata_gpu_xid_errors_total{code=~"<<drain_xids>>"} and on (instance, pci, code)
        sum by (instance, pci, code) (count_over_time(strata_gpu_xid_errors_total[5m]))
        < on (instance) group_left () sum by (instance) (count_over_time(strata_node_info[5m]))
    summary: GPU {{ $labels.gpu }} of {{ $labels.node }} had Xid {{ $labels.code }}, which only a reset or repair clears
    remedy: Drain the node. `strata explain xid {{ $labels.code }}` tells what to do next.
    layer: node
  - name: StrataGpuXidSuspect
    of: gpu
    keep: [code]
    severity: warning
    when: |
      strata_gpu_xid_errors_total{code=~"<<suspect_xids>>"} > min_over_time(strata_gpu_xid_errors_total[5m])
      or strata_gpu_xid_errors_total{code=~"<<suspect_xids>>"} and on (instance, pci, code)
        sum by (instance, pci, code) (count_over_time(strata_gpu_xid_errors_total[5m]))
        < on (instance) group_left () sum by (instance) (count_over_time(strata_node_info[5m]))
    summary: GPU {{ $labels.gpu }} of {{ $labels.node }} had Xid {{ $labels.code }}, from its hardware or firmware
    remedy: See `strata explain xid {{ $labels.code }}`, and run `strata check` on the node.
    layer: node
  - name: StrataGpuEccUncorrectable
    of: gpu
    severity: critical
    when: strata_gpu_ecc_errors_total{kind="uncorrected"} > 0 unless on (instance, gpu) strata_gpu_remap_failed == 1
    summary: GPU {{ $labels.gpu }} of {{ $labels.node }} has had uncorrectable memory errors
    rule: node.gpu.ecc-uncorrectable
  - name: StrataGpuRemapPending
    of: gpu
    severity: critical
    when: |
      strata_gpu_remap_pending == 1
      unless on (instance, gpu) (strata_gpu_remap_failed == 1 or strata_gpu_ecc_errors_total{kind="uncorrected"} > 0)
    summary: GPU {{ $labels.gpu }} of {{ $labels.node }} uses a bad memory row until it is reset
    rule: node.gpu.remap-pending
  - name: StrataGpuRemapFailed
    of: gpu
    severity: critical
    when: strata_gpu_remap_failed == 1
    summary: GPU {{ $labels.gpu }} of {{ $labels.node }} could not replace a bad memory row
    rule: node.gpu.remap-failed
  - name: StrataGpuThermalSlowdown
    of: gpu
    severity: warning
    when: rate(strata_gpu_throttle_seconds_total{reason=~"software_thermal|hardware_thermal"}[5m]) > 0.2
    summary: GPU {{ $labels.gpu }} of {{ $labels.node }} is slowed by heat
    rule: node.gpu.thermal-slowdown
  - name: StrataGpuPowerBrake
    of: gpu
    severity: warning
    when: rate(strata_gpu_throttle_seconds_total{reason="power_brake"}[5m]) > 0.2
    summary: GPU {{ $labels.gpu }} of {{ $labels.node }} is slowed by the board's power brake
    rule: node.gpu.power-brake
  # Peers are the node's GPUs of the same model.
  - name: StrataGpuPcieNarrow
    of: gpu
    severity: warning
    when: |
      max_over_time(strata_gpu_pcie_lanes[5m]) * on (instance, gpu) group_left (name) strata_gpu_info{mig_instance=""}
      < on (instance, name) group_left ()
      quantile by (instance, name) (0.5, strata_gpu_pcie_lanes * on (instance, gpu) group_left (name) strata_gpu_info{mig_instance=""})
    summary: GPU {{ $labels.gpu }} of {{ $labels.node }} has {{ $value }} PCIe lanes, fewer than its peers
    rule: node.pcie.narrow
  # MIG turns a GPU's NVLinks off.
  - name: StrataGpuNvlinkDown
    of: gpu
    severity: critical
    when: |
      max_over_time(strata_gpu_nvlinks_up[5m]) * on (instance, gpu) group_left (name) strata_gpu_info{mig_instance=""}
      < on (instance, name) group_left ()
      quantile by (instance, name) (0.5, strata_gpu_nvlinks_up * on (instance, gpu) group_left (name) strata_gpu_info{mig_instance=""})
      unless on (instance, gpu) strata_gpu_info{mig_instance!=""}
    summary: GPU {{ $labels.gpu }} of {{ $labels.node }} has {{ $value }} NVLinks up, fewer than its peers
    rule: node.nvlink.down
  - name: StrataGpuNvlinkErrors
    of: gpu
    severity: warning
    when: increase(strata_gpu_nvlink_errors_total[10m]) > 100
    summary: The NVLinks of GPU {{ $labels.gpu }} of {{ $labels.node }} are erring
    rule: node.nvlink.errors

  # A port that was never up has no cable. The alert itself remembers one that was.
  - name: StrataPortDown
    of: port
    severity: critical
    when: |
      max_over_time(strata_network_up[2m]) == 0 and on (instance, device, port)
      (max_over_time(strata_network_up[30m]) == 1 or ALERTS{alertname="StrataPortDown"})
    summary: Port {{ $labels.device }} of {{ $labels.node }} has gone down
    rule: network.port.down
  - name: StrataPortFlapping
    of: port
    severity: warning
    when: increase(strata_network_errors_total{counter="link_downed"}[30m]) > 2.5
    summary: Port {{ $labels.device }} of {{ $labels.node }} keeps going down
    rule: network.port.flapping
  # Discards and the like come of congestion, or of faults elsewhere.
  - name: StrataPortErrors
    of: port
    severity: warning
    when: increase(strata_network_errors_total{counter=~"symbol_error|link_error_recovery|port_rcv_errors|local_link_integrity_errors|excessive_buffer_overrun_errors|rx_errors"}[10m]) > 20
    summary: The errors of port {{ $labels.device }} of {{ $labels.node }} are rising
    rule: network.port.errors

  - name: StrataMountStale
    of: mount
    severity: critical
    when: max_over_time(strata_collector_success{collector="probe"}[2m]) == 0 and strata_collector_success{collector="probe"} offset 2m
    summary: "{{ $labels.mount }} does not answer on {{ $labels.node }}"
    rule: storage.mount.stale
  - name: StrataMountSlow
    of: mount
    severity: warning
    when: min_over_time(strata_storage_probe_seconds[5m]) > 1 and strata_storage_probe_seconds offset 5m
    summary: "{{ $labels.mount }} takes over a second to look up a name on {{ $labels.node }}"
    rule: storage.metadata.slow
  - name: StrataMountTimeouts
    of: mount
    severity: warning
    when: increase(strata_storage_timeouts_total[5m]) > 0
    summary: Requests to the NFS server of {{ $labels.mount }} time out on {{ $labels.node }}
    remedy: Check the server and the network to it. If only this node has them, check its own link.
    layer: storage

  # One node does not see another's checkpoint, so all that see the steps must agree.
  - name: StrataJobHung
    of: job
    severity: critical
    for: 2m
    when: topk by (job_id) (1, strata_job_hung) and on (job_id) min by (job_id) (strata_job_hung) == 1
    summary: A job has stopped making steps, as seen on {{ $labels.node }}
    remedy: Run `strata diagnose --job` with its id while it still runs, then restart it from its last checkpoint.
    rule: ml.job.hung
  - name: StrataJobSlowed
    of: job
    keep: [rule]
    severity: warning
    for: 10m
    when: strata_job_finding unless on (instance, job_id) strata_job_hung == 1
    summary: A job is held back on {{ $labels.node }} by {{ $labels.rule }}
    remedy: See `strata explain {{ $labels.rule }}`, and run `strata diagnose --job` with its id.
    layer: ml
  # Not the gradient's norm, which overflows now and then in healthy mixed-precision training.
  - name: StrataJobLossNotFinite
    of: job
    severity: warning
    for: 5m
    when: topk by (job_id) (1, 1 + 0 * strata_job_start_time_seconds and on (instance, job_id) (strata_model_loss != strata_model_loss or abs(strata_model_loss) == +Inf))
    summary: A job's loss is NaN or infinite, as seen on {{ $labels.node }}
    remedy: Stop it, and restart from a checkpoint before that step. `strata diagnose --job` tells whether a GPU is to blame.
    layer: ml
  - name: StrataJobGpusIdle
    of: job
    severity: info
    when: |
      count by (instance, job_id, user, account) (
        strata_job_gpu_info{shared="false"} and strata_job_gpu_info offset 30m
        and on (instance, gpu, mig_instance)
        (max_over_time(strata_gpu_utilization_ratio[30m]) or max_over_time(strata_gpu_graphics_active_ratio[30m])) < 0.02)
    summary: A job has left {{ $value }} of its GPUs on {{ $labels.node }} idle for half an hour
    remedy: Ask its user to request fewer GPUs, or to end it. `strata top` shows where its ranks run.
    rule: scheduler.gpu.idle

  - name: StrataSchedulerDown
    severity: critical
    for: 5m
    when: strata_scheduler_up == 0
    summary: The {{ $labels.scheduler }} controller does not answer {{ $labels.instance }}
    remedy: Run `strata queue` on that host, which prints the cause, and check the controller.
    layer: scheduler
  # Not those that a person has drained.
  - name: StrataNodeOutOfService
    severity: warning
    for: 10m
    when: strata_scheduler_unavailable_node_info{state="down"} or strata_scheduler_unavailable_node_info{reason=~"strata:.*"}
    summary: "{{ $labels.node }} is {{ $labels.state }}: {{ $labels.reason }}"
    remedy: Run `strata check` on it. A node that strata drained returns by itself once it passes.
    layer: scheduler
  # A job whose queue has no nodes of its own, as on Kubernetes, is set against the whole cluster.
  - name: StrataGpusStranded
    severity: info
    for: 1h
    when: |
      sum by (instance, partition) (strata_scheduler_partition_gpus{state="stranded"}) > 0.1 * sum by (instance, partition) (strata_scheduler_partition_gpus)
      and on (instance, partition) strata_scheduler_job_gpus{state="pending"} > 0
      or on (instance)
      sum by (instance) (strata_scheduler_gpus{state="stranded"}) > 0.1 * sum by (instance) (strata_scheduler_gpus)
      and on (instance) (strata_scheduler_job_gpus{state="pending"} > 0 unless on (instance, partition) strata_scheduler_partition_gpus)
    summary: "{{ $value }} free GPUs{{ with $labels.partition }} of {{ . }}{{ end }} lack CPUs or memory while jobs wait"
    remedy: "`strata queue` names the nodes. Limit the CPUs and memory that a job may take for each GPU."
    layer: scheduler

  - name: StrataInferenceDown
    of: node
    keep: [endpoint, cause]
    severity: critical
    when: |
      strata_model_endpoint_outage == 1
      and on (instance, endpoint) max_over_time(strata_model_endpoint_up[2m]) == 0
      and on (instance, endpoint) strata_model_endpoint_up offset 2m
    summary: Inference at {{ $labels.endpoint }} of {{ $labels.node }} is down ({{ $labels.cause }})
    remedy: "`strata usage --since 1d` gives the cause in words. Run `strata check` on the node, and read the server's log."
    layer: ml

  # An agent that is down cannot say its node's name, so that is the target's. Nodes that the
  # scheduler has out of service are expected to be off.
  - name: StrataAgentDown
    of: node
    keep: [node]
    lookback: 15m
    severity: warning
    when: |
      label_replace(max_over_time(up{job="strata"}[5m]) == 0 and up{job="strata"} offset 5m, "node", "$1", "instance", "(.*?)(?::[0-9]+)?")
      unless on (node) strata_scheduler_unavailable_node_info
    summary: The agent of {{ $labels.node }} cannot be scraped
    remedy: Check that the node and its agent run. Prometheus's page of targets has the error, such as a wrong token.
    layer: node
  - name: StrataSchedulerAgentDown
    severity: warning
    for: 5m
    when: up{job="strata-scheduler"} == 0
    summary: The scheduler's agent at {{ $labels.instance }} cannot be scraped
    remedy: Check that it runs. Prometheus's page of targets has the error, such as a wrong token.
    layer: scheduler
  - name: StrataCollectorFailing
    of: node
    keep: [collector]
    severity: warning
    when: 1 - max_over_time(strata_collector_success{collector!~"probe|model"}[5m]) == 1 and strata_collector_success offset 5m
    summary: The collector {{ $labels.collector }} fails on {{ $labels.node }}, so its series are absent
    remedy: The agent's log has the cause. If it is nvidia, run `strata check` on the node, whose driver may hang.
    layer: node
