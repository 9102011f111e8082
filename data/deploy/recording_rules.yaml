# Written by `strata deploy prometheus`: the four families, by job and by account.
# What jobs share is never counted twice, and what is unknown has no series.
groups:
  - name: strata-gpu
    rules:
      # A MIG instance counts by its memory, and the jobs that share a device split it evenly.
      - record: job_id_gpu:strata_gpu_share:ratio
        expr: |
          max by (instance, gpu, uuid, mig_instance, shared, job_id, user, account) (
            (
              strata_job_gpu_info{mig_instance=""}
              or
              strata_job_gpu_info{mig_instance!=""} * on (instance, gpu, mig_instance) group_left ()
                (strata_gpu_memory_total_bytes / on (instance, gpu) group_left () strata_gpu_memory_total_bytes{mig_instance=""})
            )
            / on (instance, gpu, mig_instance) group_left () count by (instance, gpu, mig_instance) (strata_job_gpu_info)
          )
      - record: job_id:strata_gpu_share:sum
        expr: sum by (job_id, user, account) (job_id_gpu:strata_gpu_share:ratio)
      - record: account:strata_gpu_share:sum
        expr: sum by (account) (job_id:strata_gpu_share:sum)
      # The activity of a shared device cannot be told apart by job.
      - record: job_id:strata_gpu_sm_active_ratio:avg
        expr: |
          sum by (job_id, user, account) (job_id_gpu:strata_gpu_share:ratio{shared="false"} * on (instance, gpu, mig_instance) group_left () strata_gpu_sm_active_ratio)
          / sum by (job_id, user, account) (job_id_gpu:strata_gpu_share:ratio{shared="false"} and on (instance, gpu, mig_instance) strata_gpu_sm_active_ratio)
      - record: account:strata_gpu_sm_active_ratio:avg
        expr: |
          sum by (account) (job_id_gpu:strata_gpu_share:ratio{shared="false"} * on (instance, gpu, mig_instance) group_left () strata_gpu_sm_active_ratio)
          / sum by (account) (job_id_gpu:strata_gpu_share:ratio{shared="false"} and on (instance, gpu, mig_instance) strata_gpu_sm_active_ratio)
      - record: job_id:strata_job_gpu_memory_used_bytes:sum
        expr: sum by (job_id, user, account) (strata_job_gpu_memory_used_bytes)
      - record: account:strata_job_gpu_memory_used_bytes:sum
        expr: sum by (account) (job_id:strata_job_gpu_memory_used_bytes:sum)
      <<gpu_rates>>
  - name: strata-network
    rules:
      <<network_rates>>
      # Errors harm every job on the port. An account with two of them there has them once.
      - record: job_id:strata_network_errors:rate5m
        expr: |
          sum by (job_id, user, account) (strata_job_port_info * on (instance, device, port) group_left ()
            sum by (instance, device, port) (rate(strata_network_errors_total[5m])))
      - record: account:strata_network_errors:rate5m
        expr: |
          sum by (account) (max by (instance, device, port, account) (strata_job_port_info) * on (instance, device, port) group_left ()
            sum by (instance, device, port) (rate(strata_network_errors_total[5m])))
  - name: strata-storage
    rules:
      <<storage_rates>>
  - name: strata-model
    rules:
      # Each node that sees a job's output repeats the same figures, so they are not added up.
      - record: job_id:strata_model_loss:avg
        expr: avg by (job_id, user, account) (strata_model_loss)
      - record: job_id:strata_model_step_seconds:max
        expr: max by (job_id, user, account) (strata_model_step_seconds)
      - record: job_id:strata_model_data_wait_seconds:max
        expr: max by (job_id, user, account) (strata_model_data_wait_seconds)
      - record: job_id:strata_model_last_step_age_seconds:min
        expr: min by (job_id, user, account) (strata_model_last_step_age_seconds)
      - record: job_id:strata_model_throughput:max
        expr: max by (job_id, user, account, unit) (strata_model_throughput)
      - record: account:strata_model_throughput:sum
        expr: sum by (account, unit) (job_id:strata_model_throughput:max)
      - record: job_id:strata_job_hung:min
        expr: min by (job_id, user, account) (strata_job_hung)
      - record: account:strata_job_hung:sum
        expr: sum by (account) (job_id:strata_job_hung:min)
      - record: account:strata_job_info:count
        expr: count by (account) (count by (job_id, account) (strata_job_info))
