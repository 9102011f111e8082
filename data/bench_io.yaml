# The rules of `strata bench network` and `storage`, with the keys of rules.yaml.
version: 1
rules:
  - id: network.bench.slow-port
    title: A port is slow with every partner
    role: condition
    severity: fail
    meaning: It carries under 75% of what its rail does, with two partners. Under 85% it warns. For TCP the limit is half of the other pairs.
    causes: A cable, transceiver or switch port with errors, an adapter that overheats, or a narrow PCIe link.
    action: Drain the node, read the port's counters with `strata check`, and reseat or replace the cable and the adapter.
  - id: network.bench.dead-port
    title: An active port carries nothing
    role: condition
    severity: fail
    meaning: RDMA writes failed with two partners, on a rail that works between other nodes.
    causes: A cable into the wrong switch, a wrong partition key, or on RoCE a wrong address, route or VLAN.
    action: Compare the port's cabling and settings with those of the other nodes.
  - id: network.bench.slow-link
    title: A link has a lower rate than its rail
    role: condition
    severity: fail
    meaning: The port itself reports a lower rate than the same port of other nodes. It warns if all the node's ports do, since the node may be built so.
    causes: A damaged or wrong cable, or a switch port that is set to a lower speed.
    action: Reseat or replace the cable, and check the switch port.
  - id: network.bench.port-down
    title: A rail's port is not active
    role: condition
    severity: fail
    meaning: The same port is active on at least half of the nodes, and this node is short of a full set without it.
    causes: A cable, transceiver, adapter or switch port, or a subnet manager that has not taken it up.
    action: Reseat or replace the cable, and check the switch port.
  - id: network.bench.high-latency
    title: A port has a high latency
    role: condition
    severity: warn
    meaning: With two partners, a small write takes over 5 µs on InfiniBand or 20 µs on RoCE, and over twice the rail's best.
    causes: CPUs that sleep or are busy, power saving on PCIe, or a link that retransmits.
    action: Check the node's load and CPU governor, and the port's counters with `strata check`.
  - id: network.bench.slow-pair
    title: Pairs are slow, and no port is to blame
    role: condition
    severity: warn
    meaning: Either both ends do well with other partners, or there is no third node to tell them apart. In that case it fails under 75% of the other rails.
    causes: A link between switches, other traffic, or one of the two ports.
    action: Repeat it with more nodes, and look at the links between them with `strata fabric`.
  - id: network.bench.slow-rail
    title: A rail is slow between all nodes
    role: condition
    severity: warn
    meaning: No pair reaches 80% of the ports' rate, or the usual latency. It fails under 75% of a healthy rail or 40% of the rate, and where the links are slower than the profile's.
    causes: The rail's switch, adapters in slots that are too slow for them, an IOMMU, or on RoCE the MTU or flow control.
    action: Check the rail's switches with `strata fabric`, and the adapters' PCIe links with `strata check`.
  - id: network.bench.tcp-only
    title: TCP was measured, not RDMA
    role: condition
    severity: info
    meaning: The CPUs limit TCP on a fast link, so pairs are held only to each other.
    causes: Nodes without active InfiniBand or fast RoCE ports, or `--tcp`.
    action: If the nodes should have RDMA, run `strata check` on them.
  - id: storage.bench.gpus-would-wait
    title: Storage is slower than the GPUs need
    role: condition
    severity: fail
    meaning: With all nodes reading at once, some read under 90% of the need. Between that and the need it warns.
    causes: Too few servers or targets, a slow network to them, or other users.
    action: Try more `--streams`. If that does not help, copy the data to local drives, or take it up with the provider.
  - id: storage.bench.slow-node
    title: A node's storage is far slower than its peers'
    role: condition
    severity: warn
    meaning: It reads or writes under half of what the others do, and again on a second try without them. Under a quarter it fails.
    causes: Its link to the servers, its mount options or client version, or a failing local drive.
    action: Compare the node's mounts, storage ports and drives with the others', with `strata check`.
  - id: storage.bench.wrong-data
    title: Storage gave back other data than was written
    role: condition
    severity: fail
    meaning: A block did not start with the stamp that had been written at its place.
    causes: A failing drive, controller or server, or a fault in the file system's client.
    action: Keep real data off this file system, and report it to its operator.
  - id: storage.bench.cached
    title: The figures may be those of memory
    role: condition
    severity: info
    meaning: The file system refuses O_DIRECT or is itself in memory. Reads may then be faster than those of data that is new to the node.
    causes: tmpfs, ramfs, and some FUSE file systems.
    action: To be sure, give a `--size` above the node's memory, and a `--duration` in which that can be written.
