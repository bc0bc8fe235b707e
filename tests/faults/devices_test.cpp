// breakeven devices, and what the programs import from the loader.
#include <sstream>

#include "tests/faults/faulty.h"

namespace breakeven::test {
namespace {

nlohmann::json listed_devices(const std::string& faults, const Words& environment = {}) {
  const FaultyOutcome outcome = run_faulty(faults, {"breakeven", "devices", "--json"}, environment);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.json();
}

nlohmann::json default_device(const nlohmann::json& listing) {
  for (const auto& platform : listing.at("platforms")) {
    for (const auto& device : platform.at("devices")) {
      if (device.at("index") == listing.at("default")) return device;
    }
  }
  throw std::runtime_error("no default device in " + listing.dump());
}

void expect_all_but_svm(const nlohmann::json& device, const std::string& reason) {
  EXPECT_THAT(device.at("paths").get<Words>(),
              AllOf(Contains("cl_copy"), Contains("cl_host_ptr"), Not(Contains("cl_svm_coarse"))));
  EXPECT_THAT(device.at("unsupported").at("cl_svm_coarse").get<std::string>(), HasSubstr(reason));
}

TEST(Devices, TextAndJsonDescribeTheDefaultDevice) {
  const auto listing = listed_devices("");
  const auto device = default_device(listing);
  EXPECT_EQ(device.at("default"), true);
  EXPECT_GT(device.at("max_allocation_bytes"), 0);
  EXPECT_GE(device.at("global_memory_bytes"), device.at("max_allocation_bytes"));
  EXPECT_THAT(listing.at("host").at("paths").get<Words>(), Contains("cpu_simd"));
  EXPECT_THAT(run_faulty("", {"breakeven", "devices"}).out,
              AllOf(HasSubstr(device.at("name").get<std::string>() + " (default)"),
                    HasSubstr(device.at("version").get<std::string>()),
                    ContainsRegex("SVM +coarse (yes|no), fine"), ContainsRegex("can run +cl_")));
}

TEST(Devices, AnAcceleratorOrACustomDeviceIsNoGpuAndComesLast) {
  for (const char* faults : {"first_type=8", "first_type=16"}) {
    const auto listing = listed_devices(faults, {"POCL_DEVICES=pthread pthread"});
    EXPECT_EQ(listing.at("platforms").at(0).at("devices").at(0).at("type"), "accelerator");
    EXPECT_EQ(default_device(listing).at("type"), "cpu");
    EXPECT_THAT(run_faulty(faults, {"breakeven", "devices"}).out,
                ContainsRegex("type +accelerator, so its times say nothing of a GPU"));
  }
}

TEST(Devices, AnEmptyFirstPlatformIsExplainedAndPassedOver) {
  const auto listing = listed_devices("empty_platform");
  EXPECT_TRUE(listing.at("platforms").at(0).at("devices").empty());
  EXPECT_THAT(default_device(listing).at("paths").get<Words>(), Contains("cl_copy"));
  EXPECT_THAT(listing.at("advice").dump(), HasSubstr("RUSTICL_ENABLE"));
}

TEST(Devices, NoDriverOrNoDeviceIsNoErrorAndGetsARemedy) {
  for (const auto& listing : {listed_devices("", {no_platform()}), listed_devices("no_device")}) {
    EXPECT_TRUE(listing.at("default").is_null());
    EXPECT_THAT(listing.at("advice").dump(), ContainsRegex("[Ii]nstall"));
  }
}

TEST(Devices, ADriverThatDoesNotLoadIsNamedWithTheLoadersError) {
  const ScratchFolder vendors;
  vendors.write("gone.icd", "libgone_opencl.so.1\n");
  const Words environment{"OCL_ICD_VENDORS=" + vendors.path().string()};
  const auto cause = AllOf(HasSubstr("gone.icd"), HasSubstr("libgone_opencl.so.1: cannot open"));
  const Words bench{"bench", "--benchmark_filter=cpu_simd/rows:48/cols:16/",
                    "--benchmark_list_tests"};
  EXPECT_THAT(listed_devices("", environment).at("advice").dump(),
              AllOf(cause, Not(HasSubstr("no OpenCL driver is installed"))));
  EXPECT_THAT(run_faulty("", bench, environment).err, cause);

  vendors.write("pocl.icd", contents("/etc/OpenCL/vendors/pocl.icd"));
  EXPECT_THAT(listed_devices("", environment).at("advice").dump(), cause);
  EXPECT_THAT(run_faulty("", bench, environment).err, cause);
}

TEST(Devices, ACacheFolderThatPoclCannotCreateIsNamed) {
  const ScratchFolder folder;
  const std::string cache = folder.write("a file", "") + "/cache";
  EXPECT_THAT(listed_devices("", {"POCL_CACHE_DIR=" + cache}).at("advice").dump(),
              AllOf(HasSubstr(cache + " (Not a directory)"), Not(HasSubstr("kernel module"))));
}

TEST(Devices, ADeviceWithoutSvmSaysSo) {
  for (const char* faults : {"opencl_1_2", "no_svm"}) {
    const auto device = default_device(listed_devices(faults));
    EXPECT_EQ(device.at("svm").at("coarse"), false) << faults;
    expect_all_but_svm(device, "the device has no");
  }
}

TEST(Devices, AnOldLoaderIsNamedAsTheCause) {
  const auto listing = listed_devices("", {old_loader()});
  expect_all_but_svm(default_device(listing), "loader");
  EXPECT_THAT(listing.at("advice").dump(), HasSubstr("Install a newer one"));
}

TEST(Devices, LimitsAndExtensionsAreTheDrivers) {
  EXPECT_THAT(run_faulty("max_allocation=65536", {"breakeven", "devices"}).out,
              HasSubstr("largest buffer 64 KiB"));
  EXPECT_THAT(default_device(listed_devices("nv_buffers")).at("paths").get<Words>(),
              Contains("cl_host_mem"));
}

TEST(Devices, EveryFailedQueryIsShownByName) {
  const Words command{"breakeven", "devices"};
  const std::int64_t calls = run_faulty("call=any", command).ledger.matching_calls;
  ASSERT_GT(calls, 10);
  for (std::int64_t call = 1; call <= calls; ++call) {
    const auto outcome = run_faulty("call=any error=-6 at=" + std::to_string(call), command);
    const std::string function = outcome.ledger.last_failed_function.data();
    if (outcome.status == 0 && cannot_matter(function)) continue;
    // The loader is asked twice, so one failure of its own is only told.
    EXPECT_EQ(outcome.status, function == "clGetPlatformIDs" ? 0 : 1) << call << ", " << function;
    EXPECT_THAT(outcome.out + outcome.err,
                HasSubstr(function + " failed with CL_OUT_OF_HOST_MEMORY (-6)"));
  }
  EXPECT_EQ(run_faulty("call=clGetPlatformIDs error=-6", command).status, 1);
}

TEST(Devices, SurvivesACrashAndAHang) {
  const Words command{"breakeven", "devices"};
  const auto crashed = run_faulty("call=clGetDeviceIDs crash", command);
  EXPECT_EQ(crashed.status, 1);
  EXPECT_THAT(crashed.err, AllOf(HasSubstr("driver crashed"), HasSubstr("OCL_ICD_VENDORS")));
  const auto hung = run_faulty("call=clGetDeviceIDs hang", command, {"BREAKEVEN_HANG_SECONDS=0.5"});
  EXPECT_EQ(hung.status, 1);
  EXPECT_THAT(hung.err, HasSubstr("driver hung"));
}

Words opencl_symbols(const std::string& file, const std::string& which) {
  Words symbols;
  std::istringstream table(run_program({NM, "-D", which, built(file)}).out);
  for (std::string word; table >> word;) {
    if (word.starts_with("cl") && std::isupper(word[2]) != 0) {
      symbols.push_back(word.substr(0, word.find('@')));
    }
  }
  return symbols;
}

TEST(Loader, TheProgramsImportNothingNewerThanOpenCl12) {
  const Words old = opencl_symbols("libold_loader.so", "--defined-only");
  ASSERT_THAT(old, AllOf(Contains("clEnqueueFillBuffer"), Not(Contains("clSVMAlloc"))));
  for (const char* program : {"breakeven", "bench"}) {
    EXPECT_THAT(opencl_symbols(program, "--undefined-only"),
                AllOf(Contains("clGetPlatformIDs"), ::testing::IsSubsetOf(old)));
  }
}

}  // namespace
}  // namespace breakeven::test
