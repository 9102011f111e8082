# The dashboards of `strata deploy grafana`. Each has the uid strata-NAME, which never changes.
#
# variables  By name, the series whose label of that name gives the choices. `hidden` lists those
#            that follow from another. In a query, <<name>> is the choice, as a quoted string.
# rows       Each is a line of panels of equal width, under a heading if it has a `title`.
# panels     The title is under `stat`, `graph` or `table`. `show` has a query for each legend, or
#            for each column; `unit` is Grafana's, and a table has `units` by column.
#
# A column named node, job_id or account links to that dashboard.
version: 1
dashboards:
  - name: cluster
    title: Cluster
    rows:
      - panels:
          - {stat: Nodes watched, show: {nodes: 'count(count by (instance) (strata_node_memory_total_bytes))'}}
          - {stat: GPUs, show: {GPUs: sum(strata_gpu_up)}}
          - {stat: GPUs held, show: {held: 'sum(account:strata_gpu_share:sum)'}}
          - {stat: Jobs, show: {jobs: 'sum(account:strata_job_info:count)'}}
          - {stat: SM activity, unit: percentunit, show: {SM: avg(strata_gpu_sm_active_ratio)}}
          - {stat: GPU power, unit: watt, show: {power: sum(strata_gpu_power_watts)}}
      - panels:
          - table: Alerts
            show:
              Firing: count by (alertname, severity, node, job_id, account) (ALERTS{alertname=~"Strata.*", alertstate="firing"})
      - title: Accounts and jobs
        panels:
          - {graph: GPUs held, show: {"{{account}}": 'account:strata_gpu_share:sum'}}
          - {graph: GPUs held and idle, show: {"{{account}}": 'account:strata_job_gpu_idle_seconds:rate5m'}}
          - {graph: SM activity, unit: percentunit, show: {"{{account}}": 'account:strata_gpu_sm_active_ratio:avg'}}
      - panels:
          - table: Jobs with the most idle GPUs
            show:
              Idle GPUs: topk(20, sum by (job_id, user, account) (job_id:strata_job_gpu_idle_seconds:rate5m and job_id:strata_gpu_share:sum))
          - table: Nodes with the hottest GPUs
            units: {Temperature: celsius}
            show:
              Temperature: topk(20, max by (node) (strata_gpu_temperature_celsius * on (instance) group_left (node) strata_node_info))
      - title: Scheduler
        panels:
          - {graph: GPUs, show: {"{{state}}": sum by (state) (strata_scheduler_gpus)}}
          - {graph: Nodes, show: {"{{state}}": sum by (state) (strata_scheduler_nodes)}}
          - {graph: Jobs, show: {"{{state}}": sum by (state) (strata_scheduler_jobs)}}
      - panels:
          - {graph: Why jobs wait, show: {"{{reason}}": sum by (reason) (strata_scheduler_pending_jobs)}}
          - graph: Waiting time
            unit: s
            show:
              "{{partition}} median": strata_scheduler_wait_median_seconds
              "{{partition}} 95%": strata_scheduler_wait_p95_seconds
              "{{partition}} oldest": strata_scheduler_wait_oldest_seconds
          - table: Out of service
            show:
              Nodes: count by (node, state, reason) (strata_scheduler_unavailable_node_info)
      - title: Network and storage
        panels:
          - graph: Network
            unit: Bps
            show:
              sent: sum(rate(strata_network_sent_bytes_total[$__rate_interval]))
              received: sum(rate(strata_network_received_bytes_total[$__rate_interval]))
          - graph: Storage
            unit: Bps
            show:
              "{{type}} read": sum by (type) (rate(strata_storage_read_bytes_total[$__rate_interval]))
              "{{type}} written": sum by (type) (rate(strata_storage_written_bytes_total[$__rate_interval]))
          - {graph: Slowest look-up, unit: s, show: {"{{mount}}": max by (mount) (strata_storage_probe_seconds)}}

  - name: node
    title: Node
    variables:
      node: strata_node_info
      instance: strata_node_info{node=<<node>>}
    hidden: [instance]
    rows:
      - panels:
          - table: Jobs
            show:
              GPUs: count by (job_id, user, account) (strata_job_gpu_info{instance=<<instance>>})
              Processes: sum by (job_id, user, account) (strata_job_processes{instance=<<instance>>} and on (job_id) strata_job_info{instance=<<instance>>})
          - table: Alerts
            show:
              Firing: count by (alertname, severity, job_id, account) (ALERTS{alertname=~"Strata.*", alertstate="firing", node=<<node>>})
      - title: GPU
        panels:
          - {graph: Utilisation, unit: percentunit, show: {"GPU {{gpu}}": "strata_gpu_utilization_ratio{instance=<<instance>>}"}}
          - {graph: SM activity, unit: percentunit, show: {"GPU {{gpu}} {{mig_instance}}": "strata_gpu_sm_active_ratio{instance=<<instance>>}"}}
          - {graph: Memory, unit: bytes, show: {"GPU {{gpu}} {{mig_instance}}": "strata_gpu_memory_used_bytes{instance=<<instance>>}"}}
      - panels:
          - {graph: Power, unit: watt, show: {"GPU {{gpu}}": "strata_gpu_power_watts{instance=<<instance>>}"}}
          - {graph: Temperature, unit: celsius, show: {"GPU {{gpu}}": "strata_gpu_temperature_celsius{instance=<<instance>>}"}}
          - graph: Time with lowered clocks, of the worst GPU
            unit: percentunit
            show:
              "{{reason}}": max by (reason) (rate(strata_gpu_throttle_seconds_total{instance=<<instance>>}[$__rate_interval]))
      - panels:
          - graph: NVLink, sent
            unit: Bps
            show:
              "GPU {{gpu}}": rate(strata_gpu_nvlink_sent_bytes_total{instance=<<instance>>}[$__rate_interval])
          - graph: Memory errors
            show:
              "{{kind}}": sum by (kind) (increase(strata_gpu_ecc_errors_total{instance=<<instance>>}[$__rate_interval]))
          - {graph: Latest Xid, unit: none, show: {"GPU {{gpu}}": "strata_gpu_last_xid{instance=<<instance>>}"}}
      - title: Network
        panels:
          - graph: Sent
            unit: Bps
            show:
              "{{device}} {{port}}": rate(strata_network_sent_bytes_total{instance=<<instance>>}[$__rate_interval])
          - graph: Received
            unit: Bps
            show:
              "{{device}} {{port}}": rate(strata_network_received_bytes_total{instance=<<instance>>}[$__rate_interval])
          - graph: Errors each second
            show:
              "{{device}} {{port}}": sum by (device, port) (rate(strata_network_errors_total{instance=<<instance>>}[$__rate_interval]))
      - title: Storage
        panels:
          - graph: Traffic
            unit: Bps
            show:
              "{{mount}} read": rate(strata_storage_read_bytes_total{instance=<<instance>>}[$__rate_interval])
              "{{mount}} written": rate(strata_storage_written_bytes_total{instance=<<instance>>}[$__rate_interval])
          - graph: Operations
            unit: ops
            show:
              "{{mount}}": sum by (mount) (rate(strata_storage_operations_total{instance=<<instance>>}[$__rate_interval]))
          - {graph: Look-up, unit: s, show: {"{{mount}}": "strata_storage_probe_seconds{instance=<<instance>>}"}}
      - title: Host
        panels:
          - graph: CPUs
            show:
              "{{mode}}": rate(strata_node_cpu_seconds_total{instance=<<instance>>, mode!="idle"}[$__rate_interval])
          - graph: Memory
            unit: bytes
            show:
              total: strata_node_memory_total_bytes{instance=<<instance>>}
              available: strata_node_memory_available_bytes{instance=<<instance>>}
          - graph: Collectors that work
            show:
              "{{collector}}": min by (collector) (strata_collector_success{instance=<<instance>>})

  - name: job
    title: Job
    variables:
      job_id: strata_job_info
    rows:
      - panels:
          - table: Nodes
            units: {Most memory: bytes}
            show:
              Most memory: |
                max by (node, user, account) (max_over_time(strata_job_memory_bytes{job_id=<<job_id>>}[$__range])
                * on (instance) group_left (node) topk by (instance) (1, max_over_time(strata_node_info[$__range])))
          - table: Alerts in this period
            show:
              Fired: max by (alertname, severity, node) (max_over_time(ALERTS{alertname=~"Strata.*", alertstate="firing", job_id=<<job_id>>}[$__range]))
      - title: Model
        panels:
          - {graph: Loss, show: {loss: "avg(strata_model_loss{job_id=<<job_id>>})"}}
          - {graph: Gradient norm, show: {norm: "max(strata_model_grad_norm{job_id=<<job_id>>})"}}
          - {graph: Throughput, show: {"{{unit}}": "max by (unit) (strata_model_throughput{job_id=<<job_id>>})"}}
          - graph: A step's time
            unit: s
            show:
              step: max(strata_model_step_seconds{job_id=<<job_id>>})
              data wait: max(strata_model_data_wait_seconds{job_id=<<job_id>>})
              AllReduce: max(strata_model_allreduce_seconds{job_id=<<job_id>>})
      - title: GPU
        panels:
          - graph: GPUs held, busy and idle
            show:
              held: sum(rate(strata_job_gpu_seconds_total{job_id=<<job_id>>}[$__rate_interval]))
              busy: sum(rate(strata_job_gpu_busy_seconds_total{job_id=<<job_id>>}[$__rate_interval]))
              idle: sum(rate(strata_job_gpu_idle_seconds_total{job_id=<<job_id>>}[$__rate_interval]))
          - graph: SM activity of the GPUs that it does not share
            unit: percentunit
            show:
              least: min(strata_gpu_sm_active_ratio and on (instance, gpu, mig_instance) strata_job_gpu_info{job_id=<<job_id>>, shared="false"})
              mean: avg(strata_gpu_sm_active_ratio and on (instance, gpu, mig_instance) strata_job_gpu_info{job_id=<<job_id>>, shared="false"})
              most: max(strata_gpu_sm_active_ratio and on (instance, gpu, mig_instance) strata_job_gpu_info{job_id=<<job_id>>, shared="false"})
          - {graph: Memory on its fullest GPU, unit: bytes, show: {memory: "max(strata_job_gpu_memory_used_bytes{job_id=<<job_id>>})"}}
          - graph: Power of the GPUs that it does not share
            unit: watt
            show:
              power: sum(rate(strata_job_gpu_energy_joules_total{job_id=<<job_id>>}[$__rate_interval]))
      - title: Network, storage and CPUs
        panels:
          - graph: Network, where it is the only job
            unit: Bps
            show:
              sent: sum(rate(strata_job_network_sent_bytes_total{job_id=<<job_id>>}[$__rate_interval]))
              received: sum(rate(strata_job_network_received_bytes_total{job_id=<<job_id>>}[$__rate_interval]))
          - graph: Mounts, where it is the only job
            unit: Bps
            show:
              read: sum(rate(strata_job_mount_read_bytes_total{job_id=<<job_id>>}[$__rate_interval]))
              written: sum(rate(strata_job_mount_written_bytes_total{job_id=<<job_id>>}[$__rate_interval]))
          - graph: Its processes' I/O
            unit: Bps
            show:
              read: sum(rate(strata_job_read_bytes_total{job_id=<<job_id>>}[$__rate_interval]))
              written: sum(rate(strata_job_written_bytes_total{job_id=<<job_id>>}[$__rate_interval]))
          - graph: CPUs in use
            show:
              CPUs: sum(rate(strata_job_cpu_seconds_total{job_id=<<job_id>>}[$__rate_interval]))

  - name: account
    title: Account
    variables:
      account: strata_job_info
    rows:
      - panels:
          - {stat: Jobs, show: {jobs: "account:strata_job_info:count{account=<<account>>}"}}
          - {stat: GPUs held, show: {held: "account:strata_gpu_share:sum{account=<<account>>}"}}
          - {stat: SM activity, unit: percentunit, show: {SM: "account:strata_gpu_sm_active_ratio:avg{account=<<account>>}"}}
          - stat: GPU-hours in this period
            show:
              hours: sum(increase(strata_job_gpu_seconds_total{account=<<account>>}[$__range])) / 3600
          - stat: Of those, idle
            show:
              hours: sum(increase(strata_job_gpu_idle_seconds_total{account=<<account>>}[$__range])) / 3600
      - panels:
          - table: Jobs
            units: {SM activity: percentunit, Since its last step: s}
            show:
              GPUs: sum by (job_id, user) (job_id:strata_gpu_share:sum{account=<<account>>})
              SM activity: max by (job_id, user) (job_id:strata_gpu_sm_active_ratio:avg{account=<<account>>})
              Since its last step: max by (job_id, user) (job_id:strata_model_last_step_age_seconds:min{account=<<account>>})
          - table: Alerts
            show:
              Firing: count by (alertname, severity, node, job_id) (ALERTS{alertname=~"Strata.*", alertstate="firing", account=<<account>>})
      - title: GPU
        panels:
          - graph: GPUs held, by user
            show:
              "{{user}}": sum by (user) (job_id:strata_gpu_share:sum{account=<<account>>})
          - graph: GPUs busy and idle
            show:
              busy: account:strata_job_gpu_busy_seconds:rate5m{account=<<account>>}
              idle: account:strata_job_gpu_idle_seconds:rate5m{account=<<account>>}
          - graph: GPUs that its jobs ask for
            show:
              "{{state}}": sum by (state) (strata_scheduler_job_gpus{account=<<account>>})
          - {graph: Power, unit: watt, show: {power: "account:strata_job_gpu_energy_joules:rate5m{account=<<account>>}"}}
      - title: Network, storage and models
        panels:
          - graph: Network, of jobs that are alone on their nodes
            unit: Bps
            show:
              sent: account:strata_job_network_sent_bytes:rate5m{account=<<account>>}
              received: account:strata_job_network_received_bytes:rate5m{account=<<account>>}
          - graph: Its processes' I/O
            unit: Bps
            show:
              read: account:strata_job_read_bytes:rate5m{account=<<account>>}
              written: account:strata_job_written_bytes:rate5m{account=<<account>>}
          - {graph: Throughput, show: {"{{unit}}": "account:strata_model_throughput:sum{account=<<account>>}"}}
