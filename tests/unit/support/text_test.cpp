#include "support/text.h"

#include <gmock/gmock.h>

#include <system_error>

#include "unit/scratch.h"

namespace costfence {
namespace {

using namespace std::string_literals;

TEST(Text, FoldsOnlyAsciiLetters) {
  EXPECT_EQ(upper("az{`é"), "AZ{`é");
  EXPECT_EQ(lower("AZ[@É"), "az[@É");
  EXPECT_TRUE(same_letters("Select", "sELECT"));
  EXPECT_FALSE(same_letters("select", "selec"));
  EXPECT_FALSE(same_letters("[", "{"));
}

TEST(Text, Trims) {
  EXPECT_EQ(trim(" \t a b\r\n"), "a b");
  EXPECT_EQ(trim(" \n"), "");
}

TEST(Text, ConvertsBetweenEncodings) {
  EXPECT_EQ(to_utf8(u"a\0é€😀"s), "a\0é€😀"s);
  EXPECT_EQ(to_utf16("a\0é€😀"s), u"a\0é€😀"s);
}

TEST(Text, ReplacesWhatIsIllFormed) {
  EXPECT_EQ(to_utf8(std::u16string{0xD83D, 'a', 0xDE00, 0xD83D}), "\uFFFDa\uFFFD\uFFFD");
  EXPECT_EQ(to_utf16("a\xFFz"), u"a\uFFFDz");
  EXPECT_EQ(to_utf16("a\xE2\x82"), u"a\uFFFD");
  EXPECT_FALSE(is_utf8("\xC0\xA7"));
  EXPECT_TRUE(is_utf8("é"));
}

TEST(Text, EnclosesAndUnencloses) {
  EXPECT_EQ(enclose("a]b[", '[', ']'), "[a]]b[]");
  for (const char* text : {"", "'", "''", "it's", "'a'"}) {
    EXPECT_EQ(unenclose(enclose(text, '\'', '\'')), text);
  }
}

TEST(Text, OneLineHidesControlsAndCutsBetweenCharacters) {
  EXPECT_EQ(one_line("a\nb\x1B[c\u200Bd", 99), "a b [c d");
  EXPECT_EQ(one_line("abcdef", 6), "abcdef");
  EXPECT_EQ(one_line("abcdefg", 6), "abc...");
  EXPECT_EQ(one_line("éééé", 6), "é...");
  EXPECT_EQ(one_line("abc", 2), "");
  std::string euros;
  for (int i = 0; i < 100; ++i) euros += "€";
  EXPECT_EQ(one_line(euros, 9), "€€...");
}

TEST(Text, ParsesOnlyWholeFiniteNumbers) {
  EXPECT_EQ(parse_number("1.257e-006"), 1.257e-6);
  EXPECT_EQ(parse_number("-4.8E+07"), -4.8e7);
  for (const char* text : {"", "1,5", "1.5x", " 1", "inf", "NaN", "1e999", "0x10"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Text, AnEmptyVariableIsUnset) {
  ScopedVariable variable("COSTFENCE_TEST_VALUE", "x");
  EXPECT_EQ(environment("COSTFENCE_TEST_VALUE"), "x");
  variable.set("");
  EXPECT_EQ(environment("COSTFENCE_TEST_VALUE"), std::nullopt);
}

TEST(Text, ReadsFilesUpToALimit) {
  const ScratchFolder folder;
  const std::string content = std::string(40'000, 'x') + "\0\r\n"s;
  const std::string path = folder.write("file", content);
  EXPECT_EQ(read_file(path, content.size()), content);
  for (const std::string& bad : {path, folder.path("absent"), folder.path()}) {
    EXPECT_THAT([&] { read_file(bad, content.size() - 1); },
                testing::ThrowsMessage<std::system_error>(testing::HasSubstr(bad)));
  }
}

}  // namespace
}  // namespace costfence
