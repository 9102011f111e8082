# Why a job waits. The first pattern that matches the scheduler's words counts.
#   name       what jobs are grouped under; without it, the first word, which is Slurm's code
#   waits_for  cluster, limit, owner, or change for what does not start as it is
#   meaning    {GROUP} stands for the entry of `words` that the pattern's group has matched
# Sources: Slurm's job_reason_codes page, OpenPBS's src/scheduler/fifo.cpp and misc.cpp,
# kube-scheduler's plugins, and Kueue's Workload conditions.
version: 1
words:
  Assoc: account or user
  QOS: QOS
  GRES: GPUs
  Cpu: CPUs
  CPU: CPUs
  Mem: memory
  Node: nodes
  Job: jobs
  SubmitJob: submitted jobs
  Wall: run time
  Billing: billing units
  Energy: energy
  License: licences
  BB: burst buffer
  Unknown: some resource
  User: user
  Account: account
reasons:
  # Slurm
  - {pattern: ^Resources, waits_for: cluster, meaning: "It is next, once enough nodes are free."}
  - {pattern: ^Priority, waits_for: cluster, meaning: Jobs of higher priority are ahead of it.}
  - {pattern: ^(None|SchedDefer)$, waits_for: cluster, meaning: The scheduler has not looked at it yet.}
  - {pattern: ^DependencyNeverSatisfied, waits_for: change, meaning: A job that it depends on has ended in another way than it asked for.}
  - {pattern: ^Dependency, waits_for: owner, meaning: It waits for another job.}
  - {pattern: ^BeginTime, waits_for: owner, meaning: "It is not to start before a later time, as after a requeue."}
  - {pattern: ^JobArrayTaskLimit, waits_for: owner, meaning: Its array already runs as many tasks at once as it allows.}
  - {pattern: ^JobHeldUser, waits_for: owner, meaning: Its owner holds it.}
  - {pattern: ^JobHeldAdmin, waits_for: change, meaning: An operator or the scheduler holds it.}
  - {pattern: ^JobHoldMaxRequeue, waits_for: change, meaning: "It was requeued too often, and is held."}
  - {pattern: "(?i)^(JobLaunchFailure|launch.failed|user.env.retrieval)", name: JobLaunchFailure, waits_for: change, meaning: "It could not be launched, and is held."}
  - {pattern: "(?i)requeued.in.held", name: RequeueHold, waits_for: owner, meaning: It was requeued and is held.}
  - {pattern: "^(ReqNodeNotAvail|Nodes.required.for.job)", name: ReqNodeNotAvail, waits_for: cluster, meaning: "Nodes that it needs are down, drained or reserved, as before maintenance."}
  - {pattern: ^(NodeDown|FrontEndDown), waits_for: cluster, meaning: A node that it needs is down.}
  - {pattern: ^ReservationDeleted, waits_for: change, meaning: Its reservation is gone.}
  - {pattern: ^Reservation, waits_for: owner, meaning: "Its reservation has not begun, or is full."}
  - {pattern: ^Licenses, waits_for: cluster, meaning: The licences that it needs are in use.}
  - {pattern: ^Partition(Down|Inactive), waits_for: cluster, meaning: Its partition starts no jobs at present.}
  - {pattern: ^PartitionTimeLimit, waits_for: change, meaning: It asks for more time than its partition allows.}
  - {pattern: ^PartitionNodeLimit, waits_for: change, meaning: Its partition does not allow that many nodes.}
  - {pattern: ^(PartitionConfig|MaxMemPerLimit), waits_for: change, meaning: It asks for more than its partition allows.}
  - {pattern: ^(BadConstraints|Constraints), waits_for: change, meaning: No nodes have the features that it asks for.}
  - {pattern: ^(InvalidAccount|AccountNotAllowed), waits_for: change, meaning: Its account may not run there.}
  - {pattern: ^(InvalidQOS|QOSNotAllowed), waits_for: change, meaning: Its QOS may not be used there.}
  - {pattern: ^(Cleaning|Prolog), waits_for: cluster, meaning: Its nodes are being made ready.}
  - {pattern: ^BurstBuffer, waits_for: cluster, meaning: Its burst buffer is not ready.}
  - {pattern: ^Power, waits_for: cluster, meaning: The cluster's power budget is in use.}
  - {pattern: ^FedJobLock, waits_for: cluster, meaning: The clusters of the federation are agreeing on who runs it.}
  - {pattern: ^SystemFailure, waits_for: cluster, meaning: "Slurm, a file system or the network has failed."}
  - pattern: ^(?P<who>Assoc|QOS)Grp(?P<what>GRES|CPU|Mem|Node|Billing|Energy|License|BB|Unknown).*RunMinutes
    waits_for: limit
    meaning: The running jobs of its {who} have booked all the time on {what} that they may.
  - pattern: ^(?P<who>Assoc|QOS)Grp(Wall|.*Minutes)
    waits_for: limit
    meaning: The budget of its {who} is spent, or too small for it.
  - pattern: ^(?P<who>Assoc|QOS)Grp(?P<what>GRES|Cpu|Mem|Node|Job|SubmitJob|Billing|Energy|License|BB|Unknown)
    waits_for: limit
    meaning: Its {who} is at its limit of {what}.
  - pattern: ^(QOS)?Max(?P<what>GRES|Cpu|Mem|Node|Job|SubmitJob|Billing|Energy|License|BB|Unknown).*Per(?P<who>User|Account)
    waits_for: limit
    meaning: Its {who} is at the QOS's limit of {what}.
  - pattern: ^(?P<who>Assoc|QOS)Max(?P<what>GRES|Cpu|Mem|Node|Wall|Billing|Energy|License|BB|Unknown).*Per(Job|Node)
    waits_for: change
    meaning: It asks for more {what} than its {who} allows one job.
  - pattern: ^QOSMin(?P<what>GRES|Cpu|Mem|Node|Billing|Energy|License|BB|Unknown)
    waits_for: change
    meaning: It is below its QOS's minimum of {what}.
  - {pattern: "^(?P<who>Assoc|QOS)", waits_for: limit, meaning: "Its {who} is at a limit."}
  - {pattern: ^AccountingPolicy, waits_for: limit, meaning: A limit of its account holds it back.}
  # PBS
  - {pattern: ^Can Never Run, name: CanNeverRun, waits_for: change, meaning: It asks for what the cluster does not have.}
  - {pattern: "(?i)would exceed|(job|run|running) limit|limit reached", name: Limit, waits_for: limit, meaning: "Its user, project or queue is at a limit."}
  - {pattern: "Insufficient amount of (queue |server )?resource:? ngpus", name: InsufficientGpus, waits_for: cluster, meaning: Too few GPUs are free.}
  - {pattern: "Insufficient amount|Not enough (free|of the right type of) nodes", name: Resources, waits_for: cluster, meaning: Too few nodes are free.}
  - {pattern: "conflict with (a )?reservation|top job|dedicated time", name: Reserved, waits_for: cluster, meaning: It would delay a reservation or a job of higher priority.}
  - {pattern: Queue not started, name: QueueStopped, waits_for: cluster, meaning: Its queue starts no jobs at present.}
  # Kueue
  - {pattern: "(?i)(Local|Cluster)Queue .*(doesn't exist|not found|inactive|stopped)", name: QueueInactive, waits_for: change, meaning: Its queue does not exist or is stopped.}
  - {pattern: "maximum capacity|unavailable in ClusterQueue|insufficient quota", name: ExceedsQuota, waits_for: change, meaning: It asks for more than its queue's whole quota.}
  - {pattern: insufficient unused quota, name: Quota, waits_for: limit, meaning: Its queue's quota is in use.}
  - {pattern: ^AdmissionCheck, waits_for: cluster, meaning: "It has quota, and waits for a check, such as for new nodes."}
  - {pattern: ^SchedulingGated, waits_for: limit, meaning: Kueue or another controller has not let it in yet.}
  # kube-scheduler, which lists a cause for each group of nodes
  - {pattern: 'Insufficient \S*(gpu|mig-)', name: InsufficientGpus, waits_for: cluster, meaning: Too few GPUs are free on any node that it may use.}
  - {pattern: Insufficient cpu, name: InsufficientCpu, waits_for: cluster, meaning: Too few CPUs are free on any node that it may use.}
  - {pattern: Insufficient memory, name: InsufficientMemory, waits_for: cluster, meaning: Too little memory is free on any node that it may use.}
  - {pattern: "(?i)persistentvolume|volume node affinity", name: Volume, waits_for: cluster, meaning: One of its volumes is not ready or not within reach.}
  - {pattern: "were unschedulable|no nodes available", name: NoNodes, waits_for: cluster, meaning: The nodes that it could use are cordoned or absent.}
  - {pattern: "untolerated taint|didn't match", name: NoMatchingNode, waits_for: cluster, meaning: "No node fits its selector, affinity and tolerations."}
