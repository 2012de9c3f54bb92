// What a component was launched with, and the record of what it was asked.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <string>

using Arguments = std::map<std::string, std::string>;

const char* const toldToFail = "told to fail";

inline std::string argument(const Arguments& arguments, const std::string& id) {
  auto found = arguments.find(id);
  return found == arguments.end() ? "" : found->second;
}

class Journal {
 public:
  explicit Journal(const Arguments& arguments)
      : name(argument(arguments, "NAME_BINDING")), failOn(argument(arguments, "FAIL_ON")) {}

  bool fails(const std::string& operation) const { return operation == failOn; }

  // Returns whether the operation may succeed. Each line is one write, since
  // processes share the file.
  bool record(const std::string& operation, const std::string& detail = "") const {
    std::string line = name + " " + operation + (detail.empty() ? "" : " " + detail) + "\n";
    if (const char* path = getenv("JOURNAL")) {
      int file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0666);
      write(file, line.data(), line.size());
      close(file);
    }
    write(STDOUT_FILENO, line.data(), line.size());
    return !fails(operation);
  }

 private:
  const std::string name, failOn;
};
