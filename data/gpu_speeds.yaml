# What `strata bench gpu` expects of each card: figures that others measured, and none of strata's
# own. The longest `match` that stands in a GPU's name, as whole words, picks its entry. What an entry
# leaves out is judged by siblings alone.
#
# memory_gigabytes   Read and written in a second, by a copy within its memory.
# teraflops          Of dense bf16 matrix products.
#
# Sources:
#   sustained   stas00/ml-engineering, compute/accelerator: "MSMF", at the power limit, for the best
#               shape that a search found. A square one is slower, which the limits allow for.
#   burst       The same table's "MAMF", for cards that have no sustained figure there.
#   75%         That share of the data sheet's bandwidth (ibid.), which is what the A100 and H100
#               reach in the issues named below. It is derived, not measured.
version: 1
cards:
  - {match: V100 SXM2, memory_gigabytes: 750, source: ginkgo-project/ginkgo issue 164}
  - {match: A100 SXM4 40GB, memory_gigabytes: 1170, teraflops: 271, source: 75%; burst}
  - {match: A100 SXM4 80GB, memory_gigabytes: 1500, teraflops: 271, source: NVIDIA/cuda-samples issue 311; burst}
  - {match: A100 PCIE 40GB, memory_gigabytes: 1170, source: 75%}
  - {match: A100 80GB PCIe, memory_gigabytes: 1455, teraflops: 258, source: 75%; sustained}
  - {match: H100 80GB HBM3, memory_gigabytes: 2500, teraflops: 786, source: NVIDIA/nccl issue 1264; sustained}
  - {match: H100 PCIe, memory_gigabytes: 1500, source: 75%}
  - {match: H100 NVL, memory_gigabytes: 2925, source: 75%}
  - {match: H200, memory_gigabytes: 3600, teraflops: 755, source: 75%; sustained}
  - {match: H200 NVL, memory_gigabytes: 3600, teraflops: 665, source: 75%; sustained}
  - {match: B200, memory_gigabytes: 6000, teraflops: 1439, source: 75%; sustained}
  - {match: GB200, memory_gigabytes: 6000, teraflops: 1439, source: 75%; the B200's sustained}
  - {match: B300, memory_gigabytes: 6000, teraflops: 1519, source: 75%; sustained}
  - {match: L40S, memory_gigabytes: 645, source: 75%}
