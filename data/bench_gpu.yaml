# The rules of `strata bench gpu`, with the keys of rules.yaml.
version: 1
rules:
  - id: node.bench.failed
    title: A GPU failed or hung under test
    role: condition
    severity: fail
    meaning: CUDA reported an error of the hardware, gave no answer, or failed on this GPU where its siblings passed.
    causes: A failing GPU or link. If copies between GPUs hang, an IOMMU or ACS that is in their way.
    action: Drain the node, run `strata check` on it and reset the GPU; report it if it fails again.
  - id: node.bench.memory-errors
    title: GPU memory does not hold what was written
    role: condition
    severity: fail
    meaning: Patterns and their inverses were written over the free memory, and some words came back changed.
    causes: Bad memory with ECC off, overclocking, or a fault between the memory and the cores.
    action: Drain the node and have the GPU replaced. Results that were computed on it are suspect.
  - id: node.bench.wrong-product
    title: A GPU computes wrong results
    role: condition
    severity: fail
    meaning: A matrix product differed from the host's arithmetic, or from the same product a moment before.
    causes: A defective chip, or unstable power or clocks.
    action: Drain the node and have the GPU replaced. Results that were computed on it are suspect.
  - id: node.bench.bad-copy
    title: A copy changed the data
    role: condition
    severity: fail
    meaning: What arrived at a GPU or at the host is not what was sent, and no error was reported.
    causes: Between GPUs over PCIe, an IOMMU or ACS that misroutes peer traffic. Otherwise a bad link or bad host memory.
    action: Run no jobs on the node until this passes. Over PCIe, try it with the IOMMU in pass-through mode.
  - id: node.bench.slow-matmul
    title: A GPU multiplies slowly
    role: condition
    severity: fail
    meaning: Sustained matrix products are under 75% of its siblings' or 50% of the card's figure. Under 88% and 70% it warns.
    causes: Heat, the power brake, a lowered power limit, locked clocks, or an old cuBLAS.
    action: Check its cooling, power limit and clocks (`nvidia-smi -q -d PERFORMANCE,POWER,CLOCK`); report it if they are in order.
  - id: node.bench.slow-memory
    title: A GPU's memory is slow
    role: condition
    severity: fail
    meaning: A copy within its memory is under 75% of its siblings' or 60% of the card's figure. Under 88% and 80% it warns.
    causes: Hot memory, a lowered memory clock, or a stream of corrected errors.
    action: Check its memory's clock and temperature, and reset it; report it if it stays slow.
  - id: node.bench.slow-host-copy
    title: Copies between a GPU and its host are slow
    role: condition
    severity: warn
    meaning: They are under 70% of its siblings' or 40% of its link's figure. It fails if its PCIe link is also narrower or slower than its siblings'.
    causes: A badly seated card or riser, memory on the far socket, or a slower link above a PCIe switch.
    action: Compare `LnkSta` with `LnkCap` in `lspci -vv` along its path, and reseat the card if they differ.
  - id: node.bench.slow-peer-copy
    title: Copies over NVLink are slow
    role: condition
    severity: fail
    meaning: They are under 70% of like pairs' or 50% of the links' figure. Under 88% and 70% it warns.
    causes: NVLinks that are down or retrying, a bad NVSwitch, or Fabric Manager not running.
    action: Run `strata check` on the node and reset its GPUs; report the board if it stays slow.
