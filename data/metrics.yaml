# Every series that `strata agent` exports and `strata record` stores. A name that ends in _total is
# a counter, and any other a gauge. Names and labels never change.
version: 1
families:
  - title: GPU
    intro: Labelled `gpu` (the driver's index) and `uuid`. A MIG instance also has `mig_instance`, and only memory and activity.
    metrics:
      strata_gpu_info: Always 1, with `name`, `vendor`, `pci`, `driver` and `mig_profile`.
      strata_gpu_up: 0 if the driver has lost the GPU.
      strata_gpu_utilization_ratio: Share of the time in which any kernel ran. A hung collective reads 1.
      strata_gpu_graphics_active_ratio: Much the same, but MIG instances have it too. Hopper and later, or from dcgm-exporter.
      strata_gpu_sm_active_ratio: Share of the SMs that had work. Hopper and later, or from dcgm-exporter.
      strata_gpu_sm_occupancy_ratio: Warps that were resident, of the most that fit. As SM activity.
      strata_gpu_tensor_active_ratio: Share of the time in which the tensor cores worked. As SM activity.
      strata_gpu_memory_bandwidth_ratio: Share of the HBM bandwidth in use. As SM activity.
      strata_gpu_memory_utilization_ratio: Share of the time in which memory was read or written at all.
      strata_gpu_memory_used_bytes: Memory in use.
      strata_gpu_memory_free_bytes: Memory that is neither in use nor reserved by the driver.
      strata_gpu_memory_total_bytes: All memory.
      strata_gpu_power_watts: Power drawn.
      strata_gpu_power_limit_watts: The power limit in force.
      strata_gpu_energy_joules_total: Energy used. On AMD it is summed from samples of power.
      strata_gpu_temperature_celsius: Temperature of the GPU.
      strata_gpu_memory_temperature_celsius: Temperature of its memory.
      strata_gpu_sm_clock_hertz: Clock of the SMs.
      strata_gpu_memory_clock_hertz: Clock of the memory.
      strata_gpu_throttle_seconds_total: Time with lowered clocks, by `reason`. Where the driver keeps none, it is summed from samples.
      strata_gpu_ecc_errors_total: Memory errors since the driver was loaded, by `kind`.
      strata_gpu_remapped_rows: Rows that were replaced after uncorrectable errors.
      strata_gpu_remap_pending: 1 if a row is to be replaced at the next reset.
      strata_gpu_remap_failed: 1 if a row could not be replaced.
      strata_gpu_xid_errors_total: Xids by `code` and `pci`. A series appears with its first Xid.
      strata_gpu_last_xid: The code of its latest Xid, or 0.
      strata_gpu_nvlinks_up: NVLinks that are up or asleep.
      strata_gpu_nvlink_sent_bytes_total: Data sent over all NVLinks.
      strata_gpu_nvlink_received_bytes_total: Data received over all NVLinks.
      strata_gpu_nvlink_errors_total: Errors on all NVLinks, by `kind`.
      strata_gpu_pcie_sent_bytes_per_second: PCIe traffic from the GPU. Before Hopper, that of 20 ms.
      strata_gpu_pcie_received_bytes_per_second: PCIe traffic to the GPU. Before Hopper, that of 20 ms.
      strata_gpu_pcie_lanes: The width of its PCIe link. NVIDIA only.
      strata_gpu_pcie_errors_total: PCIe replays and errors, by `kind`.
  - title: Network
    intro: Labelled `device`, and for InfiniBand, RoCE and EFA also `port`. `counter` is the name of the file in sysfs.
    metrics:
      strata_network_port_info: Always 1, with `link_layer` and `state`.
      strata_network_up: 1 if the link is active.
      strata_network_rate_bytes_per_second: The rate of an active link, one way.
      strata_network_sent_bytes_total: Data sent.
      strata_network_received_bytes_total: Data received.
      strata_network_sent_packets_total: Packets sent.
      strata_network_received_packets_total: Packets received.
      strata_network_errors_total: Each error `counter` of the port.
      strata_network_retransmissions_total: Each `counter` of requests that were sent again.
      strata_network_congestion_total: Each `counter` of congestion, which is ticks of waiting on InfiniBand and notices on RoCE.
      strata_network_counter_saturated: 1 for a `counter` that has stuck at its largest value, whose own series is then absent.
      strata_network_tcp_sent_segments_total: TCP segments that the node sent. It has no labels.
      strata_network_tcp_retransmissions_total: TCP segments that it sent again. It has no labels.
      strata_network_tcp_out_of_order_total: TCP segments that came to it after a gap. It has no labels.
  - title: Storage
    intro: Labelled `mount` and `type`, or for a drive `device`. A mean latency is the rate of the seconds over that of the operations.
    metrics:
      strata_storage_mount_info: Always 1, with `source`.
      strata_storage_read_bytes_total: Data read. Lustre and Storage Scale count calls, and NFS and drives what passed the cache.
      strata_storage_written_bytes_total: Data written, counted likewise.
      strata_storage_operations_total: Calls, by `operation`.
      strata_storage_operation_seconds_total: Time in those calls. Lustre has it from 2.14, and Storage Scale never.
      strata_storage_metadata_operations_total: Requests to the metadata servers of Lustre or NFS.
      strata_storage_metadata_seconds_total: Time that those requests took.
      strata_storage_retransmissions_total: NFS requests that were sent again.
      strata_storage_timeouts_total: Major time-outs of NFS.
      strata_storage_probe_seconds: How long a parallel file system took to look up a new name, timed every 10 s.
      strata_storage_beegfs_targets: BeeGFS targets by `client`, `kind` and `state`.
      strata_storage_drive_read_bytes_total: Data read from an NVMe namespace.
      strata_storage_drive_written_bytes_total: Data written to it.
      strata_storage_drive_operations_total: Its requests, by `operation`.
      strata_storage_drive_operation_seconds_total: Time in those requests.
      strata_storage_drive_busy_seconds_total: Time in which it had any request.
      strata_storage_job_read_bytes_total: On a Lustre server, data read by `filesystem` and by the `job_id` that clients claim.
      strata_storage_job_written_bytes_total: Likewise, data written.
      strata_storage_job_operations_total: Likewise, requests by `operation`.
  - title: Model
    intro: Labelled as jobs are. Each is the latest value that the job wrote, from its lowest rank.
    metrics:
      strata_model_loss: The training loss.
      strata_model_grad_norm: The norm of the gradient.
      strata_model_step: The number of the latest step.
      strata_model_step_seconds: The time of a step, as the job states it or else as observed.
      strata_model_throughput: Work done each second, in `unit` where the job names one.
      strata_model_data_wait_seconds: Time that a step waited for its batch.
      strata_model_allreduce_seconds: Mean time of one AllReduce.
      strata_model_last_step_age_seconds: Time since the job last wrote of a new step.
      strata_model_non_finite_total: Losses and gradient norms that were NaN or infinite.
  - title: Inference
    intro: From `agent --inference`, labelled `endpoint`. vLLM's figures are of all its engines and replicas together.
    metrics:
      strata_model_endpoint_up: 0 if the server does not serve.
      strata_model_endpoint_outage: 1 while it does not, with the `cause`.
      strata_model_endpoint_watched_seconds_total: Time in which it was probed.
      strata_model_endpoint_down_seconds_total: Of that, time in which it was down, by `cause`.
      strata_model_endpoint_probe_seconds: How long its last probe took.
      strata_model_requests_running: Requests that are being answered.
      strata_model_requests_waiting: Requests in the queue.
      strata_model_requests_total: Requests that have ended.
      strata_model_preemptions_total: Requests that were put back for lack of KV cache.
      strata_model_prompt_tokens_total: Tokens read.
      strata_model_generated_tokens_total: Tokens made.
      strata_model_queue_seconds_total: Time that requests have spent in the queue.
      strata_model_first_token_seconds_total: Time that requests have waited for their first token.
      strata_model_kv_cache_ratio: Share of the KV cache in use, on the fullest engine.
  - title: Job
    intro: Labelled `job_id`, `user` and `account`, and for a pod `namespace` and `pod`. All are of this node alone.
    metrics:
      strata_job_info: Always 1, with `scheduler`, `verified`, `name`, `partition`, `array_job_id`, `array_task_id`, `het_job_id`, `het_offset` and `pod_uid`.
      strata_job_start_time_seconds: When its first process on this node started.
      strata_job_gpu_info: 1 for each GPU or MIG instance that it has, with that one's labels and `shared`.
      strata_job_port_info: 1 for each active port, with its labels and `shared`.
      strata_job_mount_info: 1 for each mount, with its labels and `shared`.
      strata_job_gpu_processes: Its processes on each of its GPUs. 0 is a GPU that it holds and does not use.
      strata_job_gpu_memory_used_bytes: The memory of those processes.
      strata_job_gpu_seconds_total: GPU time held. Sharers split it evenly, and a MIG instance counts by its memory.
      strata_job_gpu_busy_seconds_total: Of the time on GPUs that it did not share, the part in which a kernel ran.
      strata_job_gpu_idle_seconds_total: The rest of that time.
      strata_job_gpu_unused_seconds_total: Of the GPU time held, the part in which it had no process on the GPU.
      strata_job_gpu_energy_joules_total: Energy of the whole GPUs that it did not share.
      strata_job_processes: Its processes.
      strata_job_cpu_seconds_total: CPU time, from its cgroup or else its processes.
      strata_job_memory_bytes: Memory of its cgroup, with the page cache, or else the sum of its processes' resident sets.
      strata_job_memory_limit_bytes: The limit of that cgroup.
      strata_job_pressure_seconds_total: Time in which one of its processes waited for a `resource`. It takes cgroup v2.
      strata_job_read_bytes_total: Data that its processes read from files and pipes, without mmap.
      strata_job_written_bytes_total: Data that they wrote, likewise.
      strata_job_read_calls_total: Their read calls.
      strata_job_write_calls_total: Their write calls.
      strata_job_device_read_bytes_total: Data that they made the kernel fetch from storage, with mmap.
      strata_job_device_written_bytes_total: Data that they made it send to storage.
      strata_job_network_sent_bytes_total: Data sent on all ports while it was the only job.
      strata_job_network_received_bytes_total: Data received on them, likewise.
      strata_job_mount_read_bytes_total: Data read on all mounts while it was the only job.
      strata_job_mount_written_bytes_total: Data written on them, likewise.
      strata_job_last_fault_time_seconds: When it last met a [fault](usage.md#lost-hours) in a `layer`.
      strata_job_hung: 1 if it [hangs](slow-jobs.md#hangs), as far as this node shows. Only a node that sees its steps has it.
      strata_job_finding: 1 for each `rule` that [its signals](slow-jobs.md#live) break, with `severity`.
  - title: Rank
    intro: Labelled as jobs are, and `rank`. A rank is the processes that have its number in their environment.
    metrics:
      strata_rank_cpu_seconds_total: CPU time of its processes.
      strata_rank_cpu_wait_seconds_total: Time in which its main thread could run, and had no CPU.
      strata_rank_cpus: The CPUs that this thread may use.
      strata_rank_stopped: 1 if a signal or a debugger has stopped one of its processes.
      strata_rank_in_io: 1 if the main thread of one is blocked in a file system or on a disk.
      strata_rank_gpu_info: 1 for the GPU on which it has the most memory, with that one's labels.
      strata_rank_data_wait_seconds: Time that a step waited for its batch, from lines in STRATA_METRICS that state a rank.
      strata_rank_allreduce_seconds: Mean time of one AllReduce, likewise.
  - title: Node
    intro: Of the machine as a whole.
    metrics:
      strata_node_info: Always 1, with `node` and strata's `version`.
      strata_node_cpu_seconds_total: Time of all CPUs together, by `mode`.
      strata_node_memory_total_bytes: All memory.
      strata_node_memory_available_bytes: Memory that a program could still get.
      strata_node_oom_kills_total: Processes that the kernel killed for lack of memory.
      strata_node_boot_time_seconds: When it was started, in seconds since 1970.
      strata_node_pressure_seconds_total: Time in which some process waited for a `resource`.
  - title: Scheduler
    intro: From [`strata agent --scheduler`](queue.md#as-metrics). While the scheduler cannot be asked, only the first two are there.
    metrics:
      strata_scheduler_up: 0 if the `scheduler` did not list its jobs or its nodes.
      strata_scheduler_last_success_time_seconds: When it last answered.
      strata_scheduler_jobs: Jobs by `partition`, `state` and `account`. Each task of an array counts.
      strata_scheduler_job_gpus: The GPUs that those have or ask for.
      strata_scheduler_pending_jobs: Waiting jobs by `partition` and `reason`, with `waits_for`.
      strata_scheduler_wait_median_seconds: The median wait so far of the jobs of a `partition` that are ready to start.
      strata_scheduler_wait_p95_seconds: Its 95th percentile.
      strata_scheduler_wait_oldest_seconds: The longest of those waits.
      strata_scheduler_nodes: Nodes by `state`.
      strata_scheduler_gpus: GPUs by `state`, which is allocated, free, stranded, unavailable or unknown.
      strata_scheduler_partition_gpus: The same by `partition`. A node counts in each of its partitions.
      strata_scheduler_unavailable_node_info: 1 for each `node` that is down or drained, with `state` and `reason`.
  - title: Collector
    intro: Labelled `collector`. There is a `model` for each job, and a `probe` for each parallel file system.
    metrics:
      strata_collector_success: 0 if it failed or passed its deadline. Its series are then absent.
      strata_collector_duration_seconds: How long its last read took, or has taken so far.
