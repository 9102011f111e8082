# What the Gonka network asks of a host, and how each of its models is started.
#
# Sources: gonka-ai/gonka-docs, docs/host (August and September 2026), and gonka-ai/gonka, deploy/join.
# Its governance changes the list of models, so check it before you buy.
#
# listed   Words of a card's name, and the least nominal memory with which it counts.
# refused  Words in the names of NVIDIA cards that cannot join.
# cuda     What the container of a model is built for. It brings its own cuBLAS and cuDNN.
# cards    The published layouts: GPUs in a replica, the share of their memory, further arguments.
version: 1
vram_gb: 320
memory_gb: 64
megabits: 100
cuda: "12.6"
listed: {B300: 0, B200: 0, RTX PRO 6000: 0, H200: 0, H100: 0, A100: 80}
refused: [Tesla, V100, T4, P100, K80, GeForce, "4090", "3090", "4080"]
private_ports: [5050, 8080, 9100, 9200, 26657]
models:
  minimax-m2.7:
    args: --revision d494266a4affc0d2995ba1fa35c8481cbd84294b --max-num-seqs 128
      --enable-auto-tool-choice --tool-call-parser minimax_m2 --reasoning-parser minimax_m2_append_think
      --trust-remote-code
    cards:
      A100: {gpus: 4, share: "0.95", args: --moe-backend marlin}
      H100: {gpus: 4, share: "0.92", args: --moe-backend triton --attention-backend FLASHINFER}
      H200: {gpus: 2, share: "0.92", args: --moe-backend triton --attention-backend FLASHINFER}
      B200: {gpus: 2, share: "0.92", args: --moe-backend FLASHINFER_TRTLLM}
  deepseek-v4-flash:
    args: --revision 7872f01b1d1fe23eabc4c98b48bffcef5a386062 --max-num-batched-tokens 32768
      --tokenizer-mode deepseek_v4 --enable-auto-tool-choice --tool-call-parser deepseek_v4
      --reasoning-parser deepseek_v4 --trust-remote-code
    cards:
      H100: {gpus: 4, share: "0.85"}
      H200: {gpus: 2, share: "0.90"}
      B200: {gpus: 2, share: "0.90"}
      B300: {gpus: 1, share: "0.90"}
  glm-5.3-flash:
    cuda: "13.0"
    args: --revision 04c4e9e95c5da8862dced7e5056455116f83a7e0 --block-size 2304 --max-num-seqs 256
      --no-enable-flashinfer-autotune --enable-auto-tool-choice --tool-call-parser glm47
      --reasoning-parser glm45 --trust-remote-code
    cards:
      H100: {gpus: 8, share: "0.95", args: --max-num-batched-tokens 16384}
      H200: {gpus: 4, share: "0.90", args: --max-num-batched-tokens 16384}
      B200: {gpus: 4, share: "0.90", args: --max-num-batched-tokens 65536}
      B300: {gpus: 2, share: "0.90", args: --max-num-batched-tokens 65536}
