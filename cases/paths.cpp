#include "cases/paths.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "breakeven/case.h"

namespace breakeven {
namespace {

struct KnownPath {
  std::string_view path;
  const char* traits;
  std::string_view summary;
};

// Files of format 1 store no traits, so a released path keeps its row for good.
constexpr auto known_paths = std::to_array<KnownPath>({
    {"cpu_simd", "favourite", "one core"},
    {"cpu_threads", "threaded favourite", "all cores"},
    {"cpu_split", "threaded alias_of=cpu_threads", "all cores, call by call"},
    {"cpu_lpcnet", "upstream", "LPCNet's loop"},
    {"cpu_lpcnet_fma", "upstream alias_of=cpu_lpcnet", "LPCNet's loop with FMA"},
    {"cpu_lpcnet_no_fma", "upstream alias_of=cpu_lpcnet", "LPCNet's loop without FMA"},
    {"cpu_scalar", "scalar", "plain C"},
    {"cpu_sse2", "alias_of=cpu_simd", "one core, SSE2"},
    {"cpu_avx2", "alias_of=cpu_simd", "one core, AVX2"},
    {"cpu_avx512", "alias_of=cpu_simd", "one core, AVX-512"},
    {"cpu_neon", "alias_of=cpu_simd", "one core, NEON"},
    {"cpu_avx_vnni", "alias_of=cpu_simd", "one core, AVX-VNNI"},
    {"cpu_avx512_vnni", "alias_of=cpu_simd", "one core, AVX-512 VNNI"},
    {"cpu_neon_dot", "alias_of=cpu_simd", "one core, NEON dot products"},
    {"cpu_eigen", "peer", "Eigen"},
    {"cpu_openblas", "peer blas", "OpenBLAS"},
    {"cpu_libxsmm", "peer blas", "LIBXSMM"},
    {"cpu_onednn", "peer", "oneDNN"},
    {"cpu_onednn_amx", "peer", "oneDNN with AMX"},
    {"cpu_openblas_threads", "threaded peer blas alias_of=cpu_openblas", "OpenBLAS on all cores"},
    {"cpu_onednn_threads", "threaded peer alias_of=cpu_onednn", "oneDNN on all cores"},
    {"cpu_user", "favourite", "your function"},
    {"cpu_user_fast_math", "favourite", "your function with -ffast-math"},
    {"cl_copy", "memory_mode", "plain copies"},
    {"cl_pinned", "memory_mode", "copies from pinned memory"},
    {"cl_host_ptr", "memory_mode shares_memory", "CL_MEM_USE_HOST_PTR"},
    {"cl_alloc_host", "memory_mode shares_memory", "CL_MEM_ALLOC_HOST_PTR"},
    {"cl_svm_coarse", "memory_mode shares_memory", "coarse-grained SVM"},
    {"cl_svm_fine", "memory_mode shares_memory", "fine-grained SVM"},
    {"cl_host_mem", "memory_mode shares_memory", "the vendor's host-memory buffers"},
    {"cl_usm_host", "memory_mode shares_memory", "host USM"},
    {"cl_persistent", "persistent", "persistent kernel"},
    {"cl_fused", "fused threaded_copies favourite", "one fused kernel"},
    {"cl_chain", "chain threaded_copies favourite", "a chain of launches"},
    {"cl_cooperative", "chain cooperative threaded_copies favourite", "one cooperative launch"},
    {"cl_clblast", "peer blas", "CLBlast"},
    {"cuda_cublas", "peer blas favourite", "cuBLAS"},
    {"cuda_cublas_mapped", "peer blas", "cuBLAS on pinned memory"},
    {"cuda_graph", "chain peer blas", "cuBLAS in a CUDA graph"},
    // A model's estimates, which are never timed.
    {"cpu_runtime", "", "a runtime on one core"},
    {"cpu_runtime_threads", "threaded", "a runtime's threads"},
    {"gpu_submission", "chain", "the whole pass in one submission"},
    {"gpu_operators", "", "operator by operator"},
});

constexpr auto trait_words = std::to_array<std::pair<std::string_view, bool PathTraits::*>>({
    {"threaded", &PathTraits::threaded},
    {"persistent", &PathTraits::persistent},
    {"memory_mode", &PathTraits::memory_mode},
    {"shares_memory", &PathTraits::shares_memory},
    {"fused", &PathTraits::fused},
    {"chain", &PathTraits::chain},
    {"cooperative", &PathTraits::cooperative},
    {"threaded_copies", &PathTraits::threaded_copies},
    {"peer", &PathTraits::peer},
    {"blas", &PathTraits::blas},
    {"upstream", &PathTraits::upstream},
    {"scalar", &PathTraits::scalar},
    {"favourite", &PathTraits::favourite},
});
constexpr std::string_view alias_word = "alias_of=";

KnownPath known_path(std::string_view path) {
  const auto* found = std::ranges::find(known_paths, path, &KnownPath::path);
  return found != known_paths.end() ? *found : KnownPath{path, "", ""};
}

}  // namespace

Approach approach_of(const PathTraits& traits) {
  if (!traits.device) return Approach::cpu;
  if (traits.fused) return Approach::fused;
  return traits.chain ? Approach::chain : Approach::call_by_call;
}

std::string_view approach_name(Approach approach) {
  constexpr std::array<std::string_view, 4> names = {"cpu", "call_by_call", "chain", "fused"};
  return names.at(static_cast<std::size_t>(approach));
}

std::string traits_text(const PathTraits& traits) {
  std::string text = traits.device ? "device" : "host";
  for (const auto& [word, trait] : trait_words) {
    if (traits.*trait) text.append(" ").append(word);
  }
  if (!traits.alias_of.empty()) text.append(" ").append(alias_word).append(traits.alias_of);
  return text;
}

// A later version may store words that this one does not know.
PathTraits traits_of(const std::string& path, const StoredTraits& stored) {
  const auto found = stored.find(path);
  std::istringstream words(found != stored.end() ? found->second : known_path(path).traits);
  PathTraits traits{.device = is_offload(path)};
  for (std::string word; words >> word;) {
    for (const auto& [name, trait] : trait_words) traits.*trait = traits.*trait || word == name;
    if (word.starts_with(alias_word)) traits.alias_of = word.substr(alias_word.size());
  }
  return traits;
}

std::string_view path_summary(const std::string& path) { return known_path(path).summary; }

std::string one_core_path() { return "cpu_simd"; }

std::string plain_offload_path() { return "cl_copy"; }

}  // namespace breakeven
