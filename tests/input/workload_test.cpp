#include <gmock/gmock.h>

#include <map>

#include "cases/workload.h"
#include "tests/input/refusal.h"
#include "tests/input/samples.h"
#include "workloads/files/csv_workload.h"

namespace breakeven::test {
namespace {

std::string layers_of(const std::string& bytes) {
  std::string text;
  const std::string outcome = refusal([&] {
    const Workload workload = parse_workload(bytes, "w.csv");
    for (const Step& layer : workload.steps) {
      text += fmt::format("{}: {} at {:.8g}\n", layer.name, layer.shape.text(),
                          layer.calls * workload.periods_per_second());
    }
  });
  return text.empty() ? outcome : text;
}

void expect_outcomes(const std::vector<std::pair<std::string, std::string>>& files) {
  for (const auto& [bytes, part] : files)
    EXPECT_THAT(layers_of(bytes), testing::HasSubstr(part)) << bytes;
}

TEST(Workload, ReadsEveryFormAsTheCleanFile) {
  for (const auto& forms : {saved_forms(clean_workload), typed_workloads()}) {
    for (const std::string& bytes : forms) {
      EXPECT_EQ(layers_of(bytes),
                "gru_a recurrent: 1152x384 density 0.1 at 16000\n"
                "dual_fc: 512x16 stride 1536 batch 4 at 62.5\n")
          << bytes;
    }
  }
}

TEST(Workload, KeepsNamesAsTyped) {
  expect_outcomes(
      {{"name,rows,cols\ncaf\xE9 \x96 1,4,4\n", "caf\uFFFD \uFFFD 1: 4x4"},
       {"name;rows;cols\n\xF1;1\xA0"
        "152;1\x92"
        "536\n",
        ": 1152x1536"},
       {std::string("\xFF\xFEn\0a\0m\0e\0,\0r\0o\0w\0s\0,\0c\0o\0l\0s\0\n\0\x3C\xD8\xA7\xDF,"
                    "\0\x34\0,\0\x34\0",
                    44),
        "🎧: "},
       {"name,rows,cols\n\"a, \"\"b\"\"\nc\",4,4\n", "a, \"b\" c: "},
       {"name,rows,cols\n#1,4,4\nTotal,8,8\nNA,2,2\n", "#1: 4x4 at 1\nTotal: 8x8 at 1\nNA: "},
       {"name,rows,cols\nfc,4,8\nsum,4,64\n", "fc: 4x8 at 1\nsum: 4x64"},
       {"name,rows,cols\na,4,8\nTotal,4,8\nTotal,8,16\nb,2,2\n", "a: 4x8 at 1\nb: 2x2"},
       {"rows,cols\n4,8\n", "4x8: 4x8"}});
}

TEST(Workload, ReadsFewAccentsAmongManyPlainNames) {
  for (const char* plain : {"layer", "fc"}) {
    std::string rest;
    for (int i = 0; i < 40; ++i) rest += fmt::format("{}{},8,8\n", plain, i);
    for (const auto& [bytes, name] : {std::pair("año", "año"),
                                      {"a\xF1o", "a\uFFFDo"},
                                      {"\x80", "\uFFFD"},
                                      {"層", "層"},
                                      {"🎧", "🎧"}}) {
      const std::string file = fmt::format("name,rows,cols\n{},4,4\n{}", bytes, rest);
      EXPECT_EQ(parse_workload(file, "w.csv").steps.at(0).name, name);
    }
  }
}

TEST(Workload, WarnsOfWhatItHadToAssume) {
  const auto warnings_for = [](const std::string& name) {
    std::vector<std::string> warnings;
    parse_workload("name,rows,cols\r\n" + name + ",4,4\r\n", "w.csv", &warnings);
    return warnings;
  };
  using testing::ElementsAre, testing::HasSubstr;
  EXPECT_THAT(warnings_for("\x91\x77\x88\xEA"),
              ElementsAre(HasSubstr("is not UTF-8")));  // Shift JIS
  EXPECT_THAT(warnings_for("#old"), ElementsAre(HasSubstr("row 2 counts as a layer")));
  EXPECT_THAT(warnings_for("層"), ElementsAre());
}

TEST(Workload, ARowThatIsCommentedOutIsNoLayer) {
  for (const char* file :
       {"name,rows,cols\n# big,999,999\nfc,4,8\n", "name;rows;cols\n  #\tbig;999;999\nfc;4;8\n",
        "name,rows,cols\n\"# big\",\"999\",\"999\"\nfc,4,8\n",
        "rows,cols,name\n# 999,999,big\n4,8,fc\n", "# cols,rows,name\nname,rows,cols\nfc,4,8\n",
        "# name,rows,cols\nfc,4,8\n"}) {
    EXPECT_EQ(layers_of(file), "fc: 4x8 at 1\n") << file;
  }
}

TEST(Workload, AQuoteLeftOpenIsRefusedEvenWhereALaterOneClosesIt) {
  expect_outcomes(
      {{"name,rows,cols\nw,2,2\n\"x,4,4\ny,8,8\n\"z\",6,6\n", "row 3: a quote is never closed"},
       {"name;rows;cols\n\"x; 4; 4\ny\";8;8\n", "row 2: a quote is never closed"},
       {"rows,cols,name\n4,4,\"x\n8,8,\"y\"\n", "row 2: a quote is never closed"}});
}

TEST(Workload, AdvisesASpellingThatItThenReads) {
  const std::string start = "rows;cols;calls_per_second\n4;4;";
  for (const auto& [typed, advised] :
       {std::pair("1.500", "1.5"), {"2,250", "2.25"}, {"1.234", "1.2340"}, {"16.000", "16"}}) {
    expect_outcomes({{start + typed, fmt::format("; write {} or", advised)}});
    EXPECT_DOUBLE_EQ(parse_workload(start + advised, "w.csv").periods_per_second(),
                     std::stod(advised));
  }
}

TEST(Workload, SettlesThousandsByTheRestOfTheFileOrNamesTheCell) {
  const std::string commas = "rows,cols,calls_per_second\n";
  const std::string semicolons = "rows;cols;calls_per_second\n";
  expect_outcomes({{semicolons + "4;4;16.000\n", "row 2: calls_per_second '16.000' is ambiguous"},
                   {semicolons + "4;4;1,234\n", "could be 1.234 or 1234; write 1.2340 or 1234"},
                   {semicolons + "16.000;4;1\n", "row 2: rows '16.000' is ambiguous"},
                   {commas + "4,4,44.100\n", "'44.100' is ambiguous"},
                   {semicolons + "4;4;0.5\n4;4;0,5\n4;4;1.234\n",
                    "row 4: calls_per_second '1.234' is ambiguous"},
                   {semicolons + "1.152;4;16.000\n", "1152x4 at 16000\n"},
                   {semicolons + "4;4;16.000\n4;4;0.5\n", "4x4 at 16\n"},
                   {semicolons + "4;4;16.000\n4;4;1.000.000\n", "4x4 at 16000\n"},
                   {commas + "4,4,1.234\n", "4x4 at 1.234\n"},
                   {commas + "4,4,\"16,000\"\n", "4x4 at 16000\n"},
                   {commas + "4,4,\"1,60,000\"\n", "4x4 at 160000\n"},
                   {commas + "1.152,4,0.5\n", "rows '1.152' is not a whole number"},
                   {"rows,cols,density\n16,4,0.7%\n", "density 0.007 at"}});
}

TEST(Workload, NamesTheRowThatMakesNoSense) {
  const std::string start =
      "title\nname,rows,cols,stride,density,calls_per_second\n\"two\nlines\",4,4\n";
  expect_outcomes(
      {{start + "fc,0,4\n", "w.csv: row 5 ('fc'): rows '0' must be at least 1"},
       {start + "fc,4\n", "row 5 ('fc'): cols has no value"},
       {start + "fc\n", "row 5 ('fc'): rows has no value"},
       {start + "fc,4.5,4\n", "rows '4.5' is not a whole number"},
       {start + "fc,4,4 cols\n", "cols '4 cols' is not a number"},
       {start + "fc,0x10,4\n", "rows '0x10' is not a number"},
       {start + "fc,1e30,4\n", "rows '1e30' is over the limit"},
       {start + "fc,1e9,1e9\n", "row 5 ('fc'): shape 1000000000x1000000000 is too large"},
       {start + "fc,16,4,,10\n", "density '10' must be above 0 and at most 1"},
       {start + "fc,16,4,48,0.5\n", "a sparse layer has no stride"},
       {start + "fc,16,4,,,-1\n", "calls_per_second '-1' must be above 0"},
       {start + "fc,16,4,,,inf\n", "calls_per_second 'inf' is not a number"},
       {start + "fc,16,4,,,16,000\n", "row 5: the cell '000' is past the header's 6 columns"},
       {start + "\"fc,16,4\nnext,4,4\n", "row 5: a quote is never closed"}});
}

TEST(Workload, ReadsEachLayersTypeAsFrameworksSpellIt) {
  for (const auto& [type, spellings] : std::map<std::string, std::vector<std::string>>{
           {"", {"", "float32", "F32", "float", "np.float32", "single"}},
           {" float16", {"float16", "FP16", "f16", "half", "torch.float16", "torch.half"}},
           {" bfloat16", {"bfloat16", "BF16", "tf.bfloat16"}},
           {" int8", {"int8", "INT 8", "i8", "int8_t", "torch.qint8", "numpy.int8"}}}) {
    for (const std::string& spelling : spellings) {
      EXPECT_EQ(layers_of("name,rows,cols,dtype\na,16,4," + spelling + "\nb,2,2,\n"),
                fmt::format("a: 16x4{} at 1\nb: 2x2 at 1\n", type));
    }
  }
  const std::string header = "rows,cols,density,dtype,block\n";
  expect_outcomes({{header + "16,4,0.5,int8,\n", "16x4 int8 density 0.5 at"},
                   {header + "16,4,0.5,int8,8 × 4\n", "16x4 int8 density 0.5 at"},
                   {header + "16,4,,int8,8x4\n", "16x4 int8 at"},
                   {header + "16,4,0.5,,16\n", "16x4 density 0.5 at"},
                   {header + "16,4,,,1x1\n", "16x4 at 1"}});
}

TEST(Workload, QuotesAnUnknownOpAsItWasWritten) {
  expect_outcomes({{"rows,cols,op\n4,4,Soft Max\n", "4x4"},
                   {"rows,cols,op\n4,4,Größe 2\n", "there is no op 'Größe 2'"}});
}

TEST(Workload, RefusesWhatIsNotMeasuredByName) {
  const std::string header = "rows,cols,density,dtype,block,stride\n";
  for (const char* type : {"int4", "uint8", "torch.quint8", "fp8", "tf32", "float64", "16", "?"}) {
    expect_outcomes(
        {{fmt::format("{}16,4,,{}\n", header, type),
          fmt::format("row 2: dtype '{}' is not measured; the types that are: float32", type)}});
  }
  expect_outcomes({{header + "16,4,0.5,,8x4\n", "row 2: block '8x4' is not measured with float32"},
                   {header + "16,4,0.5,,8x4\n", "it goes with dtype int8"},
                   {header + "16,4,0.5,int8,16x1\n", "int8 weights, whose blocks are 8x4"},
                   {header + "16,4,0.5,int8,4x8\n", "block '4x8'"},
                   {header + "16,4,0.5,int8,8\n", "block '8'"},
                   {header + "16,4,0.5,int8,84\n", "block '84'"},
                   {header + "16,4,0.5,,1x16\n", "block '1x16'"},
                   {header + "16,4,0.5,,1x1\n", "block '1x1'"},
                   {header + "16,4,0.5,,161\n", "block '161'"},
                   {header + "16,4,0.5,fp16\n", "row 2: float16 weights cannot be sparse"},
                   {header + "16,4,,int8,,32\n", "row 2: int8 weights are in blocks of 8x4"}});
}

TEST(Workload, RefusesAFileWithoutLayers) {
  expect_outcomes({{"", "w.csv: the file is empty"},
                   {"rows,cols\n\n", "no layer"},
                   {"name,rows\na,4\n", "no column 'cols'"},
                   {"4,4\n", "needs a header"},
                   {"rows,cols,Rows\n4,4,8\n", "two columns are named 'rows'"},
                   {"PK\3\4", "save it as CSV"}});
}

TEST(Workload, WarnsOfUnusedColumnsAndMissingRates) {
  std::vector<std::string> warnings;
  EXPECT_EQ(parse_workload(clean_workload, "w.csv", &warnings).period_us, 62.5);
  EXPECT_EQ(parse_workload("rows,cols\n4,4\n", "w.csv", &warnings).period_us, 0);
  EXPECT_TRUE(warnings.empty());
  EXPECT_EQ(
      parse_workload("rows,cols,sparsity,calls_per_second\n4,4,0.9,1\n4,4\n", "w.csv", &warnings)
          .period_us,
      0);
  EXPECT_THAT(warnings,
              testing::ElementsAre(testing::HasSubstr("'sparsity'"), testing::HasSubstr("row 3")));
}

TEST(Workload, APassMayCallALayerSeveralTimes) {
  const Workload workload = parse_workload("rows,cols,calls_per_pass\n4,4,25\n8,8,\n", "w.csv");
  EXPECT_EQ(workload.period_us, 0);
  ASSERT_EQ(workload.steps.size(), 2U);
  EXPECT_EQ(workload.steps[0].calls, 25);
  EXPECT_EQ(workload.steps[1].calls, 1);
  EXPECT_THAT(layers_of("rows,cols,calls_per_pass\n4,4,0.5\n"),
              testing::HasSubstr("calls_per_pass '0.5' is not a whole number"));
}

TEST(Workload, SaysWhatCrossesTheBusAndHowLongItMayWait) {
  const Workload declared = parse_workload(
      "rows,cols,calls_per_second,upload_bytes,download_bytes,period_ms\n8,4,100,80,,10\n2,8,149,,"
      "2,\n",
      "w.csv");
  EXPECT_EQ(declared.period_us, 10000);
  EXPECT_DOUBLE_EQ(declared.steps.at(1).calls, 1.49);
  EXPECT_DOUBLE_EQ(declared.upload_bytes(), 80);
  EXPECT_DOUBLE_EQ(declared.download_bytes(), 2 * 1.49);
  EXPECT_THAT(declared.assumed, testing::IsEmpty());

  const Workload plain = with_transfers(
      parse_workload("rows,cols,calls_per_second\n8,4,100\n3,5,10\n2,8,100\n", "w.csv"));
  EXPECT_EQ(plain.period_us, 10000);
  EXPECT_DOUBLE_EQ(plain.upload_bytes(), 4 * (4 + 0.1 * 5));
  EXPECT_DOUBLE_EQ(plain.download_bytes(), 4 * (2 + 0.1 * 3));
  EXPECT_THAT(plain.assumed, testing::Contains(testing::HasSubstr("fastest")));
  expect_outcomes({{"rows,cols,upload_bytes\n4,4,-1\n", "upload_bytes '-1'"},
                   {"rows,cols,period_ms\n4,4,0\n", "period_ms '0'"},
                   {"rows,cols,period_ms\n4,4,10\n4,4,20\n", "row 3"}});
}

TEST(Limits, AWorkloadHasAtMost100000Rows) {
  std::string text = "rows,cols\n";
  for (int i = 0; i < max_workload_rows; ++i) text += "4,4\n\n";
  EXPECT_EQ(parse_workload(text, "w.csv").steps.size(), 100000U);
  EXPECT_THAT(layers_of(text + "4,4\n"), testing::HasSubstr("limit of 100,000 rows"));
  EXPECT_THAT(layers_of("rows,cols\n4,4" + std::string(20000, ',')),
              testing::HasSubstr("limit of 16384 columns"));
}

}  // namespace
}  // namespace breakeven::test
