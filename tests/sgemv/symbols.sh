#!/usr/bin/env bash
# Usage: symbols.sh NM DROP_IN_LIBRARY INSTRUCTION_SET_OBJECT...
set -euo pipefail
nm=$1 library=$2
shift 2
status=0

# Of a function that several objects define, the linker keeps any one. So one that is built for an
# instruction set must carry that set's name. clang's handler for noexcept holds no vector code.
for object in "$@"; do
  [[ $object =~ _(sse2|avx2|avx512|neon|avx_vnni|avx512_vnni|neon_dot)\.dir ]]
  symbols=$("$nm" --defined-only --demangle "$object")
  if grep ' W ' <<<"$symbols" | grep -v -e "_${BASH_REMATCH[1]}::" -e __clang_call_terminate; then
    echo "$object shares the functions above with other instruction sets"
    status=1
  fi
done

imports=$("$nm" --undefined-only --demangle "$library")
if grep -E ' ([a-z_]*alloc|[a-z_]*memalign|mmap|operator new.*)$' <<<"$imports" | grep -v san_; then
  echo "the drop-in allocates memory"
  status=1
fi
exit $status
