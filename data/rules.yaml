# Every rule that strata reports. `strata explain` and docs/rules.md are made from this file.
#
# id        Starts with its layer, and never changes.
# role      The part that it can play in a failure: see docs/diagnose.md.
# severity  Before the circumstances are weighed.
# events    Kinds of event that each make this finding. Without any, code in src/layers makes it.
# summary   For those events. {who} is the process, {on} " on NODE", {device} the device, {detail}
#           the message's own words, and {because} ": " and those words if there are any.
# explains  Rules (a final * matches any ending) and roles of which this can be the cause.
version: 1
rules:
  - id: node.xid.off-the-bus
    title: A GPU fell off the bus
    role: fault
    severity: fail
    events: [gpu-lost]
    summary: "GPU {device}{on}: fell off the bus"
    explains: [node.pcie.*, node.gpu.*, node.xid.nvlink, node.nvswitch.error, node.fabric-manager.error,
               ml.cuda.*, ml.process.crashed, scheduler.node.failed, symptom, wait, exit]
    meaning: The driver can no longer reach the GPU over PCIe (Xid 79). All work on it is lost.
    causes: A failing GPU, riser or power supply, overheating, or a PCIe link that went down.
    action: Drain the node and power-cycle it; report the GPU if it recurs.
  - id: node.xid.memory
    title: GPU memory error
    role: fault
    severity: fail
    explains: [node.gpu.*, ml.cuda.*, symptom, wait, exit]
    meaning: The driver reported an ECC error, or the remapping of a memory row that follows one.
    causes: Failing memory cells. Single corrected errors are normal.
    action: Follow the advice for the code, which `strata explain xid CODE` gives.
  - id: node.xid.nvlink
    title: NVLink error
    role: fault
    severity: fail
    explains: [node.gpu.*, node.fabric-manager.error, ml.cuda.*, symptom, wait, exit]
    meaning: A link between GPUs, or between a GPU and an NVSwitch, reported an error.
    causes: A bad link or baseboard, or a fault of the GPU at the other end.
    action: Follow the advice for the code, which `strata explain xid CODE` gives.
  - id: node.xid.firmware
    title: GPU firmware or driver error
    role: fault
    severity: fail
    explains: [node.gpu.*, ml.cuda.*, symptom, wait, exit]
    meaning: A controller on the GPU stopped answering or failed. Tools that query it may hang.
    causes: A firmware or driver bug, sometimes failing hardware.
    action: Follow the advice for the code, which `strata explain xid CODE` gives.
  - id: node.xid.power
    title: GPU power or temperature error
    role: fault
    severity: fail
    explains: [node.gpu.*, ml.cuda.*, symptom, wait, exit]
    meaning: The driver reported a problem with the GPU's power or cooling.
    causes: A loose power cable, a weak supply or failed cooling.
    action: Follow the advice for the code, which `strata explain xid CODE` gives.
  - id: node.xid.other
    title: Another GPU error
    role: fault
    severity: fail
    explains: [node.gpu.*, ml.cuda.*, symptom, wait, exit]
    meaning: The driver reported an Xid of none of the other groups, or one that strata does not know.
    causes: They differ by code. Several can come from the program, the driver or the hardware.
    action: Look the code up in NVIDIA's Xid catalog, and see whether other jobs meet it on this GPU.
  - id: node.xid.notice
    title: GPU driver notice
    role: fault
    severity: info
    meaning: The driver told of a clean-up or of the recovery that it asks for. It is no fault itself.
    causes: Another Xid, or a job that was killed with work still on the GPU.
    action: Look at the Xid before it, if there is one.
  - id: node.nvswitch.error
    title: NVSwitch error
    role: fault
    severity: fail
    explains: [node.xid.nvlink, node.gpu.*, node.fabric-manager.error, node.nvlink.*, ml.cuda.*, symptom,
               wait, exit]
    meaning: An NVSwitch reported an error (an SXid), in the kernel's log or Fabric Manager's.
    causes: A bad link or switch, or a GPU on the switch that failed first.
    action: Look the code up in NVIDIA's Fabric Manager guide; reset all GPUs of the node if it is fatal.
  - id: node.fabric-manager.error
    title: Fabric Manager error
    role: fault
    severity: warn
    events: [fabric-manager-error]
    summary: "Fabric Manager{on} reported an error{because}"
    explains: [node.nvlink.*, ml.cuda.unavailable]
    meaning: The service that sets up a node's NVSwitches logged an error.
    causes: A version that differs from the driver's, a link that does not train, or a failed GPU.
    action: Check `systemctl status nvidia-fabricmanager`, and that its version equals the driver's.
  - id: node.nvlink.setup-failed
    title: The NVLink fabric is not ready
    role: error
    severity: fail
    events: [nvlink-setup-failed]
    summary: "{who} could not use the NVLink fabric{because}"
    meaning: CUDA or NCCL could not set up NVLink SHARP, multi-node NVLink or the fabric itself.
    causes: Fabric Manager is not running or was restarted without a GPU reset, or IMEX is not set up.
    action: Have the operator check Fabric Manager and IMEX. NCCL_NVLS_ENABLE=0 or NCCL_MNNVL_ENABLE=0 avoids the feature.
  - id: node.gpu.hardware-error
    title: CUDA reported a hardware error
    role: error
    severity: fail
    events: [gpu-hardware-error]
    summary: "{who} met a GPU hardware error{because}"
    meaning: A CUDA call failed with an error of the GPU's memory or of NVLink.
    causes: An uncorrectable ECC error, a failed link, or a peer GPU that failed.
    action: Resubmit without this node, and have the operator read its kernel log for the Xid.
  - id: node.gpu.init-failed
    title: The driver could not start a GPU
    role: fault
    severity: fail
    events: [gpu-init-failed]
    summary: "The driver could not start GPU {device}{on}"
    explains: [ml.cuda.unavailable, ml.nccl.error, exit]
    meaning: The NVIDIA driver failed to initialise a GPU, so programs do not see it.
    causes: A GPU left in a bad state by an earlier fault, a firmware problem or failed hardware.
    action: Drain the node and power-cycle it; report the GPU if it does not come back.
  - id: node.gpu.memory-errors
    title: A GPU's counters show memory errors
    role: condition
    severity: warn
    meaning: nvidia-smi shows uncorrectable ECC errors since the driver was loaded, or a pending or failed row remap. It does not say when they happened.
    causes: Failing GPU memory.
    action: Drain the node and reset the GPU; have it replaced if a remap failed.
  - id: node.driver.mismatch
    title: The driver's parts differ in version
    role: fault
    severity: fail
    events: [driver-mismatch]
    summary: "The NVIDIA libraries{on} do not match the loaded kernel module"
    explains: [ml.cuda.*, ml.driver.*, ml.nccl.error, exit]
    meaning: The driver's libraries and its kernel module are of different versions.
    causes: A driver upgrade without a reboot, or a container that brings driver libraries of its own.
    action: Reboot the node or reload the module; keep libcuda and libnvidia-ml out of images.
  - id: node.amdgpu.reset
    title: An AMD GPU hung and was reset
    role: fault
    severity: fail
    events: [amdgpu-reset]
    summary: "AMD GPU {device}{on} hung{because}"
    explains: [node.pcie.*, ml.amdgpu.*, ml.cuda.*, ml.process.crashed, symptom, wait, exit]
    meaning: The amdgpu driver found a GPU stuck and reset it. All work on it is lost.
    causes: A kernel that never ends, a driver or firmware bug, or a hardware fault.
    action: Restart the job. Drain the node if the reset failed, or if different jobs meet this on it.
  - id: node.amdgpu.memory
    title: AMD GPU uncorrectable error
    role: fault
    severity: fail
    events: [amdgpu-memory-error]
    summary: "AMD GPU {device}{on}{because}"
    explains: [node.amdgpu.reset, ml.amdgpu.*, ml.cuda.*, ml.process.crashed, symptom, wait, exit]
    meaning: The amdgpu driver reported uncorrectable errors in the GPU's memory or another block.
    causes: Failing hardware.
    action: Drain the node and reset the GPU; report it if the count keeps rising.
  - id: node.pcie.error
    title: Uncorrected PCIe error
    role: fault
    severity: warn
    events: [pcie-error]
    summary: "PCIe device {device}{on} had an error{because}"
    explains: [node.pcie.corrected, node.gpu.*, ml.cuda.error, wait]
    meaning: A PCIe transfer failed for good. The device behind the link may have been reset or lost.
    causes: A badly seated card, a bad riser or retimer, or a failing device.
    action: Find the device with `lspci -s ADDRESS`, and have it reseated if this recurs.
  - id: node.pcie.link-down
    title: A PCIe link went down
    role: fault
    severity: warn
    events: [pcie-link-down]
    summary: "The PCIe link at {device}{on} went down"
    explains: [node.gpu.*, ml.cuda.*, wait]
    meaning: A PCIe slot lost its link or its card.
    causes: A power loss, a bad cable or riser, or a card that was removed on purpose.
    action: Check the power and seating of the card in that slot.
  - id: node.pcie.corrected
    title: Corrected PCIe errors
    role: fault
    severity: info
    events: [pcie-corrected]
    summary: "PCIe device {device}{on} had a corrected error"
    meaning: A PCIe transfer had to be repeated. No data was lost.
    causes: Marginal signal quality or link power management. A few are normal.
    action: None for a few. A steady stream slows the link, and the card should be reseated.
  - id: node.memory.oom-kill
    title: The kernel killed a process for lack of memory
    role: fault
    severity: fail
    events: [oom-kill]
    summary: "Host memory ran out{on}, and the kernel killed process {detail}"
    explains: [scheduler.job.out-of-memory, ml.process.killed, ml.loader.failed, symptom, wait, exit]
    meaning: The node, or the job's share of it, ran out of RAM. This is not GPU memory.
    causes: Too many data-loader workers, each rank loading the whole data set or checkpoint, or a leak.
    action: Ask for more memory, or use fewer loader workers and less prefetching.
  - id: node.memory.hardware-error
    title: Uncorrectable host memory error
    role: fault
    severity: fail
    events: [host-memory-error]
    summary: "Host memory{on} had an uncorrectable error"
    explains: [ml.process.*, ml.loader.failed, scheduler.node.failed, symptom, wait]
    meaning: A memory module returned data that could not be corrected.
    causes: A failing DIMM.
    action: Drain the node and have the module replaced.
  - id: node.kernel.panic
    title: The kernel panicked
    role: fault
    severity: fail
    events: [kernel-panic]
    summary: "The kernel{on} panicked{because}"
    explains: [node.kernel.lockup, scheduler.node.failed, symptom, wait, exit]
    meaning: The node's kernel stopped, and with it all that ran there.
    causes: A driver bug, or failing hardware.
    action: Reboot the node, and keep the lines above the panic, which name the driver at fault.
  - id: node.kernel.lockup
    title: A CPU was stuck in the kernel
    role: fault
    severity: warn
    events: [kernel-lockup]
    summary: "A CPU{on} was stuck in the kernel{because}"
    explains: [scheduler.node.failed]
    meaning: A CPU ran kernel code for many seconds without letting anything else run.
    causes: A driver that waits for a device, heavy memory pressure, or a starved virtual machine.
    action: Read the stack below that line; reboot the node if it repeats.

  - id: network.link.down
    title: A network link went down
    role: fault
    severity: warn
    explains: [network.rdma.*, network.nccl.bootstrap-failed, storage.nfs.*, storage.lustre.*, wait]
    meaning: A port lost its link while in service, by the log of mlx5 or by the job's signals. Ports that are down in the first five minutes after their driver loads are left out.
    causes: A bad cable or transceiver, or a switch that restarted.
    action: Resubmit without this node, and have the cable and the switch port checked.
  - id: network.adapter.failed
    title: A network adapter failed
    role: fault
    severity: fail
    events: [nic-failure]
    summary: "Adapter {device}{on} failed{because}"
    explains: [network.link.*, network.adapter.warning, network.rdma.*, node.pcie.*, symptom, wait, exit]
    meaning: The firmware of an mlx5 adapter stopped answering or reported a fatal error.
    causes: A firmware bug, overheating or a PCIe fault.
    action: Drain the node and power-cycle it; update the firmware or replace the card if it recurs.
  - id: network.adapter.warning
    title: A network adapter reported trouble
    role: fault
    severity: warn
    events: [nic-warning]
    summary: "Adapter {device}{on} reported trouble{because}"
    meaning: An mlx5 adapter complained of its cable, temperature, power or health, and kept working.
    causes: A bad or hot transceiver, or poor airflow. Some servers always report too little slot power.
    action: Have the cable and cooling checked if the port also drops or is slow.
  - id: network.port.inactive
    title: A port is not active
    role: condition
    severity: info
    meaning: ibstat or ibstatus shows a port that is not active. A port that was never cabled looks the same.
    causes: No cable, a failed link, or no subnet manager.
    action: Compare with a good node of the same kind.
  - id: network.port.unreadable
    title: An adapter could not be queried
    role: condition
    severity: warn
    events: [ib-query-failed]
    summary: "An InfiniBand tool{on} failed{because}"
    meaning: An InfiniBand tool gave up on a device, so its list of ports is incomplete.
    causes: A device that vanished or was renamed, or one that is hidden from a container.
    action: Compare /sys/class/infiniband with a good node, and read the kernel log.
  - id: network.rdma.port-error
    title: NCCL saw a port go down
    role: fault
    severity: warn
    events: [rdma-port-error]
    summary: "NCCL{on} saw an RDMA port fail{because}"
    explains: [network.rdma.completion-error, network.rdma.fatal-event, wait]
    meaning: The adapter told NCCL that a port left the active state.
    causes: A link that flapped, through a bad cable, transceiver or switch port.
    action: Resubmit without this node, and have the port's error counters read.
  - id: network.rdma.fatal-event
    title: NCCL lost an RDMA device or queue
    role: symptom
    severity: fail
    events: [rdma-fatal-event]
    summary: "{who} had a fatal RDMA event{because}"
    meaning: The adapter told NCCL that a queue or the device itself is unusable.
    causes: An adapter fault, or an access to GPU memory that GPUDirect does not allow (ACS, IOMMU).
    action: Read that node's kernel log for mlx5 errors, and resubmit without it.
  - id: network.rdma.completion-error
    title: An RDMA transfer failed
    role: symptom
    severity: fail
    events: [rdma-completion-error]
    summary: "{who} had an RDMA transfer fail {detail}"
    meaning: A send used up its retries (error 12) or was refused. Either end or the path between may be at fault.
    causes: A flapping link, congestion on RoCE, a wrong GID, or a peer that died.
    action: Check that the peer was alive, then read the port counters and kernel logs at both ends.
  - id: network.rdma.setup-failed
    title: An RDMA connection could not be made
    role: symptom
    severity: fail
    events: [rdma-setup-failed]
    summary: "{who} could not connect over RDMA{because}"
    meaning: NCCL could not bring up a queue pair to its peer.
    causes: A wrong NCCL_IB_GID_INDEX, no route between the ports, or a management port in NCCL_IB_HCA.
    action: Check NCCL_IB_HCA and the GID index, and try the two ports with ib_write_bw.
  - id: network.rdma.registration-failed
    title: Memory could not be registered for RDMA
    role: error
    severity: fail
    events: [rdma-registration-failed]
    summary: "{who} could not register memory for RDMA{because}"
    meaning: The adapter refused a buffer, for another reason than the limit on locked memory.
    causes: nvidia-peermem is missing or does not match the RDMA stack, or DMA-BUF is not supported.
    action: Have the operator check nvidia-peermem. NCCL_NET_GDR_LEVEL=LOC avoids it, at some cost in speed.
  - id: network.nccl.bootstrap-failed
    title: NCCL could not reach its peers
    role: symptom
    severity: fail
    events: [bootstrap-failed]
    summary: "{who} could not set up NCCL's connections{because}"
    meaning: The TCP connections with which NCCL starts could not be made.
    causes: NCCL_SOCKET_IFNAME names a wrong interface, a firewall is in the way, or the peer had died.
    action: Set NCCL_SOCKET_IFNAME to an interface that all nodes share, and check that the peer started.
  - id: network.nccl.socket-fallback
    title: NCCL crosses nodes over TCP sockets
    role: condition
    severity: warn
    meaning: A job on several nodes uses NCCL's socket transport, which is often several times slower than RDMA. On one node this is not reported.
    causes: The container lacks /dev/infiniband or the RDMA libraries, the network plugin is missing, NCCL_IB_DISABLE=1 is set, or the cluster has no RDMA.
    action: Run `ibv_devices` inside the job. If it lists nothing, give the container the RDMA devices and libraries.
  - id: network.nccl.gpudirect-off
    title: GPUDirect RDMA is off
    role: condition
    severity: warn
    meaning: No channel of a node uses GPUDirect, so traffic between nodes is copied through host memory. On one node this is not reported.
    causes: nvidia-peermem is not loaded, NCCL_NET_GDR_LEVEL forbids it, or the GPU does not support it.
    action: Have the operator load nvidia-peermem, and check NCCL_NET_GDR_LEVEL and `nvidia-smi topo -m`.
  - id: network.nccl-test.wrong-values
    title: nccl-tests found wrong values
    role: error
    severity: fail
    events: [nccl-test-wrong]
    summary: "nccl-tests found wrong values in its results{because}"
    meaning: A collective delivered data that differs from what was sent.
    causes: A faulty GPU, link or adapter, or an NCCL protocol that the hardware does not support.
    action: Run no jobs on these nodes. Repeat the test on halves of them to find the one at fault.
  - id: network.nccl-test.unfinished
    title: An nccl-tests run has no footer
    role: exit
    severity: info
    events: [nccl-test-unfinished]
    summary: "An nccl-tests run ends before its footer{because}"
    meaning: The output stops before the closing average. The test died, hung, is still running, or was pasted in part.
    causes: An error on one of the ranks, or a time limit.
    action: If the file is whole, repeat the test with NCCL_DEBUG=WARN.

  - id: storage.full
    title: A file system is full
    role: error
    severity: fail
    events: [disk-full]
    summary: "{who} could not write{because}"
    meaning: A write failed for lack of space or quota.
    causes: Checkpoints that pile up, a full /tmp, a quota on files, or one full Lustre target.
    action: Check `df -h`, `df -i` and your quota for that path; free space and keep fewer checkpoints.
  - id: storage.io-error
    title: A read or write failed
    role: error
    severity: fail
    events: [io-error]
    summary: "{who} had an I/O error{because}"
    meaning: The file system failed a call. PyTorch's "failed writing file" and "unexpected pos" are such failures, with the reason lost.
    causes: A full disk or quota, a file server that was away, or a file that another node replaced.
    action: Check the space and quota, and read the node's kernel log for Lustre or NFS errors.
  - id: storage.lustre.evicted
    title: A Lustre server evicted the client
    role: fault
    severity: fail
    events: [lustre-evicted]
    summary: "Lustre target {device} evicted the client{on}"
    explains: [storage.lustre.*, storage.io-error, ml.process.crashed, ml.loader.failed, ml.checkpoint.failed, wait, exit]
    meaning: A server dropped this client. Its calls in flight failed, and data that it had not yet sent is lost.
    causes: A network outage, or a client too busy to return a lock in time.
    action: Check the files that were being written, and give the operator the time and the target.
  - id: storage.lustre.unreachable
    title: A Lustre target did not answer
    role: fault
    severity: warn
    events: [lustre-unreachable]
    summary: "Lustre target {device} stopped answering{on}"
    explains: [storage.lustre.error, storage.io-error, ml.loader.failed, ml.checkpoint.failed, wait]
    meaning: The client lost its connection to a target. Programs that use the target wait until it is back.
    causes: A server that failed over or is overloaded, or a network fault.
    action: Run `lfs check servers`, and give the operator the time and the target.
  - id: storage.lustre.unhealthy
    title: A Lustre server calls a target unhealthy
    role: fault
    severity: fail
    events: [lustre-unhealthy]
    summary: "Lustre target {device}{on} is unhealthy"
    explains: [storage.lustre.*, storage.io-error, ml.loader.failed, ml.checkpoint.failed, wait]
    meaning: The server's `health_check` names this target. Files with a stripe on it may hang or fail.
    causes: Its disk went read-only or stopped answering, or its service threads are stuck.
    action: Read the kernel log of that server, and fail the target over if it has a partner.
  - id: storage.lustre.error
    title: Another Lustre error
    role: fault
    severity: warn
    events: [lustre-error]
    summary: "Lustre{on} reported an error{because}"
    explains: [storage.io-error]
    meaning: The Lustre client logged an error. Many are harmless.
    causes: A quota, a lock conflict, a server in recovery.
    action: If a job failed at that time, give the operator the line.
  - id: storage.nfs.unreachable
    title: An NFS server did not answer
    role: fault
    severity: warn
    events: [nfs-unreachable]
    summary: "NFS server {device} stopped answering{on}"
    explains: [storage.io-error, ml.loader.failed, ml.checkpoint.failed, wait]
    meaning: Calls to an NFS server timed out. Programs that use the mount wait, or fail on a soft mount.
    causes: An overloaded or restarted server, or a network fault.
    action: Give the operator the time and the server. Keep data sets and checkpoints off a busy NFS server.
  - id: storage.disk.error
    title: A local disk failed a request
    role: fault
    severity: warn
    events: [disk-error]
    summary: "Disk {device}{on} had an I/O error"
    explains: [storage.io-error, ml.process.crashed]
    meaning: A block device returned an error.
    causes: A failing drive or controller.
    action: Have the operator read the drive's SMART data.

  - id: scheduler.job.time-limit
    title: The job reached its time limit
    role: limit
    severity: fail
    events: [time-limit]
    summary: "The job was stopped at its time limit{because}"
    meaning: The scheduler ended the job when the time that it asked for ran out.
    causes: Too short a limit, or a job that was slow or hung.
    action: Ask for more time, or save a checkpoint before the limit (Slurm's --signal) and resume from it.
  - id: scheduler.job.out-of-memory
    title: The job went over its memory limit
    role: fault
    severity: fail
    events: [job-oom]
    summary: "The job went over its limit of host memory{on} and was killed{because}"
    explains: [ml.process.killed, ml.loader.failed, ml.host.out-of-memory, scheduler.job.cancelled, symptom, wait, exit]
    meaning: The job used more RAM than it was given. This is not GPU memory.
    causes: A small default for --mem, many data-loader workers, or each rank loading the whole checkpoint.
    action: Raise the limit (--mem in Slurm, where `sacct -o MaxRSS` shows what was used), or use fewer loader workers.
  - id: scheduler.node.failed
    title: A node of the job failed
    role: fault
    severity: fail
    events: [node-failure]
    summary: "Slurm ended the job after a node failure{on}"
    explains: [scheduler.job.cancelled, scheduler.job.requeued, ml.process.killed, symptom, wait, exit]
    meaning: A node stopped answering the controller. The host in Slurm's "JOB ... ON" line only ran the script, and need not be that node.
    causes: A crash, a power loss, or a lost management network.
    action: Resubmit. `sinfo -R` names the node and the reason; its log from before the reboot has the rest.
  - id: scheduler.job.preempted
    title: The job was pre-empted
    role: limit
    severity: fail
    events: [preempted]
    summary: The job was pre-empted
    meaning: The scheduler took the nodes for a job of higher priority.
    causes: A pre-emptible partition or QOS.
    action: Submit with --requeue and resume from checkpoints, or use a QOS that is not pre-emptible.
  - id: scheduler.job.requeued
    title: The job was requeued
    role: limit
    severity: fail
    events: [requeued]
    summary: The job was stopped and put back in the queue
    meaning: This run of the job was ended so that it can start again.
    causes: An operator, the job's own script, or a failed prolog.
    action: "`sacct -D -j JOB` shows each run. Make sure that the next one resumes from a checkpoint."
  - id: scheduler.job.cancelled
    title: The job was cancelled
    role: limit
    severity: fail
    events: [cancelled]
    summary: "The job was cancelled{because}"
    meaning: The job or one of its steps was told to stop. After an error, this is the launcher clearing up.
    causes: scancel or qdel, by the owner, an operator or a script.
    action: "`sacct -j JOB -o State%30` shows who cancelled it."
  - id: scheduler.step.aborted
    title: srun stopped the step
    role: exit
    severity: fail
    events: [step-aborted]
    summary: srun stopped the remaining tasks
    meaning: srun ended all tasks because one failed or the job was ending.
    causes: The error before it.
    action: Look for the first error of the task that ended first.
  - id: scheduler.step.launch-failed
    title: A step could not start
    role: error
    severity: fail
    events: [launch-failed]
    summary: "Slurm could not start the step{because}"
    meaning: srun could not create the step or start its program.
    causes: A step that asks for more than the job has, a wrong path, or a node that does not answer.
    action: Compare srun's options with the job's, and check that the program exists on every node.

  - id: ml.xid.application
    title: The program faulted on the GPU
    role: fault
    severity: fail
    explains: [ml.cuda.error, ml.nccl.error, wait, exit]
    meaning: The driver stopped a program for an illegal address or instruction (Xid 13, 31, 43 and others). The GPU stays usable.
    causes: A bug in a kernel or library, such as an index out of range. Hardware is suspect only if different programs fail on one GPU.
    action: "No drain is needed: run the program under compute-sanitizer."
  - id: ml.amdgpu.page-fault
    title: The program faulted on an AMD GPU
    role: fault
    severity: warn
    events: [amdgpu-page-fault]
    summary: "A program made an illegal memory access on AMD GPU {device}{on}"
    explains: [ml.cuda.error]
    meaning: A kernel touched an address that is not mapped.
    causes: A bug in a kernel or library.
    action: "No drain is needed: rerun with AMD_SERIALIZE_KERNEL=3 to find the kernel."
  - id: ml.cuda.error
    title: A CUDA or HIP call failed
    role: error
    severity: fail
    events: [gpu-error]
    summary: "{who} failed with a GPU runtime error (CUDA or HIP){because}"
    meaning: Work on the GPU failed. The job's own log cannot tell a bug from bad hardware; the node's kernel log can.
    causes: An index out of range or another bug in a kernel, or a GPU fault.
    action: Add that node's kernel log (`dmesg -T`) to this diagnosis. If it has no hardware Xid, rerun with CUDA_LAUNCH_BLOCKING=1 to find the kernel.
  - id: ml.cuda.out-of-memory
    title: Out of GPU memory
    role: error
    severity: fail
    events: [gpu-oom]
    summary: "{who} ran out of GPU memory"
    meaning: An allocation on the GPU failed.
    causes: Too large a batch or sequence, fragmentation, or another process on the same GPU.
    action: Lower the batch size, checkpoint activations or shard the model. If much is reserved but unallocated, set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.
  - id: ml.cuda.unavailable
    title: The program found no usable GPU
    role: error
    severity: fail
    events: [gpu-unavailable]
    summary: "{who} could not get its GPU{because}"
    meaning: The GPU that the process asked for is not there for it.
    causes: The job asked for no GPUs or fewer than it has ranks, CUDA_VISIBLE_DEVICES was overwritten, or the container was started without them.
    action: Run `nvidia-smi -L` inside the job, and compare the count with the ranks on each node.
  - id: ml.driver.too-old
    title: The driver is older than the CUDA runtime
    role: error
    severity: fail
    events: [driver-too-old]
    summary: "The NVIDIA driver{on} is too old for this CUDA runtime{because}"
    meaning: The program was built for a newer CUDA than the node's driver supports. A newer minor version alone is not reported.
    causes: A wheel or image that is newer than the cluster's driver.
    action: Use a build for the CUDA version that `nvidia-smi` shows, add the cuda-compat package, or have the driver updated.
  - id: ml.rank.shared-gpu
    title: Two ranks use one GPU
    role: error
    severity: fail
    events: [duplicate-gpu]
    summary: "Two ranks use the same GPU{on}{because}"
    meaning: NCCL refuses a communicator in which two ranks share a GPU.
    causes: The program does not select its GPU by local rank, or there are more ranks than GPUs.
    action: Call torch.cuda.set_device(local_rank) before the first collective, and start one rank for each GPU.
  - id: ml.shm.full
    title: /dev/shm is too small
    role: error
    severity: fail
    events: [shm-full]
    summary: "{who} ran out of shared memory in /dev/shm{because}"
    meaning: NCCL or a data loader could not get shared memory.
    causes: A container's default /dev/shm of 64 MB, or systemd's RemoveIPC deleting the segments.
    action: Use --shm-size or --ipc=host with Docker, or mount an emptyDir with medium Memory at /dev/shm on Kubernetes.
  - id: ml.memlock.exceeded
    title: The limit on locked memory is too low
    role: error
    severity: fail
    events: [memlock]
    summary: "{who} could not lock memory for RDMA (the memlock limit){because}"
    meaning: RDMA needs its buffers locked in RAM, and the process may not lock that much.
    causes: A low `ulimit -l`, which Slurm copies from the login node and containers set by default.
    action: Make `ulimit -l` unlimited inside the job, with `srun --propagate=NONE` or Docker's `--ulimit memlock=-1`.
  - id: ml.memlock.low
    title: The limit on locked memory is low
    role: condition
    severity: warn
    events: [memlock-low]
    summary: "The memlock limit{on} is too low for RDMA{because}"
    explains: [network.rdma.registration-failed, network.rdma.setup-failed, ml.nccl.error]
    meaning: The RDMA library warned that little memory may be locked, or `strata check` found a limit under 1 GiB on a node with GPUs and RDMA.
    causes: A low `ulimit -l`, which Slurm copies from the login node and containers set by default.
    action: Make `ulimit -l` unlimited inside the job, with `srun --propagate=NONE` or Docker's `--ulimit memlock=-1`.
  - id: ml.nccl.mixed-versions
    title: The nodes run different NCCL versions
    role: condition
    severity: warn
    explains: [ml.nccl.error, ml.collective.mismatch]
    meaning: NCCL needs the same version on all ranks. Differing ones may fail at once or hang.
    causes: Another image or environment on some nodes, or LD_LIBRARY_PATH finding another libnccl.
    action: Use one image or environment on all nodes.
  - id: ml.nccl.version-refused
    title: NCCL refused ranks of another version
    role: error
    severity: fail
    events: [nccl-version-mismatch]
    summary: "The ranks run different NCCL versions{because}"
    meaning: NCCL compared its version across ranks and stopped.
    causes: Another image or environment on some nodes, or LD_LIBRARY_PATH finding another libnccl.
    action: Use one image or environment on all nodes.
  - id: ml.nccl.error
    title: An NCCL call failed
    role: wait
    severity: fail
    events: [nccl-error]
    summary: "{who} had an NCCL call fail{because}"
    meaning: NCCL returned one of its general errors. The reason is in its own log, and is often on another rank.
    causes: Nearly any fault of a GPU, the network or a peer.
    action: Rerun with NCCL_DEBUG=INFO, and diagnose the logs of all ranks together.
  - id: ml.nccl.warning
    title: Other NCCL warnings
    role: condition
    severity: info
    events: [nccl-warning]
    summary: "NCCL{on} warned{because}"
    meaning: NCCL printed a warning that no other rule knows. Healthy jobs print some, above all while they shut down.
    causes: An optional feature that is missing, or ranks that exit in a different order.
    action: None, unless the job failed right after it.
  - id: ml.collective.timeout
    title: A collective timed out
    role: wait
    severity: fail
    events: [collective-timeout]
    summary: "{who} timed out waiting in a collective{because}"
    meaning: A rank waited for the others until its time ran out. The rank that says so is usually the victim.
    causes: Another rank died, hung or skipped the collective, or the network failed.
    action: Find the rank that did not arrive. Raising the time-out rarely helps.
  - id: ml.collective.peer-lost
    title: A rank lost its peer
    role: wait
    severity: fail
    events: [peer-lost]
    summary: "{who} lost its connection to another rank{because}"
    meaning: The other end of a connection went away. The rank that says so is usually the victim.
    causes: Another rank died first, or the network failed.
    action: Find the rank that ended first, and read its log and its node's.
  - id: ml.collective.mismatch
    title: Ranks called different collectives
    role: error
    severity: fail
    events: [collective-mismatch]
    summary: "{who} met a collective that differs between ranks{because}"
    meaning: The ranks disagree on which collective comes next, or on its size.
    causes: Code that only some ranks run, uneven numbers of batches, or tensors of different shapes.
    action: Rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL, which names the collective on each rank.
  - id: ml.collective.absent
    title: A rank did not come to a collective
    role: error
    severity: fail
    meaning: By the flight recorder, the rank has finished all that it called, and has not called what the others wait in.
    causes: A stalled read or data loader, a lock, a stopped process, or code that only some ranks run.
    action: Read that rank's log and its node's. While it hangs, `py-spy dump --pid PID` shows where it is.
  - id: ml.collective.unfinished
    title: A rank did not get through a collective
    role: error
    severity: fail
    meaning: By the flight recorder, the rank called a collective that its peers have finished or begun, and its own GPU has not.
    causes: A CUDA error or a hung kernel on that rank, or a fault of its GPU or link.
    action: Look for a CUDA error in that rank's log, and for an Xid in its node's kernel log.
  - id: ml.collective.no-dump
    title: The rank that the others wait for left no dump
    role: error
    severity: fail
    meaning: All ranks with a flight-recorder dump have entered a collective, so those without one are the only ones that can be missing from it.
    causes: A rank that was killed or stopped, or a node that failed. Or its dump is still on its node, and was not collected.
    action: Look for the dump on that rank's node. If there is none, read that node's kernel log.
  - id: ml.collective.deadlock
    title: Ranks wait for each other in different collectives
    role: error
    severity: fail
    meaning: By the flight recorder, each waiting rank needs another that waits in a different group.
    causes: Collectives of two groups that ranks call in different orders, or code that only some ranks run.
    action: Compare where the ranks called them, and make all ranks call their collectives in one order.
  - id: ml.collective.all-entered
    title: All ranks entered a collective that has not finished
    role: wait
    severity: warn
    meaning: By the flight recorder no rank is missing, and all called the same thing. A healthy job looks like this too, for a moment.
    causes: If it lasted, the network, or a GPU that hangs in a kernel before the collective.
    action: Run `strata check` on the job's nodes. With TORCH_NCCL_ENABLE_TIMING=1, dumps show which GPU did not begin.
  - id: ml.python.exception
    title: The program raised an exception
    role: error
    severity: fail
    events: [exception]
    summary: "{who} raised {detail}"
    meaning: An exception that no other rule knows ended a process. One that the job went on from is only noted.
    causes: A bug, a wrong setting or a missing file.
    action: Read the traceback that ends at this line.
  - id: ml.python.timeout
    title: The program gave up waiting
    role: wait
    severity: fail
    events: [timeout]
    summary: "{who} gave up waiting{because}"
    meaning: A wait in the program timed out, on a queue, a store or a rendezvous.
    causes: Whatever it waited for died, hung or never started.
    action: Find what it waited for. At start-up, check that all nodes started and can reach MASTER_ADDR.
  - id: ml.program.not-started
    title: The program did not start
    role: symptom
    severity: fail
    events: [not-started]
    summary: "The program did not start{because}"
    meaning: The launcher or the script was not found, or refused its arguments.
    causes: An environment that is not activated in the job, another working folder, or a mistyped option.
    action: Run the job's command by hand, from the same folder and environment.
  - id: ml.mpi.aborted
    title: An MPI program aborted
    role: symptom
    severity: fail
    events: [mpi-abort]
    summary: "{who} aborted the MPI job{because}"
    meaning: A rank called MPI_Abort, or an MPI call failed. The launcher then stops all ranks, which Slurm reports as a cancelled step.
    causes: An error that the program printed just before, or an MPI that does not match its launcher.
    action: Read what that rank printed before this line.
  - id: ml.loader.failed
    title: A data loader failed
    role: error
    severity: fail
    events: [loader-died]
    summary: "{who} lost its data loader{because}"
    meaning: A worker process of PyTorch's DataLoader died or delivered nothing in time.
    causes: Too little host memory, a crash in a decoder, or storage that does not answer.
    action: Check the job's memory use and the kernel log. num_workers=0 shows the worker's own error.
  - id: ml.host.out-of-memory
    title: An allocation of host memory failed
    role: error
    severity: fail
    events: [host-oom]
    summary: "{who} could not allocate host memory{because}"
    meaning: The process asked for more RAM than it could have. This is not GPU memory.
    causes: A huge array, or a limit on virtual memory.
    action: Ask for more memory, or load the data in pieces.
  - id: ml.process.killed
    title: A process was killed
    role: error
    severity: fail
    events: [killed]
    summary: "{who} was killed by SIGKILL"
    meaning: Something outside ended the process at once, so it could print nothing.
    causes: Most often the kernel, when host memory runs out. Otherwise a person, a script or a container's limit.
    action: Add that node's kernel log (`dmesg -T`) to this diagnosis; it shows whether memory ran out. If not, look for a container's limit, a script or a person.
  - id: ml.process.crashed
    title: A process crashed
    role: error
    severity: fail
    events: [crashed]
    summary: "{who} crashed with {detail}"
    meaning: Native code made an illegal access or ran an illegal instruction.
    causes: A bug in an extension, libraries that do not match, or for SIGBUS a full /dev/shm or a mapped file that vanished.
    action: Rerun with PYTHONFAULTHANDLER=1 or with core dumps on, to see where.
  - id: ml.process.interrupted
    title: The job was interrupted
    role: limit
    severity: fail
    events: [interrupted]
    summary: The job was interrupted (Ctrl-C or SIGINT)
    meaning: Someone stopped the program.
    causes: Ctrl-C, often because the job seemed to hang.
    action: If it was hanging, the traceback shows where.
  - id: ml.process.terminated
    title: A process was told to stop
    role: exit
    severity: fail
    events: [terminated]
    summary: "{who} was stopped by {detail}"
    meaning: A process got a signal to stop. Launchers send one to all ranks when one fails.
    causes: The launcher, the scheduler, a pod's eviction, or a closed terminal.
    action: Find who sent it, with `sacct -j JOB` or `kubectl describe pod`.
  - id: ml.process.exited
    title: A process ended with an error
    role: exit
    severity: fail
    events: [exit]
    summary: "{who} ended with an error{because}"
    meaning: A launcher reported that a process failed, without saying why.
    causes: The error that the process printed before, which may be in another file.
    action: Find that process's standard error.
  - id: ml.checkpoint.failed
    title: The job failed while saving a checkpoint
    role: symptom
    severity: fail
    meaning: A checkpoint was begun and the job died before it was finished. What is on disk may be partial.
    causes: A full disk or quota, too little host memory, or a directory that some nodes cannot write to.
    action: Do not resume from this checkpoint. Check the space, quota and permissions at its path on every node, and read each rank's standard error.
  - id: ml.loss.non-finite
    title: The loss is NaN or infinite
    role: model
    severity: fail
    events: [nan-abort]
    summary: "{who} stopped on a number that is not finite{because}"
    meaning: The model learns nothing from such steps. It fails if the loss ends that way or is so for most of the run, and warns if it recovered. A loss of 0 with NaN gradients counts too, since Hugging Face Trainer prints NaN as 0.
    causes: From the first step, bad data, weights or kernels. Later, too high a learning rate, overflow in fp16, a bad batch or a faulty GPU.
    action: Stop the job. If it is so from the start, check the data, the initial weights and the build; otherwise resume from an earlier checkpoint with a lower learning rate.
  - id: ml.loss.diverged
    title: The loss diverged
    role: model
    severity: fail
    meaning: The loss rose and stayed up, by more than half of its best level, two fifths of all that it had gained, and four times its noise. It only warns if the loss is falling steadily again. Losses that start near or below zero, or are logged with a reward, are not judged.
    causes: Too high a learning rate, too little warm-up, no gradient clipping, or a change in the data.
    action: Resume from a checkpoint before the rise, with a lower learning rate or tighter clipping.
  - id: ml.loss.spike
    title: The loss spiked
    role: condition
    severity: warn
    meaning: After warm-up, the loss jumped above its last 50 values by 30%, and above their median by half, by ten times their noise, and by a fifth of all that it had gained.
    causes: A bad batch, a learning rate at the edge of stability, or a silent hardware error.
    action: Look at the data of that step. If spikes recur, lower the learning rate.
  - id: ml.gradient.explosion
    title: The gradient norm exploded
    role: condition
    severity: warn
    meaning: After warm-up, three norms in a row were 20 times the usual, or the norm stopped being finite. Early spikes and single overflows are normal.
    causes: Too high a learning rate, no clipping, or bad data.
    action: Clip gradients and lower the learning rate.
  - id: ml.step-time.regression
    title: Steps became slower
    role: condition
    severity: warn
    meaning: Steps took at least 25% longer from some point to the end, for ten records or more, and the throughput, where it is logged, fell too. In recorded signals, 15% for any stretch is enough, and this rule stands only if no cause is found.
    causes: A throttled GPU, a degraded link, slower storage, or a neighbour on the node.
    action: Compare the GPUs' clocks and temperatures, and the ports' counters, from before and after that step.
