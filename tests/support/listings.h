#pragma once
#include <string>

// What schedulers print of a small cluster on 1 March 2025.
namespace strata {

inline const std::string kSqueue =
    R"(             JOBID PARTITION     NAME     USER    STATE       TIME TIME_LIMI  NODES NODELIST(REASON)
                11       gpu    train      ann  RUNNING    1:00:00   8:00:00      2 g[1-2]
        12_[3-9%2]       gpu    sweep      bob  PENDING       0:00   1:00:00      1 (JobArrayTaskLimit)
                13       gpu     long      bob  PENDING       0:00 7-00:00:00      1 (ReqNodeNotAvail, Reserved for maintenance)
)";

inline const std::string kSacct =
    R"(JobID|JobName|User|Account|State|Submit|Start|End|Elapsed|AllocTRES
21|train|ann|lab|COMPLETED|2025-03-01T09:00:00|2025-03-01T10:00:00|2025-03-01T12:00:00|02:00:00|cpu=8,gres/gpu:h100=4,gres/gpu=4,node=1
21.batch|batch||lab|COMPLETED|2025-03-01T10:00:00|2025-03-01T10:00:00|2025-03-01T12:00:00|02:00:00|cpu=8,gres/gpu:h100=4,gres/gpu=4,node=1
22|fold|bob|bio|CANCELLED by 7|2025-03-01T09:00:00|2025-03-01T11:00:00|2025-03-01T11:30:00|00:30:00|cpu=2,gres/gpu=2,node=1
)";

inline const std::string kScontrolNodes = R"(NodeName=g1 Arch=x86_64 CoresPerSocket=16
   CPUAlloc=32 CPUEfctv=32 CPUTot=32 CPULoad=3.00
   Gres=gpu:h100:4(S:0-1)
   OS=Linux 5.14.0 #1 SMP PREEMPT_DYNAMIC
   RealMemory=512000 AllocMem=64000 FreeMem=400000 Sockets=2 Boards=1
   State=ALLOCATED ThreadsPerCore=1 TmpDisk=0 Weight=1
   Partitions=gpu,debug
   CfgTRES=cpu=32,mem=500G,gres/gpu=4
   AllocTRES=cpu=32,mem=64000M,gres/gpu=1

NodeName=g2 Arch=x86_64 CoresPerSocket=16
   CPUAlloc=0 CPUEfctv=32 CPUTot=32 CPULoad=0.00
   Gres=gpu:h100:4(S:0-1)
   RealMemory=512000 AllocMem=0 FreeMem=500000 Sockets=2 Boards=1
   State=IDLE+DRAIN ThreadsPerCore=1 TmpDisk=0 Weight=1
   Partitions=gpu
   CfgTRES=cpu=32,mem=500G,gres/gpu=4
   AllocTRES=
   Reason=Xid 79, rate=3 [root@2025-03-01T08:00:00]
)";

inline const std::string kQstat = R"(Job Id: 31.head
    Job_Name = train
    Job_Owner = ann@login
    job_state = R
    queue = gpu
    project = lab
    ctime = Sat Mar  1 09:00:00 2025
    mtime = Sat Mar  1 12:00:00 2025
    exec_host = g1/0*8+g2/0*8
    Resource_List.select = 2:ncpus=8:ngpus=4
    stime = Sat Mar  1 10:00:00 2025

Job Id: 32.head
    Job_Name = fold
    Job_Owner = bob@login
    job_state = Q
    queue = gpu
    project = _pbs_project_default
    ctime = Sat Mar  1 11:00:00 2025
    Resource_List.ngpus = 2
    comment = Not Running: Insufficient amount of resource: ngpus (R: 2 A: 0 T: 8)
)";

inline const std::string kPbsNodes = R"(g1
     ntype = PBS
     state = job-busy
     resources_available.ncpus = 8
     resources_available.ngpus = 4
     resources_assigned.ncpus = 8
     resources_assigned.ngpus = 4

g3
     ntype = PBS
     state = offline
     resources_available.ncpus = 8
     resources_available.ngpus = 4
     comment = fan
)";

inline const std::string kPods = R"({
  "apiVersion": "v1",
  "items": [
    {"kind": "Node", "metadata": {"name": "g1"},
     "status": {"allocatable": {"cpu": "7500m", "memory": "64Gi", "nvidia.com/gpu": "4"},
                "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": "2025-03-01T12:00:00Z"}]}},
    {"kind": "Pod", "metadata": {"name": "a-0", "namespace": "lab", "creationTimestamp": "2025-03-01T09:00:00Z",
                                 "ownerReferences": [{"kind": "Job", "name": "a"}]},
     "spec": {"nodeName": "g1", "containers": [{"resources": {"limits": {"nvidia.com/gpu": "2", "cpu": "2"}}}]},
     "status": {"phase": "Running", "startTime": "2025-03-01T10:00:00Z"}},
    {"kind": "Pod", "metadata": {"name": "logs", "namespace": "kube-system"},
     "spec": {"nodeName": "g1", "containers": [{"resources": {"requests": {"cpu": "4"}}}]},
     "status": {"phase": "Running"}},
    {"kind": "Workload", "apiVersion": "kueue.x-k8s.io/v1beta1",
     "metadata": {"name": "job-a-1f", "namespace": "lab", "ownerReferences": [{"kind": "Job", "name": "a"}]},
     "spec": {"queueName": "team", "podSets": [{"count": 1, "template": {"spec": {"containers": [{"resources": {"limits": {"nvidia.com/gpu": "2"}}}]}}}]},
     "status": {"conditions": [{"type": "Admitted", "status": "True"}]}},
    {"kind": "Workload", "apiVersion": "kueue.x-k8s.io/v1beta1",
     "metadata": {"name": "job-b-2e", "namespace": "bio", "creationTimestamp": "2025-03-01T11:00:00Z"},
     "spec": {"queueName": "team", "podSets": [{"count": 3, "template": {"spec": {"containers": [{"resources": {"limits": {"nvidia.com/gpu": "4"}}}]}}}]},
     "status": {"conditions": [{"type": "QuotaReserved", "status": "False", "reason": "Pending",
                                "message": "insufficient unused quota for nvidia.com/gpu in flavor h100, 2 more needed"}]}}
  ],
  "kind": "List"
}
)";

}  // namespace strata
