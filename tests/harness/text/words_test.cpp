#include "harness/text/words.hpp"

#include <gtest/gtest.h>

#include <random>

#include "harness/text/unicode.hpp"
#include "tests/fixtures/errors.hpp"

namespace headroom::testing {

TEST(Words, SplitAsAShellWould) {
  EXPECT_EQ(split_words(R"(a 'b c' "d \"e\" \n" f\ g '' $H*)"),
            (std::vector<std::string>{"a", "b c", "d \"e\" \\n", "f g", "", "$H*"}));
}

TEST(Words, ALineContinuesTheCommandOrIsRefused) {
  EXPECT_EQ(split_words("\na\n  b\n\n--c \\\nd 'e\nf'\n"),
            (std::vector<std::string>{"a", "b", "--c", "d", "e\nf"}));
  EXPECT_EQ(error_of([] { split_words("python data.py\n\npython model.py\n"); }),
            "the line 'python model.py' looks like a second command, and only one is run; use "
            "sh -c '...', or indent the line to continue the first");
}

TEST(Words, QuotingReadsBackTheSame) {
  std::mt19937 random(5);
  constexpr std::string_view letters = "a '\"\\$;\n";
  for (int round = 0; round < 500; ++round) {
    std::vector<std::string> words(1 + random() % 3);
    for (std::string& word : words) {
      while (random() % 5 != 0) word += letters[random() % letters.size()];
    }
    ASSERT_EQ(split_words(shell_command(words)), words);
  }
}

TEST(Unicode, NothingPrintableActsOnATerminal) {
  using namespace std::string_literals;
  EXPECT_EQ(printable("a\x1b[2J\0\xff\xc2\x9b é\n"s), R"(a\x1b[2J\x00\xff\u009b é\x0a)");
  EXPECT_EQ(abridged("ééééééééé", 7), "éé...éé");
}

TEST(Unicode, DecodesFilesAsEditorsSaveThem) {
  using namespace std::string_literals;
  for (const std::string& bytes :
       {"\xef\xbb\xbfk\xc3\xa9\r\n"s, "\xff\xfek\0\xe9\0\r\0\n\0"s, "\0k\0\xe9\0\r"s}) {
    EXPECT_EQ(decode_text(bytes), "ké\n");
  }
}

}  // namespace headroom::testing
