# What `strata fit` knows of models. docs/fit.md explains the keys of `models`.
#
# `architectures` are by a config.json's `model_type`. All have attention and a gated MLP in each
# layer, with two norms. A bed holds each to the model that Transformers builds.
#   tied         The default of `tie_word_embeddings`.
#   biases       On which projections of attention: "qkv" always, or with `attention_bias`
#                "flagged-qkv". Otherwise that flag puts them on all four.
#   qk_norm      Norms on queries and keys, of one "head" or of "all". `use_qk_norm` may deny them.
#   norms        In each layer, if not 2.
#   window       Of each so many layers, all but one keep only `sliding_window` tokens; "all" if every
#                layer does. `layer_types` wins over it.
#   shared_gate  The shared expert has a gate.
#   expert_bias  Experts and their router have biases, and each head has an attention sink.
#   defaults     Of fields that published files leave out.
version: 1
architectures:
  llama: {}
  mistral: {window: all}
  mixtral: {window: all}
  granite: {}
  phi3: {window: all}
  olmo2: {qk_norm: all}
  qwen2: {biases: qkv}
  qwen2_moe: {biases: qkv, shared_gate: true}
  qwen3: {qk_norm: head, defaults: {head_dim: 128}}
  qwen3_moe: {qk_norm: head}
  gemma: {tied: true, defaults: {head_dim: 256}}
  gemma2: {tied: true, norms: 4, window: 2, defaults: {head_dim: 256, sliding_window: 4096}}
  gemma3_text: {tied: true, norms: 4, qk_norm: head, window: 6,
                defaults: {head_dim: 256, num_attention_heads: 8, num_key_value_heads: 4,
                           vocab_size: 262208, sliding_window: 4096}}
  glm4_moe: {biases: flagged-qkv, qk_norm: head}
  gpt_oss: {window: 2, expert_bias: true, defaults: {head_dim: 64}}
  minimax_m2: {qk_norm: all, defaults: {head_dim: 128}}
  deepseek_v2: {}
  deepseek_v3: {}
  kimi_k2: {}

models:
  - name: llama-3-8b
    repository: meta-llama/Meta-Llama-3-8B
    config: {model_type: llama, hidden_size: 4096, num_hidden_layers: 32, num_attention_heads: 32,
             num_key_value_heads: 8, intermediate_size: 14336, vocab_size: 128256,
             max_position_embeddings: 8192}
    source: Meta, "The Llama 3 Herd of Models"
  - name: llama-3-70b
    repository: meta-llama/Meta-Llama-3-70B
    config: {model_type: llama, hidden_size: 8192, num_hidden_layers: 80, num_attention_heads: 64,
             num_key_value_heads: 8, intermediate_size: 28672, vocab_size: 128256,
             max_position_embeddings: 8192}
    source: Meta, "The Llama 3 Herd of Models"
  - name: deepseek-v3
    repository: deepseek-ai/DeepSeek-V3
    config: {model_type: deepseek_v3, hidden_size: 7168, num_hidden_layers: 61, num_attention_heads: 128,
             intermediate_size: 18432, vocab_size: 129280, max_position_embeddings: 163840,
             kv_lora_rank: 512, q_lora_rank: 1536, qk_nope_head_dim: 128, qk_rope_head_dim: 64,
             v_head_dim: 128, n_routed_experts: 256, n_shared_experts: 1, num_experts_per_tok: 8,
             moe_intermediate_size: 2048, first_k_dense_replace: 3,
             quantization_config: {quant_method: fp8}}
    source: DeepSeek-V3 Technical Report
  - name: minimax-m2.7
    repository: MiniMaxAI/MiniMax-M2.7
    config: {model_type: minimax_m2, hidden_size: 3072, num_hidden_layers: 62, num_attention_heads: 48,
             num_key_value_heads: 8, head_dim: 128, intermediate_size: 1536, vocab_size: 200064,
             max_position_embeddings: 204800, num_local_experts: 256, num_experts_per_tok: 8,
             quantization_config: {quant_method: fp8}}
    vram: 320 GB
    context_length: 180000
    kv_cache: fp8
    runs_on: {H200: 2}
    source: gonka-ai/gonka-docs, docs/host (August 2026); its layers are taken to be those of MiniMax M2
  # These two have sparse or linear attention, for which there is no formula here. Their sizes on disk
  # and their heads are second-hand.
  - name: deepseek-v4-flash
    repository: deepseek-ai/DeepSeek-V4-Flash-0731
    parameters: 284e9
    active_parameters: 13e9
    weights: 167 GB
    heads: 64
    vram: 280 GB
    context_length: 400000
    kv_cache: fp8
    source: gonka-ai/gonka-docs, docs/host (August 2026)
  - name: glm-5.3-flash
    repository: zai-org/GLM-5.3-Flash
    parameters: 320e9
    active_parameters: 18e9
    weights: 328 GB
    precision: fp8
    heads: 64
    vram: 560 GB
    context_length: 400000
    kv_cache: fp8
    source: gonka-ai/gonka-docs, docs/host/glm-bootstrap.md (September 2026)
