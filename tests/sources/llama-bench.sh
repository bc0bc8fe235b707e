#!/usr/bin/env bash
# A stand-in for llama-bench. A token takes 1 ms on the host; an upload takes 90 ms, and then a token
# 0.1 ms, so the sides cross at 100 tokens. $LLAMA names a way to be different.
set -eu
declare -A flag
echo "$*" >>"$0.starts"
while (($#)); do flag[$1]=$2 && shift 2; done
gpu="A card" back_end=Vulkan threshold=${GGML_OP_OFFLOAD_MIN_BATCH:-32}
case ${LLAMA:-} in
  old) threshold=32 ;;
  no_gpu) gpu="" back_end=CPU ;;
  opencl) back_end=OpenCL ;;
  software) gpu="llvmpipe (LLVM 15)" ;;
  no_model) echo "main: error: failed to load model" >&2 && exit 1 ;;
esac
for stays in ${flag[-nopo]//,/ }; do
  for tokens in ${flag[-p]//,/ }; do
    ((tokens <= ${flag[-ub]}))
    us=$((1000 * tokens))
    if ((!stays && tokens >= threshold && ${flag[-ngl]:-99} < 99)); then
      us=$((90000 + 100 * tokens))
      ((threshold > 1)) || us=$((us + 30000)) # The output layer, which takes one token.
      [[ ${LLAMA:-} != window ]] || us=$((tokens >= 4 && tokens < 8 ? 700 * tokens : us))
      [[ ${LLAMA:-} != cold || $(wc -l <"$0.starts") -gt 1 ]] || us=$((2 * us))
      [[ ${LLAMA:-} != never ]] || us=$((90000 + 2000 * tokens))
    fi
    if ((!stays && tokens == 64)); then
      [[ ${LLAMA:-} != crash ]] || kill -SEGV $$
      [[ ${LLAMA:-} != interrupt ]] || kill -INT $PPID
      [[ ${LLAMA:-} != hang && ${LLAMA:-} != interrupt ]] || sleep 600
    fi
    echo "loading, and no row"
    printf '{"cpu_info": "A CPU", "gpu_info": "%s", "backends": "%s", "no_op_offload": %d, ' \
      "$gpu" "$back_end" "$stays"
    printf '"n_prompt": %d, "samples_ns": [%d, %d, %d]}\n' "$tokens" $((us * 995)) $((us * 1000)) \
      $((us * 1005))
  done
done
