// Types, expressions, flags and data files of time-kernel, without a device.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cstring>
#include <sstream>

#include "bench/user/binding.h"
#include "bench/user/function_build.h"
#include "bench/user/size_sweep.h"
#include "breakeven/error.h"
#include "kernels/user/description.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using user::ElementType;
using user::Role;

template <typename Action>
std::string input_error_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

ElementType element(const char* name) { return ElementType::named(name).value(); }

std::vector<double> numbers_of(const ElementType& type, const std::string& bytes) {
  std::vector<double> numbers(bytes.size() / type.lane_bytes);
  for (std::int64_t i = 0; i < std::ssize(numbers); ++i)
    numbers[i] = type.number(reinterpret_cast<const std::byte*>(bytes.data()), i);
  return numbers;
}

TEST(UserCase, HasItsName) {
  const Case id{.operation = Operation::user, .path = "cl_copy", .user = {"fir", 4096, 1}};
  EXPECT_EQ(case_name(id), "user/cl_copy/kernel:fir/n:4096/real_time");
  EXPECT_EQ(parse_case_name(case_name(id)), id);
  EXPECT_FALSE(parse_case_name("user/cl_copy/kernel:/n:4096/real_time"));
  EXPECT_FALSE(parse_case_name("user/cl_copy/kernel:fir/n:0/real_time"));
}

TEST(UserTypes, HaveOpenClsSizes) {
  EXPECT_EQ(element("uchar").bytes(), 1);
  EXPECT_EQ(element("float3").bytes(), 16);
  EXPECT_EQ(element("long16").bytes(), 128);
  EXPECT_FALSE(ElementType::named("float5"));
  EXPECT_FALSE(ElementType::named("image2d_t"));
}

TEST(UserTypes, ReadTheirWholeRangeAndNoMore) {
  const auto read_back = [](const char* type, const char* text) {
    const std::string bytes = element(type).parse_lane(text);
    return element(type).text(reinterpret_cast<const std::byte*>(bytes.data()), 0);
  };
  EXPECT_EQ(read_back("ulong", "18446744073709551615"), "18446744073709551615");
  EXPECT_EQ(read_back("char", "-128"), "-128");
  EXPECT_EQ(read_back("int", "1.200e+01"), "12");
  EXPECT_EQ(read_back("float", "+0.5f"), "0.5");
  for (const auto& [type, text] : {std::pair{"char", "128"},
                                   {"uint", "-1"},
                                   {"int", "0.5"},
                                   {"float", "1e39"},
                                   {"float", "nan"},
                                   {"half", "70000"}}) {
    EXPECT_THROW(std::ignore = element(type).parse_lane(text), InputError) << type << ' ' << text;
  }
}

TEST(UserTypes, EveryFiniteHalfComesBack) {
  const ElementType half = element("half");
  EXPECT_EQ(half.parse_lane("1"), std::string("\x00\x3c", 2));
  EXPECT_EQ(half.parse_lane("-65504"), "\xff\xfb");
  for (std::uint16_t bits = 0; bits < 0x7C00; ++bits) {
    const std::string text = half.text(reinterpret_cast<const std::byte*>(&bits), 0);
    ASSERT_EQ(std::memcmp(half.parse_lane(text).data(), &bits, 2), 0) << text;
  }
}

TEST(UserExpression, FollowsC) {
  const user::Variables variables = {{"n", 100}, {"taps", 64}};
  EXPECT_EQ(user::evaluate("n + taps-1", variables), 163);
  EXPECT_EQ(user::evaluate("2+(n+3)/4*4 % 7", variables), 2 + (100 + 3) / 4 * 4 % 7);
  EXPECT_EQ(user::evaluate("4M - 2k - 010 - 0x10"), 4194304 - 2048 - 10 - 16);
  EXPECT_THAT(input_error_of([&] { user::evaluate("m", variables); }),
              HasSubstr("'m' is unknown; it may use n, taps"));
  for (const char* bad : {"", "n/0", "(n", "n n", "2n", "1.5", "1.5K", "4G*4G*4G", "n<<1"})
    EXPECT_THROW(user::evaluate(bad, variables), InputError) << bad;
  EXPECT_THROW(user::evaluate(std::string(100000, '(')), InputError);
}

TEST(UserExpression, AnyTextGivesANumberOrAMessage) {
  EXPECT_TRUE(rc::check([] {
    const auto text =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string("n09G+-*/%() ")));
    try {
      const std::int64_t value = user::evaluate(text, {{"n", 3}});
      RC_ASSERT(user::evaluate("(" + text + ")*1", {{"n", 3}}) == value);
    } catch (const InputError& error) {
      RC_ASSERT(*error.what() != '\0');
    }
  }));
}

TEST(UserSizes, AreARangeOrAList) {
  EXPECT_THAT(SizeRange("256..3k").sizes, ElementsAre(256, 512, 1024, 2048, 3072));
  EXPECT_THAT(SizeRange("1K, 100,100").sizes, ElementsAre(100, 1024));
  EXPECT_THAT(SizeRange("256..4M").near(4096, 1.2), ElementsAre(3584, 3840, 4096, 4608));
  EXPECT_THAT(SizeRange("256..4M").near(300, 2), ElementsAre(256, 512));
  EXPECT_THAT(SizeRange("1K,4K").near(2048, 4), ElementsAre());
  for (const char* bad : {"4M..256", "0..8", "..", "1,,2", "big", "1..2..3", "1,000"})
    EXPECT_THAT(input_error_of([&] { SizeRange{bad}; }), HasSubstr("--sizes")) << bad;
}

TEST(UserFlags, AreSplitWithoutAShell) {
  EXPECT_THAT(split_words(R"( -I"my dir"  -DX='"a"' $(b) ;)"),
              ElementsAre("-Imy dir", R"(-DX="a")", "$(b)", ";"));
  EXPECT_THROW(split_words("-I'open"), InputError);
}

user::Description filter_signature() {
  return {.name = "fir",
          .parameters = {{"y", "float", element("float"), Role::both},
                         {"x", "float", element("float"), Role::input},
                         {.name = "taps", .role = Role::input, .most_bytes = 65536},
                         {"count", "short", element("short"), Role::value},
                         {"gain", "float3", element("float3"), Role::value},
                         {"n", "int", element("int"), Role::value}},
          .launches = {{.kernel = "fir", .arguments = {0, 1, 2, 3, 4, 5}}}};
}

CallFlags filter_flags() {
  return {.lengths = {"x=n+count-1", "taps=count"},
          .values = {"count=64", "gain=1,2,3"},
          .outs = {"y"},
          .onces = {"taps"},
          .locals = {"64"}};
}

TEST(UserFlags, SetTheCallAndSurviveTheWayToBench) {
  user::Description sent = bind_flags(filter_signature(), filter_flags());
  sent.parameters[1].bytes = std::string("\xFF\0\x80\n", 4);
  const auto kernel = user::Description::unpacked(std::istringstream(sent.packed()));
  EXPECT_EQ(kernel.parameters[1].bytes, sent.parameters[1].bytes);
  EXPECT_EQ(kernel.parameters[0].role, Role::output);
  EXPECT_EQ(kernel.parameters[2].role, Role::once);
  const user::Sizes sizes(kernel, 100);
  EXPECT_THAT(sizes.bytes, ElementsAre(400, 652, 256, 2, 16, 4));
  EXPECT_THAT(numbers_of(element("float"), sizes.values[4].substr(0, 12)), ElementsAre(1, 2, 3));
  EXPECT_THAT(numbers_of(element("int"), sizes.values[5]), ElementsAre(100));
  EXPECT_THAT(sizes.grids[0].global, ElementsAre(128));
}

TEST(UserFlags, AnyValueMayBeAnExpression) {
  CallFlags flags = filter_flags();
  flags.values[1] = "gain=1/n, -2.5e-1f*count, 1K+.5";
  const user::Sizes sizes(bind_flags(filter_signature(), flags), 8);
  EXPECT_THAT(numbers_of(element("float"), sizes.values[4].substr(0, 12)),
              ElementsAre(0.125, -16, 1024.5));
}

TEST(UserFunction, HasItsParametersRead) {
  const std::pair<const char*, std::vector<std::string>> sources[] = {
      {"void f(float *restrict y, const float x[static n + 1], int n) {}", {"y", "x", "n"}},
      {"int f(int a);\nint f (int b,\n float (*c)[b])\n{ if (f(1, 2)) { off(d); } }", {"b", "c"}},
      {"void f(int old) {} void f(std::array<int, 2>* a, int*) noexcept {}", {"a", "int"}},
      {"void off(int a) {} void f2(int b) {} void f(int c);", {}},
      {"f(", {}}};
  for (const auto& [source, names] : sources)
    EXPECT_EQ(parameter_names(source, "f"), names) << source;
}

TEST(UserFunction, TakesArgumentsByNameOrElseInOrder) {
  const auto bound = [](const std::vector<std::string>& names) {
    return bind_flags(filter_signature(), filter_flags(), names);
  };
  EXPECT_THAT(bound({"n", "x", "y"}).arguments, ElementsAre(5, 1, 0));
  EXPECT_EQ(bound({"n", "x", "y"}).parameters[2].role, Role::device);
  EXPECT_THAT(bound({"out", "in", "taps", "count", "gain", "n"}).arguments,
              ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(input_error_of([&] { bound({"x", "n"}); }), HasSubstr("--sum"));
}

TEST(UserFlags, AMistakeIsNamed) {
  const std::pair<void (*)(CallFlags&), const char*> mistakes[] = {
      {[](CallFlags& f) { f.values = {}; }, "fir needs --value count=... (a whole number"},
      {[](CallFlags& f) { f.outs = {"y,z"}; }, "--out y,z: fir has no parameter 'z'; it has y, x"},
      {[](CallFlags& f) { f.outs = {"x"}; }, "x is const"},
      {[](CallFlags& f) { f.onces = {"y"}; }, "also named by --out"},
      {[](CallFlags& f) { f.outs = {}, f.onces = {"y"}; }, "writes no array"},
      {[](CallFlags& f) { f.lengths = {"x"}; }, "expected NAME=EXPRESSION"},
      {[](CallFlags& f) {
         f.lengths = {"x=1", "x=2"};
       },
       "x is set twice"},
      {[](CallFlags& f) { f.lengths = {"count=1"}; }, "count is no array"},
      {[](CallFlags& f) { f.lengths[0] = "x=size"; }, "--length x=size, at n = 32768: the name"},
      {[](CallFlags& f) { f.lengths[0] = "x=1-n"; }, "at least 1"},
      {[](CallFlags& f) { f.lengths.pop_back(); }, "65536 bytes of constant memory"},
      {[](CallFlags& f) { f.values[0] = "count=n"; }, "'32768' is not a number of the type short"},
      {[](CallFlags& f) { f.values[1] = "gain=0,5"; }, "decimal mark"},
      {[](CallFlags& f) { f.globals = {"n,n"}; }, "number of dimensions"},
      {[](CallFlags& f) {
         f.globals = {"n", "n/2"};
       },
       "set twice"},
      {[](CallFlags& f) { f.globals = {"iir=n"}; }, "no kernel 'iir'"},
      {[](CallFlags& f) { f.values[1] = "gain=1/(n-n)"; }, "divides by zero"},
      {[](CallFlags& f) { f.values[1] = "gain=1e30*1e30"; }, "not a number of the type float"},
      {[](CallFlags& f) { f.sums = {"y"}; }, "--length y=... (its partial sums)"},
      {[](CallFlags& f) { f.steps = 0; }, "--steps must be from 1"}};
  for (const auto& mistake : mistakes) {
    CallFlags flags = filter_flags();
    mistake.first(flags);
    EXPECT_THAT(input_error_of([&] { user::Sizes(bind_flags(filter_signature(), flags), 32768); }),
                HasSubstr(mistake.second));
  }
}

TEST(UserData, ReadsNumbersHoweverTheyWereSaved) {
  const ScratchFolder folder;
  const auto read = [&](const char* name, const std::string& bytes, const char* type = "float") {
    return numbers_of(element(type), read_array_file(folder.write(name, bytes), element(type)));
  };
  for (const char* text :
       {"0.5\n-2\n3\n", "\xEF\xBB\xBF# taps, 1,2\r\n0.5;-2;3\r\n\r\n", "[0.5f,-2, 3e0]",
        "sep=;\n0.5;-2;;\n;;;\n3;;;\n", "{{0.5, -2},\n {3},\n}", "\"0.5\"\t\"-2\"\t\"3\""}) {
    EXPECT_THAT(read("a.csv", text), ElementsAre(0.5, -2, 3)) << text;
  }
  EXPECT_THAT(read("a.bin", std::string("\1\0\2\1", 4), "ushort"), ElementsAre(1, 258));
  EXPECT_THAT(read("a.txt", "1,2,3", "int3"), ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(read("a.txt", "1,200,30", "int"), ElementsAre(1, 200, 30));
  for (const char* text :
       {"0,5;1,25\n1.200,5;16.000\n", "0,5\t1,25\n1200,5\t16000\n", "0,5; 1,25 1200,5 1,6E+04",
        "0.5,1.25,\"1,200.5\",\"16,000\"\n", "\"0,5\",\"1,25\"\n\"1200,5\",16000\n",
        "0.5;1.250;1,200.5;16,000", "[0.5,1.25;1200.5,16000]", "0.5\u00A01.25 1200.5\u00A016000"}) {
    EXPECT_THAT(read("a.csv", text), ElementsAre(0.5, 1.25, 1200.5, 16000)) << text;
  }
  EXPECT_THAT(read("a.txt", "1 200 1.125"), ElementsAre(1, 200, 1.125));
  EXPECT_THAT(read("a.txt", "1,2\n3,4\n", "int"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(input_error_of([&] { read("a.csv", "0,5;1,25", "int"); }), HasSubstr("type int"));
  EXPECT_EQ(read_array_file(folder.write("a.txt", "9007199254740993"), element("long")),
            element("long").parse_lane("9007199254740993"));
  const std::tuple<const char*, const char*, const char*> refused[] = {
      {"a.csv", "1\n0,5\n", "line 2: '0,5' may be one number or several"},
      {"a.csv", "1,200.5\n3,400.25\n", "line 1: '1,200.5' may be one number or several"},
      {"a.csv", "0,5;1,2,3", "'0,5' may be one number or several"},
      {"a.txt", "[1,2;3,4]", "'1,2' may be one number or several"},
      {"a.csv", "\"1 200\",3", "without the space"},
      {"a.csv", "1\u202F200;3", "without the space"},
      {"a.csv", "1.125;2\n", "could be 1.125 or 1125"},
      {"a.txt", "2\n16.000\n", "line 2: '16.000' is ambiguous"},
      {"a.csv", "1\n\"2\n3\n", "line 2: a quote is never closed"},
      {"a.csv", "1\ntaps\n", "line 2: 'taps' is not a number"},
      {"a.csv", "3.5\n1,200\n", "line 2: '1,200' may be one number or several"},
      {"a.csv", "1\n#N/A\n", "line 2: '#N/A' is not a number"},
      {"a.csv", "1,2\n3,,4\n", "line 2: the cell before '4' is empty"},
      {"a.csv", "1;2\n;4\n", "line 2: the cell before '4' is empty"},
      {"a.txt", "# nothing", "no number"},
      {"a.bin", "12345", "middle of a float"},
      {"a.npy", "\x93NUMPY", "tofile"}};
  for (const auto& file : refused) {
    EXPECT_THAT(input_error_of([&] { read(std::get<0>(file), std::get<1>(file)); }),
                HasSubstr(std::get<2>(file)));
  }
}

}  // namespace
}  // namespace breakeven::test
