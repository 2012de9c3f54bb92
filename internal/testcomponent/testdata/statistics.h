// BulkIO's statistics, and an input port that keeps them.
#pragma once

#include <chrono>
#include <deque>

#include "ports.h"

// It remembers ten packets. As in REDHAWK, a rate is of the last nine, over the time from the first until now.
class History {
 public:
  void add(const Bulk::Floats& data) {
    Lock lock(mutex);
    packets.pop_front();
    packets.push_back({now(), double(data.length())});
  }

  Bulk::Figures statistics() {
    Lock lock(mutex);
    double time = now(), span = time - packets.front().time, floats = -packets.front().floats;
    for (auto& packet : packets) floats += packet.floats;
    Bulk::Figures facts{};
    facts.elements = floats / span;
    facts.bits = 32 * floats / span;
    facts.calls = 9 / span;
    facts.since = time - packets.back().time;
    return facts;
  }

 private:
  struct Packet {
    double time, floats;
  };
  static double now() { return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count(); }

  std::mutex mutex;
  std::deque<Packet> packets = std::deque<Packet>(10);
};

// It takes each packet at once, so its queue is always empty.
class Sink : public POA_Bulk::Sink {
 public:
  void pushSRI(const Bulk::SRI&) override {}
  void pushPacket(const Bulk::Floats& data, const Bulk::Time&, CORBA::Boolean, const char*) override { history.add(data); }
  Bulk::Figures* statistics() override { return new Bulk::Figures(history.statistics()); }
  CORBA::ULong state() override { return 0; }

 private:
  History history;
};
