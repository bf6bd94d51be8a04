#include "audit/file.h"

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <filesystem>
#include <thread>

#include "support/text.h"
#include "unit/scratch.h"

namespace costfence::audit {
namespace {

namespace fs = std::filesystem;

const std::string event = "{\"v\":1,\"event\":\"check\"}\n";

class AuditFile : public testing::Test {
 protected:
  std::string content(const std::string& name = "log") {
    return read_file(folder.path(name), 1 << 20);
  }

  ScratchFolder folder;
  Destination log{folder.path("log")};
};

TEST_F(AuditFile, RemovesHalfAnEventThatAnotherWriterLeft) {
  for (const std::size_t kept : {1, 5, 12}) {
    folder.write("log", event + event.substr(0, kept));
    append(log, event);
    EXPECT_EQ(content(), event + event);
  }
}

TEST_F(AuditFile, KeepsAnyOtherUnfinishedLine) {
  for (const std::string& last : {std::string("a note"), event.substr(0, event.size() - 1)}) {
    folder.write("log", last);
    append(log, event);
    EXPECT_EQ(content(), std::string(last).append("\n").append(event));
  }
}

TEST_F(AuditFile, FollowsLogrotateWhetherItMovesOrTruncates) {
  append(log, event);
  fs::rename(log.path, folder.path("log.1"));
  append(log, event);
  EXPECT_EQ(content("log.1"), event);
  EXPECT_EQ(content(), event);
  fs::resize_file(log.path, 0);
  append(log, event);
  EXPECT_EQ(content(), event);
}

TEST_F(AuditFile, RotatesWithoutOverwriting) {
  log.max_bytes = event.size() * 2;
  for (int i = 0; i < 10; ++i) append(log, event);
  int files = 0;
  for (const auto& file : fs::directory_iterator(folder.path())) {
    EXPECT_EQ(file.file_size(), log.max_bytes);
    ++files;
  }
  EXPECT_EQ(files, 5);
}

// As the seccomp profiles of older container engines do. It holds for the calling thread alone.
bool forbid_statx() {
  std::array<sock_filter, 4> rules{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_statx, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{rules.size(), rules.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TEST_F(AuditFile, IsWrittenEvenWhereItsNameCannotBeChecked) {
  bool forbidden = false;
  std::thread([&] {
    forbidden = forbid_statx();
    append(log, event);
    append(log, event);
  }).join();
  if (!forbidden) GTEST_SKIP() << "needs seccomp";
  EXPECT_EQ(content(), event + event);
}

TEST_F(AuditFile, IsNotLeftReadableByEveryone) {
  fs::permissions(folder.write("log", ""), fs::perms(0664));
  open(log);
  EXPECT_EQ(fs::status(log.path).permissions(), fs::perms(0660));
}

}  // namespace
}  // namespace costfence::audit
