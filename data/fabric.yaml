# The rules of `strata fabric`, with the keys of rules.yaml.
version: 1
rules:
  - id: network.fabric.oversubscribed
    title: The tree has more bandwidth to hosts than upwards
    role: condition
    severity: fail
    meaning: Even with every uplink mended, a leaf or pod is above the profile's `oversubscription`. Without that promise it is a note, or a warning if some leaves are worse than most.
    causes: A tree that was built to block, too many hosts on a leaf, or a spine that is off.
    action: Compare it with what was sold. Keep large jobs within a leaf, with `--slurm-topology`.
  - id: network.fabric.missing-uplink
    title: A switch has fewer uplinks than its peers
    role: condition
    severity: fail
    meaning: The ports named are those that its peers use. It only warns if the leaf still has the bandwidth that was promised, or else 1:1.
    causes: A pulled or dead cable, a failed transceiver, or a disabled port.
    action: Have the cables between the named ports reseated or replaced.
  - id: network.fabric.uneven-uplinks
    title: Uplinks are spread unevenly over the switches above
    role: condition
    severity: warn
    meaning: The switch has all its uplinks, but fewer to some switch than its peers, so routes through that one share cables.
    causes: A cable in the wrong spine.
    action: Have the extra cables moved to the switch that lacks them.
  - id: network.fabric.narrow-link
    title: A link has fewer lanes than it should
    role: condition
    severity: fail
    meaning: It is narrower than both ends allow, than in the baseline, or than links of the same use. For a storage or management host it warns.
    causes: A damaged or badly seated cable, or a dirty connector.
    action: Have the cable reseated or replaced. If the link stays narrow, try another port at each end.
  - id: network.fabric.slow-link
    title: A link is slower than it should be
    role: condition
    severity: fail
    meaning: Its lanes are slower than both ends allow, than in the baseline, or than those of links of the same use. It is a note if all such links are alike, or for a storage or management host.
    causes: A cable of an older generation, a poor signal, or a speed that was set by hand.
    action: Check the cable's type with `mlxlink`, and have it reseated or replaced.
  - id: network.fabric.link-not-active
    title: A link is up but not active
    role: condition
    severity: fail
    meaning: The subnet manager has not brought the link into use.
    causes: A link that has just come up or keeps dropping, or a subnet manager that is stuck.
    action: Repeat the check, and read the subnet manager's log.
  - id: network.fabric.wrong-rail
    title: A host is cabled to the wrong rail
    role: condition
    severity: warn
    meaning: An adapter is on another leaf than the same adapter of the hosts beside it, so its traffic crosses the spine.
    causes: Swapped cables, or adapters that the host has numbered in another order.
    action: Check the adapters' PCI addresses with `strata inventory`, and have the cables moved.
  - id: network.fabric.missing-rail
    title: A host lacks a link that its peers have
    role: condition
    severity: fail
    meaning: An adapter that most hosts of its kind have is not on the fabric. It warns if no host of the same leaves has it.
    causes: A dead cable, port or adapter, or a leaf that is off.
    action: Run `strata check` on the hosts, and look at the leaf of that rail.
  - id: network.fabric.no-subnet-manager
    title: No subnet manager answers
    role: condition
    severity: fail
    meaning: Links that are active stay so, but no port that comes up gets an address and no route is mended.
    causes: OpenSM or UFM has stopped, or was never started.
    action: Start the subnet manager, and a second one to stand by.
  - id: network.fabric.errors-rising
    title: A link counts errors
    role: condition
    severity: fail
    meaning: Counters of errors rose between two readings. It warns if each rose by under 10, or by under 120 an hour, and the link did not drop.
    causes: A damaged cable, a dirty connector or a failing transceiver.
    action: Have the cable cleaned, reseated or replaced, and read the counters again.
  - id: network.fabric.old-errors
    title: Ports have counted errors at some time
    role: condition
    severity: info
    meaning: The counts are of unknown age, and were not seen to rise.
    causes: Cabling work, restarts, or a link that fails only under load.
    action: Read the counters twice while the fabric is busy, with a longer `--interval`.
  - id: network.fabric.congestion
    title: Ports wait to send
    role: condition
    severity: info
    meaning: The counter `PortXmitWait` rose by a million ticks a second or more. The length of a tick depends on the device, so compare ports and not fabrics.
    causes: Many senders to one receiver, routes that share a link, or a slow link further on. A busy fabric always has some.
    action: If jobs are slow, look at what lies beyond the ports that wait most.
  - id: network.fabric.cable-lost
    title: A link of the baseline is gone
    role: condition
    severity: fail
    meaning: Its ends are not joined elsewhere either. For a storage or management host it warns.
    causes: A pulled or dead cable, or a host or switch that is off.
    action: Look at both ends. If the change was meant, save a new baseline with `--output`.
