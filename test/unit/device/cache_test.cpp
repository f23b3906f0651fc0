#include "cache/cache.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "device/support.hpp"

namespace loft::cache {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
 protected:
  std::string get(const std::string& key = "key") {
    return fetch({key}, [&] { return ++builds, contents; });
  }

  std::vector<fs::path> files() const {
    return {fs::directory_iterator(cache.path + "/kernels"), fs::directory_iterator()};
  }

  /// Runs `work` in that many processes at once, and gives their exit codes.
  template <class Work>
  static std::vector<int> in_processes(int count, Work work) {
    std::vector<int> results(count);
    for (int& child : results)
      if (child = fork(); child == 0) _exit(work());
    for (int& result : results) {
      int status = 0;
      waitpid(result, &status, 0);
      result = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    }
    return results;
  }

  EmptyCache cache;
  const std::string contents = std::string(1000, 'x');
  int builds = 0;
};

TEST_F(Cache, KeepsPrivateEntriesByKey) {
  for (const char* key : {"a", "b", "a", "b"}) EXPECT_EQ(get(key), contents);
  EXPECT_EQ(builds, 2);
  EXPECT_NE(fetch({"ab", "c"}, [] { return "1"; }), fetch({"a", "bc"}, [] { return "2"; }));
  for (const fs::path& path : {fs::path(cache.path), files()[0]})
    EXPECT_EQ(fs::status(path).permissions() & ~fs::perms::owner_all, fs::perms::none);
}

TEST_F(Cache, SixteenProcessesBuildOnce) {
  EXPECT_THAT(in_processes(16,
                           [&] {
                             const auto slowly = [&] { return usleep(50000), ++builds, contents; };
                             return fetch({"key"}, slowly) == contents ? builds : 99;
                           }),
              testing::AllOf(testing::Contains(1).Times(1), testing::Contains(0).Times(15)));
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(Cache, DamagedEntriesAreBuiltAgain) {
  get();
  for (const int size : {500, 10, 0}) {
    fs::resize_file(files()[0], size);
    EXPECT_EQ(get(), contents);
  }
  std::fstream(files()[0], std::ios::in | std::ios::out).seekp(100) << 'y';
  EXPECT_EQ(get(), contents);
  EXPECT_EQ(get(), contents);
  EXPECT_EQ(builds, 5);
  EXPECT_EQ(fetch({"key"}, [] { return "new"; }, [](const std::string&) { return false; }), "new");
}

TEST_F(Cache, AKilledBuilderHoldsNoOneUp) {
  const auto die = [] { return std::to_string(raise(SIGKILL)); };
  EXPECT_EQ(in_processes(1, [&] { return int(fetch({"key"}, die).size()); })[0], -SIGKILL);
  EXPECT_EQ(get(), contents);
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(Cache, WorksWhereItCannotWrite) {
  get("old");
  const auto full = [&] {
    const rlimit small = {100, 100};
    setrlimit(RLIMIT_FSIZE, &small);
    return get("old") == contents && get() == contents ? builds : 99;
  };
  EXPECT_EQ(in_processes(1, full)[0], 2);
  EXPECT_EQ(files().size(), 1U);

  fs::permissions(cache.path + "/kernels", fs::perms::owner_write, fs::perm_options::remove);
  EXPECT_EQ(get("old") + get(), contents + contents);
  EXPECT_EQ(builds, 2);
  fs::permissions(cache.path + "/kernels", fs::perms::owner_all);

  const Variable under_a_file("LOFT_CACHE_DIR", files()[0] / "cache");
  EXPECT_EQ(folder(), "");
  EXPECT_EQ(get(), contents);
}

TEST_F(Cache, LoadsNothingThatOthersCanWrite) {
  get();
  for (const fs::path& path : {files()[0], fs::path(cache.path) / "kernels", fs::path(cache.path)}) {
    const int before = builds;
    fs::permissions(path, fs::perms::others_write, fs::perm_options::add);
    EXPECT_EQ(get(), contents);
    EXPECT_EQ(builds, before + 1) << path;
    fs::permissions(path, fs::perms::others_write, fs::perm_options::remove);
  }
}

TEST_F(Cache, DropsTheEntriesUnusedForLongest) {
  const Variable limit("LOFT_CACHE_SIZE", "3K");
  get("a"), get("b");
  std::ofstream(cache.path + "/kernels/notes.txt") << contents;
  for (const fs::path& file : files()) fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(2));
  get("a"), get("c"), get("a");
  EXPECT_EQ(builds, 3);
  EXPECT_EQ(files().size(), 3U);
  EXPECT_TRUE(fs::exists(cache.path + "/kernels/notes.txt"));

  const Variable bad("LOFT_CACHE_SIZE", "lots");
  EXPECT_THAT([&] { get(); }, fails_with("LOFT_CACHE_SIZE is 'lots'"));
}

}  // namespace
}  // namespace loft::cache
