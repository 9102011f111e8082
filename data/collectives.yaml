# The rules of `strata nccl`, with the keys of rules.yaml. Code in src/ makes each finding.
version: 1
rules:
  - id: network.nccl-test.failed
    title: An NCCL test crashed, hung or is cut off
    role: condition
    severity: fail
    meaning: The sweep did not reach its footer. The node that printed an error is often the victim of another.
    causes: A dead link, GPU or node, a wrong interface, or a time limit.
    action: Find the node with `strata nccl run --isolate`, and run `strata diagnose` on the log.
  - id: network.nccl-test.low-bandwidth
    title: Large messages are slow
    role: condition
    severity: fail
    meaning: Large messages are under 75% of a reference or baseline, or with neither under 50% of the links' ceiling. Under 90% and 70% it warns.
    causes: A rail that is down, TCP sockets, GPUDirect off, a degraded link, or congestion.
    action: Run `strata check` on the nodes, and find the slow one with `strata nccl run --isolate`.
  - id: network.nccl-test.high-latency
    title: Small messages are slow
    role: condition
    severity: warn
    meaning: Small messages take over 1.5 times as long as in a reference or baseline.
    causes: Nodes that are more switches apart, CPUs that sleep or are shared, ranks far from their NICs, or a forced NCCL_PROTO.
    action: Check the nodes' places in the network, the ranks' pinning and NCCL_PROTO.
  - id: network.nccl-test.dip
    title: One message size is slow
    role: condition
    severity: warn
    meaning: Bandwidth falls at one size and recovers at the next. A large size is held to the same limits as the others; with no yardstick it is a note.
    causes: A change of algorithm or protocol that is mistuned for these machines, or a burst of other traffic.
    action: Repeat the test. If the dip stays, try NCCL_ALGO and NCCL_PROTO at that size.
  - id: network.nccl-test.above-ceiling
    title: The figure is above the links' rate
    role: condition
    severity: info
    meaning: Bus bandwidth is a ring's measure. A tree, NVLink between nodes, or sums done in a switch can exceed the NICs' rate.
    causes: An all-reduce on few nodes.
    action: Nothing. To test the network itself, use all-gather or `--algorithm ring`.
  - id: network.nccl-test.slower-than-peers
    title: A test is slower than its peers
    role: condition
    severity: warn
    meaning: It is under 90% of the level of the other tests of its kind, and no node explains it. Under 75% it fails.
    causes: A link between just these nodes, other traffic, or a node that too few tests show.
    action: Repeat it with `strata nccl run --isolate`.
  - id: network.nccl-test.bad-node
    title: A node explains the failed or slow tests
    role: condition
    severity: fail
    meaning: It is among the fewest nodes that account for the bad tests. It warns where it is only likely, and the tests were only a little slow.
    causes: A NIC, cable, switch port or GPU of that node.
    action: Drain the node, and run `strata check` on it.
  - id: network.nccl-test.topology
    title: Slowness follows groups of nodes
    role: condition
    severity: warn
    meaning: Pairs within a group are fast, and pairs across groups slow, whichever nodes they are. It fails if those pairs fail a yardstick.
    causes: Too few uplinks between leaf switches, a failed uplink, or routes that collide.
    action: Keep jobs within a group, and have the operator check the uplinks and routing between the groups' switches.
  - id: network.nccl-test.bad-switch
    title: A switch or its uplinks explain the failed or slow tests
    role: condition
    severity: warn
    meaning: With `--fabric`, the bad tests share a leaf or a pod, and tests that avoid it are good. It fails if those tests do.
    causes: Missing, slow or faulty uplinks, a faulty switch, or other traffic through it.
    action: Run `strata fabric` to find the cable. Until it is mended, keep jobs from crossing that switch.
