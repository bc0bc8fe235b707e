// What is made of drivers' logs, errors and absence.
#include <gmock/gmock.h>

#include "kernels/opencl/runtime/api.h"
#include "kernels/opencl/runtime/build_log.h"
#include "kernels/opencl/runtime/diagnosis.h"
#include "tests/support/program.h"

namespace breakeven::opencl {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(OpenClError, HasItsNameNumberCallAndSize) {
  EXPECT_EQ(describe_error(-6, "clCreateBuffer", 4096),
            "clCreateBuffer failed with CL_OUT_OF_HOST_MEMORY (-6) on 4096 bytes");
  EXPECT_EQ(describe_error(-9999, "clFinish"), "clFinish failed with a vendor's own error (-9999)");
}

std::string tidy_build_log(const std::string& log, const std::string& file_name) {
  JoinedSource source;
  source.append(file_name, "");
  return source.tidy_log(log);
}

TEST(BuildLog, CountsLinesInEachOfSeveralFiles) {
  JoinedSource source;
  source.append("a.cl", "one\ntwo");
  source.append("b.cl", "one\ntwo\n");
  EXPECT_EQ(
      source.tidy_log(
          "<kernel>:2:1: error: x\n<kernel>:3:1: error: y\nIn file included from <kernel>:4:"),
      "a.cl:2:1: error: x\nb.cl:1:1: error: y\nIn file included from b.cl:2:\n");
}

TEST(BuildLog, NamesTheUsersFileForEveryDriver) {
  for (const char* log : {"<kernel>:3:5: error: bad\n", "<program source>:3:5: error: bad",
                          "input.cl:3:5: error: bad\n\n", "1:3:5: error: bad\n",
                          "error: /tmp/pocl/tempfile_a1.cl:3:5: bad\n",
                          "/tmp/comgr-12/input/CompileSource:3:5: error: bad\n",
                          "error: /c/tempfile_b.cl:3:5 <Spelling=/c/tempfile_b.cl:1:9>: bad\n"}) {
    EXPECT_EQ(tidy_build_log(log, "my file.cl"), "my file.cl:3:5: error: bad\n") << log;
  }
  EXPECT_EQ(tidy_build_log("\"/tmp/OCL12.cl\", line 3: error: bad", "a.cl"),
            "a.cl:3: error: bad\n");
}

TEST(BuildLog, KeepsIncludedFilesAndOtherLines) {
  const std::string log = "./common.h:7:1: warning: odd\n  x = a ? 1 :2;\nerror: no input\n";
  EXPECT_EQ(tidy_build_log(log, "a.cl"), log);
  EXPECT_EQ(tidy_build_log(std::string(" \n\0", 3), "a.cl"), "");
}

TEST(BuildLog, KeepsAVeryLongLineWhole) {
  const std::string message = ":3:5: error: " + std::string(1 << 20, 'x') + '\n';
  EXPECT_TRUE(tidy_build_log("<kernel>" + message, "a.cl") == "a.cl" + message);
  EXPECT_TRUE(tidy_build_log(message.substr(6), "a.cl") == message.substr(6));
}

DeviceInfo gpu(unsigned vendor, const char* platform = "its maker's") {
  return {.platform = platform, .type = "gpu", .vendor_id = vendor};
}

TEST(HiddenGpu, IsNotHiddenByAnotherOfItsVendor) {
  const test::ScratchFolder root;
  std::filesystem::create_directories(root / "sys/class/drm");
  const auto add_gpu = [&](const std::string& address, std::initializer_list<std::string> nodes) {
    root.write("sys/devices/" + address + "/vendor", "0x8086\n");
    for (const std::string& node : nodes) {
      root.write("sys/class/drm/" + node + "/dev", "");
      std::filesystem::create_symlink(root / ("sys/devices/" + address),
                                      root / ("sys/class/drm/" + node + "/device"));
    }
  };
  add_gpu("0000:00:02.0", {"card0", "renderD128"});
  add_gpu("0000:03:00.0", {"card1", "renderD129"});
  root.write("dev/dri/card0", "");
  root.write("dev/dri/renderD128", "");
  EXPECT_EQ(find_hidden_gpu({gpu(0x8086)}, root.path()), "") << "a container that was given one";
  root.write("dev/dri/renderD129", "");
  EXPECT_THAT(find_hidden_gpu({}, root.path()), HasSubstr("2 Intel GPUs"));
  EXPECT_THAT(find_hidden_gpu({gpu(0x8086)}, root.path()), HasSubstr("another Intel GPU"));
  EXPECT_THAT(find_hidden_gpu({gpu(0x8086), gpu(0x8086, "rusticl")}, root.path()),
              HasSubstr("another Intel GPU"));
  EXPECT_EQ(find_hidden_gpu({gpu(0x8086), gpu(0x8086)}, root.path()), "");
  root.write("dev/nvidiactl", "");
  EXPECT_THAT(find_hidden_gpu({}, root.path()), AllOf(HasSubstr("Intel"), HasSubstr("NVIDIA")));
}

TEST(HiddenGpu, IsFoundWithItsVendorsRemedy) {
  const test::ScratchFolder root;
  EXPECT_EQ(find_hidden_gpu({}, root.path()), "");
  root.write("sys/class/drm/card0/device/vendor", "0x1a03\n");  // A server's display adapter.
  EXPECT_EQ(find_hidden_gpu({}, root.path()), "");
  root.write("sys/class/drm/card1/device/vendor", "0x1002\n");
  EXPECT_THAT(find_hidden_gpu({}, root.path()),
              AllOf(HasSubstr("AMD"), HasSubstr("not measured"), HasSubstr("RUSTICL_ENABLE")));
  EXPECT_EQ(find_hidden_gpu({gpu(0x1002)}, root.path()), "");
  root.write("dev/nvidiactl", "");
  EXPECT_THAT(find_hidden_gpu({gpu(0x1002)}, root.path()), HasSubstr("nvidia-opencl-icd"));
}

TEST(HiddenGpu, IsFoundUnderWslAndInArmSystems) {
  const test::ScratchFolder wsl;
  wsl.write("dev/dxg", "");
  EXPECT_THAT(find_hidden_gpu({}, wsl.path()), HasSubstr("WSL2"));
  EXPECT_EQ(find_hidden_gpu({gpu(0x8086)}, wsl.path()), "");
  wsl.write("usr/lib/wsl/lib/libcuda.so.1", "");
  EXPECT_THAT(find_hidden_gpu({gpu(0x8086)}, wsl.path()), HasSubstr("an NVIDIA GPU"));

  const test::ScratchFolder arm;
  arm.write("sys/class/drm/card0/device/uevent", "");
  std::filesystem::create_symlink("../drivers/panfrost", arm / "sys/class/drm/card0/device/driver");
  EXPECT_THAT(find_hidden_gpu({}, arm.path()), HasSubstr("RUSTICL_ENABLE=panfrost"));
  EXPECT_EQ(find_hidden_gpu({{.type = "gpu", .unified_memory = true}}, arm.path()), "");
}

}  // namespace
}  // namespace breakeven::opencl
