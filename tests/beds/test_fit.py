"""`strata fit` against the models that Transformers builds, and what PyTorch really keeps."""

import pytest
import torch
import transformers

SMALL = {
    "hidden_size": 64,
    "num_hidden_layers": 6,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "intermediate_size": 96,
    "vocab_size": 200,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 32}
ROUTED = EXPERTS | {"n_routed_experts": 4, "n_shared_experts": 2, "first_k_dense_replace": 1}
GROUPS = {"n_group": 1, "topk_group": 1}
LATENT = {
    "num_key_value_heads": 8,
    "kv_lora_rank": 24,
    "q_lora_rank": 40,
    "qk_nope_head_dim": 16,
    "qk_rope_head_dim": 8,
    "v_head_dim": 12,
}
MODELS = [
    ("llama", {}),
    ("llama", {"tie_word_embeddings": True, "attention_bias": True, "mlp_bias": True}),
    ("mistral", {"head_dim": 16, "sliding_window": 8}),
    ("mixtral", {"num_local_experts": 4}),
    ("granite", {}),
    ("phi3", {}),
    ("olmo2", {}),
    ("qwen2", {}),
    ("qwen2_moe", EXPERTS | {"num_experts": 4, "decoder_sparse_step": 2}),
    ("qwen3", {"head_dim": 16}),
    ("qwen3_moe", EXPERTS | {"num_experts": 4, "mlp_only_layers": [0]}),
    ("gemma", {"head_dim": 16}),
    ("gemma2", {"head_dim": 16, "sliding_window": 8}),
    ("gemma3_text", {"head_dim": 16, "sliding_window": 8}),
    ("glm4_moe", ROUTED | GROUPS | {"head_dim": 16, "use_qk_norm": True, "attention_bias": True}),
    ("gpt_oss", {"head_dim": 16, "num_local_experts": 4, "sliding_window": 8}),
    ("minimax_m2", {"head_dim": 16, "num_local_experts": 4, "num_experts_per_tok": 2}),
    ("deepseek_v2", ROUTED | LATENT | {"q_lora_rank": None}),
    ("deepseek_v3", ROUTED | GROUPS | LATENT),
]
TOKENS = 32


def build(kind, **fields):
    config = transformers.AutoConfig.for_model(kind, **(SMALL | fields))
    return transformers.AutoModelForCausalLM.from_config(config).to(torch.bfloat16)


@pytest.mark.parametrize(("kind", "fields"), MODELS)
def test_the_config_alone_gives_the_true_parameters_and_cache(strata, tmp_path, kind, fields):
    model = build(kind, **fields)
    model.config.save_pretrained(tmp_path)
    report = strata("fit", tmp_path / "config.json", "--gpu=h100", f"--context-length={TOKENS}")
    assert report["verdict"] == "pass"
    assert report["result"]["parameters"] == sum(p.numel() for p in model.parameters())
    if "kv_lora_rank" in fields:
        return  # Transformers may unpack a latent cache, which vLLM does not.
    with torch.no_grad():
        cache = model(torch.ones(1, TOKENS, dtype=torch.long), use_cache=True).past_key_values
    # A full window is stored without its oldest token, which the next one replaces.
    kept = sum(
        2 * layer.keys[:, :, 0].nbytes * (layer.keys.shape[2] + (layer.keys.shape[2] < TOKENS))
        for layer in cache.layers
    )
    assert report["result"]["options"][0]["per_gpu"]["kv_cache_bytes"] == kept


def test_a_saved_folder_gives_the_exact_bytes(strata, tmp_path):
    model = build("llama", tie_word_embeddings=True)
    model.save_pretrained(tmp_path, max_shard_size="100KB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    result = strata("fit", tmp_path)["result"]
    assert result["parameters"] == sum(p.numel() for p in model.parameters())
    assert result["weight_bytes"] == sum(p.nbytes for p in model.parameters())


@pytest.mark.parametrize("kind", ["llama", "qwen2"])
def test_activations_are_what_autograd_keeps(strata, tmp_path, kind):
    model = build(kind, hidden_size=256, intermediate_size=896, num_hidden_layers=8).train()
    model.config.save_pretrained(tmp_path)
    weights = {p.untyped_storage().data_ptr() for p in model.parameters()}
    kept = {}

    def keep(tensor):
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in weights:
            kept[storage.data_ptr()] = storage.nbytes()
        return tensor

    tokens = torch.ones(2, 64, dtype=torch.long)
    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        model(tokens, labels=tokens, use_cache=False)
    report = strata("fit", tmp_path, "--train", "--context-length=64", "--micro-batch=2")
    counted = report["result"]["options"][0]["per_gpu"]["activations_bytes"]
    assert counted == pytest.approx(sum(kept.values()), rel=0.05)
