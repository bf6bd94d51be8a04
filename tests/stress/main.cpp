#include <cstdlib>
#include <map>

#include "stress/scenarios.h"

int main(int count, char** arguments) try {
  using namespace costfence::stress;
  const std::map<std::string, decltype(&threads)> scenarios = {{"threads", threads},
                                                               {"forks", forks},
                                                               {"cycles", cycles},
                                                               {"unload", unload},
                                                               {"exit", exit_while_pricing}};
  require(count == 4 && scenarios.contains(arguments[1]),
          "usage: stress threads|forks|cycles|unload|exit CONNECTION_STRING COUNT");
  scenarios.at(arguments[1])(arguments[2], std::stoi(arguments[3]));
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
