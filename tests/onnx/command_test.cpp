// `layers` and --workload, as a user meets them.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/input/refusal.h"
#include "tests/onnx/samples.h"
#include "tests/support/program.h"
#include "workloads/files/load.h"

namespace breakeven::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;

Graph small_gru() {
  Graph graph;
  graph.input("x", "steps,1,16").weights("w", {1, 96, 16}).weights("r", {1, 96, 32});
  graph.node("GRU", "x,w,r", "gru", {{"hidden_size", 32}})
      .dense("gru", "out", 8, 32)
      .outputs("out");
  graph.proto.mutable_node(1)->set_name("=out, \"last\"");
  return graph;
}

Outcome run_layers(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {built("breakeven"), "layers"});
  return run_program(arguments);
}

Outcome run_advise(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {built("breakeven"), "advise", "--profile",
                    source_file("tests/model/format_1/profile.json"), "--workload"});
  return run_program(arguments);
}

auto is_refused_with(const std::string& cause) {
  return AllOf(testing::Field(&Outcome::status, 2), testing::Field(&Outcome::out, ""),
               testing::Field(&Outcome::err, HasSubstr(cause)));
}

class ModelFile : public testing::Test {
 protected:
  ScratchFolder folder_;
  std::string model_ = folder_.write("my net.onnx", small_gru().model().SerializeAsString());
};

TEST_F(ModelFile, LayersPrintsAWorkloadFile) {
  EXPECT_THAT(run_layers({model_}), is_refused_with("give --dim 'steps=N'"));
  EXPECT_THAT(run_layers({model_, "--dim", "steps=2"}).out,
              HasSubstr("gru recurrent,recurrent,96,32,1,float32,512,,,2\n"));

  const std::string file = folder_ / "layers.csv";
  EXPECT_EQ(run_layers({"--dim", "steps=10", model_, "--rate", "2.5", "-o", file}).out, "");
  EXPECT_EQ(
      contents(file).substr(0, contents(file).rfind("# Written by")),
      "name,op,rows,cols,batch,dtype,tensor_bytes,upload_bytes,download_bytes,calls_per_second,"
      "period_ms\n"
      "inputs,transfer,1,1,1,,,640,,2.5,400\n"
      "gru input,product,96,16,10,float32,4480,,,2.5,400\n"
      "gru recurrent,recurrent,96,32,1,float32,512,,,25,400\n"
      "\"'=out, \"\"last\"\"\",product,8,32,10,float32,1600,,,2.5,400\n"
      "outputs,transfer,1,1,1,,,,320,2.5,400\n"
      "# Assumed: Each pass uploads all inputs and downloads all outputs, any state among them.\n");
}

TEST_F(ModelFile, BadFlagsAreRefusedAndTheModelIsKept) {
  EXPECT_THAT(run_layers({model_, "--dim", "steps"}), is_refused_with("is not NAME=N"));
  EXPECT_THAT(run_layers({model_, "--dim", "steps=-1"}), is_refused_with("must be from 0"));
  EXPECT_THAT(run_layers({model_, "--dim", "step=2"}), is_refused_with("it has 'steps'"));
  EXPECT_THAT(run_layers({model_, "--rate", "0"}), is_refused_with("--rate must be above 0"));
  EXPECT_THAT(run_layers({model_, "--dim", "steps=2", "--rate", "1e13"}),
              is_refused_with("the limits are"));
  EXPECT_THAT(run_layers({model_, "--dim", "steps=2", "-o", model_}),
              is_refused_with("is in the way"));
  EXPECT_EQ(contents(model_), small_gru().model().SerializeAsString());
}

TEST_F(ModelFile, LayersReplacesItsFileUntilTheUserEditsIt) {
  const std::string file = folder_ / "layers.csv";
  ASSERT_EQ(run_layers({model_, "--dim", "steps=2", "-o", file}).status, 0);
  ASSERT_EQ(run_layers({model_, "--dim", "steps=3", "-o", file}).status, 0);
  std::string edited = contents(file);
  edited.replace(edited.find("float32"), 7, "int8");
  for (const std::string& theirs : {edited, "name,rows,cols\nmine,4,4\n"s}) {
    folder_.write("layers.csv", theirs);
    EXPECT_THAT(run_layers({model_, "--dim", "steps=3", "-o", file}),
                is_refused_with("layers.csv is in the way"));
    EXPECT_EQ(contents(file), theirs);
  }
}

TEST_F(ModelFile, AdviseAnswersAsForItsLayers) {
  const std::string file = folder_ / "my net.csv";
  ASSERT_EQ(run_layers({model_, "--dim", "steps=10", "--rate", "50", "-o", file}).status, 0);
  const Outcome outcome = run_advise({model_, "--json", "--dim", "steps=10", "--period", "20ms"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, run_advise({file, "--json"}).out);
  const auto json = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(json.at("layers").at(2).at("op"), "recurrent");
  EXPECT_EQ(json.at("answer").at("operators"), 2);
  EXPECT_THAT(run_advise({file}).out, HasSubstr("Assumed: Each pass uploads"));
}

TEST_F(ModelFile, AdviseSweepsOneOpenSizeUnlessTheCpuWasTimed) {
  const auto json = nlohmann::json::parse(run_advise({model_, "--json"}).out);
  EXPECT_EQ(json.at("open_size"), "steps");
  EXPECT_EQ(json.at("sizes").at(4).at("n"), 16);
  EXPECT_EQ(json.at("sizes").at(4).at("paths").at(0).at("time_us"),
            nlohmann::json::parse(run_advise({model_, "--json", "--dim", "steps=16"}).out)
                .at("network")
                .at("paths")
                .at(0)
                .at("time_us"));
  EXPECT_THAT(run_advise({model_}).out, HasSubstr("leaves steps open"));
  EXPECT_THAT(run_advise({model_, "--cpu-us", "70"}), is_refused_with("--dim 'steps=N'"));
  EXPECT_THAT(run_advise({model_, "--cpu-us", "70", "--dim", "steps=2"}).out,
              HasSubstr("70.0 µs, as you measured"));
  EXPECT_THAT(run_advise({"lpcnet", "--dim", "steps=2"}),
              is_refused_with("--dim is for an ONNX model"));
  EXPECT_THAT(run_advise({"lpcnet", "--operator-us", "2"}), is_refused_with("are for a model"));
}

TEST_F(ModelFile, AWorkloadIsBuiltInACsvFileOrAModelOfAnyName) {
  EXPECT_TRUE(load_workload("LPCNet").is_lpcnet);
  EXPECT_EQ(load_workload(folder_.write("my net.csv", "rows,cols\n4,4\n")).name, "my net");
  const Workload model =
      load_workload(folder_.write("net.bin", contents(model_)), 0, {{{"steps", 1}}});
  EXPECT_EQ(model.steps.at(3).name, "=out, \"last\"");
  EXPECT_EQ(model.period_us, 0);
  EXPECT_THAT(refusal([] { load_workload("lpcnett"); }), HasSubstr("'lpcnet' or a CSV file"));
  EXPECT_THAT(refusal([&] { load_workload(folder_.path()); }), HasSubstr("directory"));
}

TEST_F(ModelFile, ATypeThatIsNearNoMeasuredOneIsAskedFor) {
  Graph graph = Graph().input("x", "4").weights("w", {4, 4}, Type::UINT16);
  const std::string file =
      folder_.write("odd.onnx", graph.node("MatMul", "x,w", "y").model().SerializeAsString());
  EXPECT_THAT(run_layers({file}), is_refused_with("'uint16' are not measured; give --dtype"));
  EXPECT_THAT(run_layers({file, "--dtype", "float16"}).out, HasSubstr("y,product,4,4,1,float16,"));
}

TEST_F(ModelFile, EachLayerHasTheTypeOfItsWeights) {
  Graph graph =
      Graph().input("x", "4").weights("v", {4, 8}, Type::FLOAT16).weights("w", {8, 4}, Type::UINT8);
  graph.node("MatMul", "x,v", "y").node("MatMulInteger", "y,w", "z");
  const Workload model =
      load_workload(folder_.write("mixed.onnx", graph.model().SerializeAsString()));
  EXPECT_EQ(model.steps.at(1).shape.text(), "8x4 float16");
  EXPECT_EQ(model.steps.at(2).shape.text(), "4x8 int8");
  EXPECT_THAT(model.assumed, testing::Contains(HasSubstr("uint8 are not measured")));
}

TEST_F(ModelFile, AFolderDoesNotHideABuiltInWorkload) {
  folder_.write("rnnoise/README", "");
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(folder_.path());
  EXPECT_EQ(refusal([] { EXPECT_EQ(load_workload("rnnoise").name, "rnnoise"); }), refusal([] {}));
  std::filesystem::current_path(before);
}

TEST_F(ModelFile, OtherFilesAreNamed) {
  const std::vector<std::array<std::string, 3>> files = {
      {"a.safetensors", "\x10\0\0\0\0\0\0\0{\"w\":{}}"s, "a safetensors file"},
      {"a.gguf", "GGUF\3\0\0\0"s, "breakeven time-model"},
      {"a.ort", "\x14\0\0\0ORTM"s, "ONNX Runtime's own format"},
      {"zipped", "PK\3\4..........................archive/data.pkl", "torch.onnx.export"},
      {"script.pt", "PK\3\4", "a PyTorch file"},
      {"old", "\x80\x02\x8A\x0A\x6C\xFC", "a PyTorch file"},
      {"a.tflite", "\x1C\0\0\0TFL3"s, "a TensorFlow Lite file"},
      {"pointer.onnx", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"empty.onnx", "", "the file is empty"},
      {"page.onnx", "<!DOCTYPE html>", "is no ONNX model"},
      {"cut.onnx", contents(model_).substr(0, 999), "it ends too soon"},
      {"idle.onnx", Graph().model().SerializeAsString(), "computes nothing"}};
  for (const auto& [name, bytes, cause] : files) {
    const std::string file = folder_.write(name, bytes);
    EXPECT_THAT(run_layers({file}), is_refused_with(cause)) << name;
    EXPECT_THAT(refusal([&] { load_workload(file); }), HasSubstr(cause)) << name;
  }
  EXPECT_THAT(run_layers({folder_ / "absent.onnx"}), is_refused_with("No such file"));
  EXPECT_THAT(run_layers({folder_.path()}), is_refused_with("a folder"));
}

// The tag and the length of a field, in six bytes.
std::string field_head(int number, std::uint64_t length) {
  std::string head(1, static_cast<char>(number << 3 | 2));
  for (int i = 0; i < 5; ++i)
    head += static_cast<char>((length >> 7 * i & 0x7F) | (i < 4 ? 0x80 : 0));
  return head;
}

TEST_F(ModelFile, TwoGibibytesAreReadInLittleMemoryAndOneByteMoreIsRefused) {
  onnx::TensorProto weights = zeros({0});
  weights.set_name("w");
  weights.set_dims(0, 16383);
  weights.add_dims(32768);
  weights.clear_raw_data();
  constexpr std::uint64_t raw = std::uint64_t{16383} * 32768 * 4;
  // A second graph field merges into the first. Its weights are a hole at the file's end.
  std::string tail = weights.SerializeAsString() + field_head(9, raw);
  for (int wrap = 0; wrap < 2; ++wrap)
    tail.insert(0, field_head(wrap == 0 ? 5 : 7, tail.size() + raw));
  std::string bytes =
      Graph().input("x", "16383").node("MatMul", "x,w", "y").model().SerializeAsString();
  const std::size_t padding = max_model_bytes - raw - bytes.size() - tail.size() - 6;
  bytes += field_head(6, padding) + std::string(padding, ' ') + tail;
  const std::string file = folder_.write("large.onnx", bytes);

  std::filesystem::resize_file(file, max_model_bytes);
  EXPECT_THAT(run_layers({file}).out, HasSubstr("y,product,32768,16383,1,float32,"));
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  EXPECT_LT(children.ru_maxrss, 1 << 20) << "KiB";

  std::filesystem::resize_file(file, max_model_bytes + 1);
  EXPECT_THAT(run_layers({file}), is_refused_with("limit of 2 GiB"));
}

}  // namespace
}  // namespace breakeven::test
