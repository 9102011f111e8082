"""Stands in for ib_write_bw and ib_write_lat: real TCP between the two ends, and made-up figures.

The node is the folder of $STRATA_SIM_NVML. A pair gets 97% of the lower rate of its ports at once,
without waiting out -D. Files in the node's perftest/ change that for the adapter DEVICE:

  DEVICE.gigabits      what it carries; 0 loses every packet
  DEVICE.microseconds  its latency
  DEVICE.network       ends whose texts differ do not reach each other
  DEVICE.trouble       "memlock" fails to register memory, and "hang" never ends

On RoCE, -x must name a GID of version 2 with an IPv4 address, as on a routed network.
"""

import getopt
import os
import socket
import sys
import time

RULE = "-" * 87
LONG = ["report_gbits", "port=", "ib-dev=", "ib-port=", "size=", "iters=", "duration=", "CPU-freq"]
TOOL = sys.argv[1]
IS_BANDWIDTH = TOOL == "ib_write_bw"
NODE = os.path.dirname(os.environ["STRATA_SIM_NVML"])
NODE = NODE if os.path.isdir(f"{NODE}/sys") else f"/host{NODE}"


def read(path, usual=""):
    try:
        with open(f"{NODE}/{path}") as file:
            return file.read().strip()
    except OSError:
        return usual


def parse():
    try:
        pairs, servers = getopt.gnu_getopt(sys.argv[2:], "p:d:i:x:s:n:D:q:F", LONG)
    except getopt.GetoptError as error:
        sys.exit(f"{TOOL}: {error}\n Parser function exited with Error")
    options = {"-p": "18515", "-i": "1", "-s": "65536" if IS_BANDWIDTH else "2"} | dict(pairs)
    if not options.get("-D", "1").isdigit() or options.get("-D") == "0":
        sys.exit(" Duration period must be positive\n Parser function exited with Error")
    if "-q" in options and not IS_BANDWIDTH:
        sys.exit(" Multiple QPs only available on bw tests\n Parser function exited with Error")
    return options, servers


def own_end(options):
    device = options.get("-d", "mlx5_0")
    port = f"sys/class/infiniband/{device}/ports/{options['-i']}"
    if not read(f"{port}/state"):
        sys.exit(f"IB device {device} not found\n Unable to find the Infiniband/RoCE device")
    if "ACTIVE" not in read(f"{port}/state"):
        sys.exit(f" Port number {options['-i']} state is Down\n Couldn't set the link layer")
    index = options.get("-x", "0")
    is_routed = read(f"{port}/link_layer") != "Ethernet" or (
        "v2" in read(f"{port}/gid_attrs/types/{index}") and ":ffff:" in read(f"{port}/gids/{index}")
    )
    gigabits = 0.97 * float(read(f"{port}/rate").split()[0])
    return [
        read(f"perftest/{device}.gigabits", str(gigabits)) if is_routed else "0",
        read(f"perftest/{device}.microseconds", "1.6"),
        read(f"perftest/{device}.network", "one"),
        read(f"perftest/{device}.trouble", "none"),
        options["-s"],
    ]


def connect(port, servers):
    if not servers:
        print(f"\n{'*' * 36}\n* Waiting for client to connect... *\n{'*' * 36}")
        with socket.create_server(("", port)) as door:
            return door.accept()[0]
    link = socket.socket()
    if link.connect_ex((servers[0], port)):
        sys.exit(f"Couldn't connect to {servers[0]}:{port}\n Unable to init the socket connection")
    return link


def print_table(options, gigabits, microseconds):
    size = int(options["-s"])
    if IS_BANDWIDTH:
        unit, scale = ("Gb/sec", 1) if "--report_gbits" in options else ("MB/sec", 119.2)
        rate = gigabits * 1e9 / 8 / size
        count = int(rate * int(options.get("-D", 1)))
        print(f" #bytes     #iterations    BW peak[{unit}]    BW average[{unit}]   MsgRate[Mpps]")
        print(f" {size:<7}    {count:<10}   0.00   {gigabits * scale:<7.2f}\t\t   {rate / 1e6:f}")
    else:
        names = ["t_min", "t_max", "t_typical", "t_avg", "t_stdev", "99% percentile"]
        print(" #bytes #iterations", *(f"  {name}[usec]" for name in [*names, "99.9% percentile"]))
        times = [microseconds * share for share in [0.95, 4, 1, 1.02, 0.05, 1.2, 2]]
        print(f" {size:<7} {options.get('-n', 1000)}", *(f"\t{one:<7.2f}" for one in times))
    print(RULE)


def main():
    options, servers = parse()
    own = own_end(options)
    with connect(int(options["-p"]), servers) as link:
        if own[3] == "memlock":
            sys.exit("Couldn't allocate MR\nfailed to create mr\n Couldn't create IB resources")
        try:
            link.sendall(" ".join(own).encode())
            other = link.recv(1000).decode().split()
        except OSError:
            other = []
    if other[4:] != own[4:]:
        sys.exit(" Failed to exchange data between server and clients")
    print(f"{RULE}\n{' ' * 20}RDMA_Write {'BW' if IS_BANDWIDTH else 'Latency'} Test\n{RULE}")
    if "hang" in (own[3], other[3]):
        time.sleep(600)
    gigabits = min(float(own[0]), float(other[0])) if own[2] == other[2] else 0
    if gigabits == 0 and servers:
        sys.exit(" Completion with error at client\n Failed status 12: wr_id 0 syndrom 0x81")
    if gigabits == 0:
        sys.exit(" Failed to exchange data between server and clients")
    print_table(options, gigabits, max(float(own[1]), float(other[1])))


main()
