#pragma once
#include "parse/sighting.h"
#include "system/system.h"

namespace strata {

// RDMA ports. Their counters are read twice if any shows errors.
void probe_ports(System& system, Sighting& seen);
// Physical Ethernet interfaces.
void probe_interfaces(System& system, Sighting& seen);
// TCP ports that are listened on, and how far their addresses reach. No address is recorded.
void probe_open_ports(System& system, Sighting& seen);
// Whether the kernel lets NICs reach the memory of NVIDIA's GPUs.
void probe_peer_memory(System& system, Sighting& seen);

}  // namespace strata
