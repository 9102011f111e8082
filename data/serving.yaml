# The rules of `strata fit` and of Gonka's hosts, with the keys of rules.yaml.
version: 1
rules:
  - id: ml.fit.too-small
    title: The model does not fit these GPUs
    role: condition
    severity: fail
    meaning: No layout that divides the model's heads leaves room on each GPU for all that it must hold.
    causes: Too few cards, a long context, many requests at once, or training without sharding.
    action: Take more or larger cards, or lower --precision, --context-length or --concurrency.
  - id: ml.fit.unknown-architecture
    title: The architecture is not one that strata knows
    role: condition
    severity: warn
    meaning: Its `model_type` has no formula here. If it has only the fields of a usual transformer, it is sized as one. Otherwise only its weights are counted, and there is no verdict.
    causes: A new or rare kind of model, or one with linear, sparse or state-space layers.
    action: Load the model on rented cards before you buy any.
  - id: ml.gonka.untried
    title: Gonka publishes no layout for this card
    role: condition
    severity: warn
    meaning: The arguments were made from the model's general ones and the card's memory.
    causes: A card on which Gonka's authors have not run this model.
    action: Load the model and run Gonka's validation before you register the node.
  - id: ml.gonka.not-registered
    title: The node was not registered
    role: condition
    severity: fail
    meaning: The admin API refused the node, or already has another with its id or its address.
    causes: A model that governance has not approved, or a node from an earlier node-config.json.
    action: See the API's reason. To change a node that is there, add --replace.
  - id: ml.gonka.config-field
    title: A field of node-config.json is wrong
    role: condition
    severity: fail
    meaning: A field is missing, misspelt, of the wrong type or out of range, or two nodes have one id or address.
    causes: Editing by hand. Gonka passes over a key that it does not know.
    action: Correct the field, or write the file with `strata fit MODEL --here --gonka-config`.
  - id: ml.gonka.config-argument
    title: An argument of vLLM is wrong
    role: condition
    severity: fail
    meaning: vLLM would refuse it, or it differs from what the network runs the model with, which only warns.
    causes: A flag and its value in one string, or arguments copied from another model.
    action: Correct it. `strata fit MODEL --gpu CARD --gonka-config` prints the usual ones.
  - id: ml.gonka.config-hardware
    title: The layout does not suit the node's GPUs
    role: condition
    severity: fail
    meaning: A replica needs more GPUs than there are, or its GPUs hold too little for the model. GPUs that are left over only warn.
    causes: A file that was written for other cards.
    action: Write the file for this node with `strata fit MODEL --here --gonka-config`.
  - id: node.gonka.gpu-unsupported
    title: Gonka cannot use these GPUs
    role: condition
    severity: fail
    meaning: The network runs only on NVIDIA's cards with CUDA, newer than the Tesla-branded ones, and not on GeForce cards.
    causes: AMD or Intel GPUs, a V100 or T4, an RTX 4090, 3090 or 4080, or no GPU.
    action: Use B300, B200, RTX PRO 6000, H200, H100 or A100 80GB cards.
  - id: node.gonka.gpu-unlisted
    title: The card is not on Gonka's list
    role: condition
    severity: warn
    meaning: Nothing rules it out, but Gonka names neither it nor arguments for it.
    causes: A card such as the A100 40GB or the L40S.
    action: Try a model on it before you count on it.
  - id: node.gonka.vram
    title: Too little GPU memory for Gonka
    role: condition
    severity: fail
    meaning: An ML node needs 320 GB by its cards' nominal sizes. Cards may be mixed. Those that are lost or divided by MIG do not count.
    causes: Too few cards. Gonka's own layouts for two H200 and one B300 have less.
    action: Add cards.
  - id: node.gonka.no-model
    title: The GPUs can serve none of Gonka's models
    role: condition
    severity: fail
    meaning: Their memory is enough or was waived, but no layout of a model suits them. It warns if some of the cards would do alone.
    causes: Three cards, which cannot share a model's heads, or a small card among large ones.
    action: Add cards of the same kind, or give the ML node's container only the larger ones.
  - id: node.gonka.avx
    title: The CPU lacks AVX
    role: condition
    severity: fail
    meaning: Hosts report that `inferenced` dies of SIGILL without it. The network node also needs amd64.
    causes: An old or ARM CPU, or a hypervisor that hides the host's instructions.
    action: Give the virtual machine the host's CPU model, or run the network node on another machine.
  - id: node.gonka.memory
    title: Little RAM for Gonka
    role: condition
    severity: warn
    meaning: The network node needs 64 GB. For an ML node, Gonka advises 1.5 times the GPUs' memory.
    causes: A small virtual machine.
    action: Add memory.
  - id: storage.gonka.disk
    title: No NVMe with room for the weights
    role: condition
    severity: fail
    meaning: No file system on NVMe is large enough for the smallest model that the node could serve. It warns if one is, but is too full, since the weights may be there already.
    causes: SATA disks, or NVMe drives that are not mounted.
    action: Mount an NVMe drive, and point HF_HOME at it.
  - id: network.gonka.link
    title: The link is too slow for Gonka
    role: condition
    severity: fail
    meaning: No Ethernet port that is up runs at 100 Mbit/s. This is the port's speed, not what the internet gives.
    causes: A bad cable, or a port held to 10 Mbit/s.
    action: Check the cable and `ethtool`.
  - id: network.gonka.open-port
    title: A private port is open to the world
    role: condition
    severity: fail
    meaning: The admin API, the ML node or the chain's RPC listens on a public address, and asks for no password. It warns if the port listens on all addresses and none is public, since a cloud may forward one. Firewalls are not read.
    causes: Docker publishes a port on all addresses unless told otherwise, and passes by ufw.
    action: Publish it as "127.0.0.1:9200:9200" in the compose file, or on a private address.
  - id: ml.gonka.docker
    title: Containers cannot use the GPUs
    role: condition
    severity: fail
    meaning: Gonka's nodes run under Docker, which needs NVIDIA's Container Toolkit to give them GPUs.
    causes: One of the two is not installed.
    action: Install both, then run `nvidia-ctk runtime configure --runtime=docker` and restart Docker.
  - id: ml.gonka.driver
    title: The driver is too old for the container
    role: condition
    severity: fail
    meaning: The container brings CUDA, cuBLAS and cuDNN, which need a driver of the same major release of CUDA. An older minor release mostly works, and warns.
    causes: A driver from before 560 (CUDA 12.6), or for GLM-5.3 Flash before 580 (CUDA 13).
    action: Install driver 580 or newer.
