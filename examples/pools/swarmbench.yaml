# The six models of the SwarmBench paper's pool, with gpt-5.4-mini in place of the retired gpt-5-mini.
# The descriptions are ours, and so is the choice of providers:
# check each name against your provider's list. A model that litellm has no price for needs `price`.
#   harness run swarmbench/batch_download --config examples/pools/swarmbench.yaml --model A --model B
format: 1
pool:
  gpt-5.4-mini:
    model: openai/gpt-5.4-mini
    description: OpenAI's small reasoning model.
  claude-haiku-4-5:
    model: anthropic/claude-haiku-4-5
    description: Anthropic's small, fast model, and the dearest here.
  gemini-2.5-flash-lite:
    model: gemini/gemini-2.5-flash-lite
    description: Google's cheapest model, with a very long context.
  qwen3.5-35b-a3b:
    model: openrouter/qwen/qwen3.5-35b-a3b
    description: A small open mixture-of-experts model from Alibaba.
  glm-4.5-air:
    model: openrouter/z-ai/glm-4.5-air
    description: A light open model from Z.ai, trained to use tools.
  doubao-seed-1-6-flash:
    model: volcengine/doubao-seed-1-6-flash-250828
    description: ByteDance's fast, cheap model.
