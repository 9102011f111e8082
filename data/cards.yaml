# What `strata check` expects of each GPU, and what `strata fit` sizes with. The longest `match` that
# stands in a GPU's name, as whole words, picks its entry. A card without one is judged by symmetry
# alone. For `fit --gpu`, the first entry that has all the typed words is taken.
#
# nvlinks           The links that must be up. Left out where boards differ or a bridge is optional.
# nvlink_gigabytes  What one link carries each second, one way.
# nvlink_bridge     NVLink joins only some of a node's cards: by an optional bridge, or a partial mesh.
# coherent          It reaches its CPU over NVLink-C2C, so its PCIe link carries no data.
# rdma              False if it cannot do GPUDirect RDMA.
# least_cuda        The first CUDA release that compiles for its family.
# memory_gb         Its nominal memory. Without it, the entry stands for a family and is not sized.
# memory_mib        What the driver reports, which varies a little with its version and with ECC.
# memory_gigabytes  The data sheet's memory bandwidth, each second.
# watts, fp8        Its power limit, and whether it computes in FP8.
#
# Names are those of NVIDIA's open-gpu-kernel-modules (g_nv_name_released.h). `source` is for the
# links, bandwidth and power; "data sheet" figures are unverified. `coherent`, `rdma` and `least_cuda`
# are model-written and not tried on hardware.
version: 1
cards:
  - {name: H100 SXM, match: H100 80GB HBM3, nvlinks: 18, nvlink_gigabytes: 25, least_cuda: "11.8", source: stas00/ml-engineering,
     memory_gb: 80, memory_mib: 81559, memory_gigabytes: 3350, watts: 700, fp8: true}
  - {name: H100 PCIe, match: H100 PCIe, nvlink_bridge: true, least_cuda: "11.8", source: stas00/ml-engineering,
     memory_gb: 80, memory_mib: 81559, memory_gigabytes: 2000, watts: 350, fp8: true}
  - {name: H100 NVL, match: H100 NVL, nvlink_bridge: true, least_cuda: "11.8", source: data sheet,
     memory_gb: 94, memory_mib: 95830, memory_gigabytes: 3900, watts: 400, fp8: true}
  - {name: H200, match: H200, nvlinks: 18, nvlink_gigabytes: 25, least_cuda: "11.8", source: stas00/ml-engineering,
     memory_gb: 141, memory_mib: 143771, memory_gigabytes: 4800, watts: 700, fp8: true}
  - {name: H200 NVL, match: H200 NVL, nvlink_bridge: true, least_cuda: "11.8", source: data sheet,
     memory_gb: 141, memory_mib: 143771, memory_gigabytes: 4800, watts: 600, fp8: true}
  - {name: GH200, match: GH200, coherent: true, least_cuda: "11.8", source: open-gpu-kernel-modules}
  - {name: B200, match: B200, nvlinks: 18, nvlink_gigabytes: 50, least_cuda: "12.8", source: stas00/ml-engineering,
     memory_gb: 180, memory_mib: 183359, memory_gigabytes: 8000, watts: 1000, fp8: true}
  - {name: GB200, match: GB200, nvlinks: 18, nvlink_gigabytes: 50, coherent: true, least_cuda: "12.8", source: stas00/ml-engineering,
     memory_gb: 186, memory_mib: 189471, memory_gigabytes: 8000, watts: 1200, fp8: true}
  - {name: B300, match: B300, nvlinks: 18, nvlink_gigabytes: 50, least_cuda: "12.8", source: stas00/ml-engineering,
     memory_gb: 288, memory_mib: 275040, memory_gigabytes: 8000, watts: 1100, fp8: true}
  - {name: RTX PRO 6000, match: RTX PRO 6000, least_cuda: "12.8", source: data sheet,
     memory_gb: 96, memory_mib: 97887, memory_gigabytes: 1600, watts: 600, fp8: true}
  - {name: A100 SXM, match: A100 SXM4, nvlinks: 12, nvlink_gigabytes: 25, least_cuda: "11.0", source: stas00/ml-engineering}
  - {name: A100 PCIe, match: A100, least_cuda: "11.0", source: stas00/ml-engineering}
  - {name: A100 SXM 80GB, match: A100 SXM4 80GB, nvlinks: 12, nvlink_gigabytes: 25, least_cuda: "11.0", source: stas00/ml-engineering,
     memory_gb: 80, memory_mib: 81920, memory_gigabytes: 2000, watts: 400, fp8: false}
  - {name: A100 PCIe 80GB, match: A100 80GB PCIe, nvlink_bridge: true, least_cuda: "11.0", source: stas00/ml-engineering,
     memory_gb: 80, memory_mib: 81920, memory_gigabytes: 1940, watts: 300, fp8: false}
  - {name: A100 SXM 40GB, match: A100 SXM4 40GB, nvlinks: 12, nvlink_gigabytes: 25, least_cuda: "11.0", source: stas00/ml-engineering,
     memory_gb: 40, memory_mib: 40960, memory_gigabytes: 1560, watts: 400, fp8: false}
  - {name: A100 PCIe 40GB, match: A100 PCIE 40GB, nvlink_bridge: true, least_cuda: "11.0", source: data sheet,
     memory_gb: 40, memory_mib: 40960, memory_gigabytes: 1560, watts: 250, fp8: false}
  - {name: L40S, match: L40S, least_cuda: "11.0", source: stas00/ml-engineering,
     memory_gb: 48, memory_mib: 46068, memory_gigabytes: 860, watts: 350, fp8: true}
  - {name: GeForce, match: GeForce, rdma: false, source: stas00/ml-engineering}
  - {name: RTX 4090, match: GeForce RTX 4090, rdma: false, source: data sheet,
     memory_gb: 24, memory_mib: 24564, memory_gigabytes: 1000, watts: 450, fp8: true}
  - {name: RTX 3090, match: GeForce RTX 3090, rdma: false, nvlink_bridge: true, source: data sheet,
     memory_gb: 24, memory_mib: 24576, memory_gigabytes: 940, watts: 350, fp8: false}
  - {name: RTX 4080, match: GeForce RTX 4080, rdma: false, source: data sheet,
     memory_gb: 16, memory_mib: 16376, memory_gigabytes: 720, watts: 320, fp8: true}
  - {name: V100, match: V100, least_cuda: "9.0", source: stas00/ml-engineering}
  - {name: V100 SXM 16GB, match: V100 SXM2 16GB, nvlink_bridge: true, least_cuda: "9.0", source: data sheet,
     memory_gb: 16, memory_mib: 16160, memory_gigabytes: 900, watts: 300, fp8: false}
  - {name: MI300X, match: MI300X, source: stas00/ml-engineering,
     memory_gb: 192, memory_mib: 196592, memory_gigabytes: 5300, watts: 750, fp8: true}
