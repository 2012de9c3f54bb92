// A SoapySDR module whose radios are files in the folder $TEST_RADIOS. See soapy.go.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace {

using SoapySDR::Kwargs;
using SoapySDR::KwargsList;
using SoapySDR::Range;
using SoapySDR::RangeList;

std::string folder() {
  const char *path = getenv("TEST_RADIOS");
  return path ? path : "/nonexistent";
}

// openRadio records the attempt, and returns -1 if the radio is unplugged or in use.
int openRadio(const std::string &name, const char *purpose) {
  int radio = open((folder() + "/" + name).c_str(), O_RDONLY);
  bool busy = radio >= 0 && flock(radio, LOCK_EX | LOCK_NB) != 0;
  int journal = open((folder() + "/journal").c_str(), O_WRONLY | O_APPEND);
  dprintf(journal, "%s %s%s\n", purpose, name.c_str(), busy ? " busy" : "");
  close(journal);
  if (busy) close(radio);
  return busy ? -1 : radio;
}

KwargsList list(const std::string &driver, const Kwargs &args) {
  KwargsList found;
  dirent **entries;
  int count = scandir(folder().c_str(), &entries, nullptr, alphasort);
  for (int i = 0; i < count; i++) {
    std::string name = entries[i]->d_name;
    if (name.rfind(driver + "-", 0) != 0) continue;
    std::string serial = name.substr(driver.size() + 1);
    if (args.count("serial") && args.at("serial") != serial) continue;
    int radio = openRadio(name, "list");
    close(radio);
    if (radio < 0 && driver == "wideband") continue;
    found.push_back({{"serial", serial}, {"label", "Test " + driver + " :: " + serial}, {"tuner", radio < 0 ? "unavailable" : "ready"}});
  }
  return found;
}

class Radio : public SoapySDR::Device {
 public:
  Radio(const Kwargs &args) : wide(args.at("driver") == "wideband") {
    if (!args.count("serial")) throw std::runtime_error("no radio is attached");
    file = openRadio(args.at("driver") + "-" + args.at("serial"), "open");
    if (file < 0) throw std::runtime_error("the radio cannot be opened");
    narrow = args.at("serial") == "hf";
  }
  ~Radio() { close(file); }

  size_t getNumChannels(const int direction) const override { return direction == SOAPY_SDR_RX ? 1 + wide : wide; }

  RangeList getFrequencyRange(const int, const size_t) const override {
    if (narrow) return {Range(9e3, 31e6), Range(60e6, 260e6)};
    return {wide ? Range(1e6, 6e9) : Range(24e6, 1766e6)};
  }

  // The wideband radio's lists are long enough to be cut: this one without a mark, and that of the bandwidths with one.
  RangeList getSampleRateRange(const int, const size_t) const override {
    if (narrow) return {Range(192e3, 192e3), Range(768e3, 768e3), Range(25e6 / 12, 25e6 / 12)};
    return wide ? steps(12, 1e6) : RangeList{Range(225001, 300e3), Range(900001, 3.2e6)};
  }

  RangeList getBandwidthRange(const int, const size_t) const override { return wide ? steps(20, 0.41e6) : RangeList{}; }

 private:
  static RangeList steps(int count, double step) {
    RangeList values;
    for (int i = 1; i <= count; i++) values.push_back(Range(i * step, i * step));
    return values;
  }

  bool wide, narrow;
  int file;
};

SoapySDR::Device *make(const Kwargs &args) { return new Radio(args); }

SoapySDR::Registry dongle("dongle", [](const Kwargs &args) { return list("dongle", args); }, make, SOAPY_SDR_ABI_VERSION);
SoapySDR::Registry wideband("wideband", [](const Kwargs &args) { return list("wideband", args); }, make, SOAPY_SDR_ABI_VERSION);

}  // namespace
