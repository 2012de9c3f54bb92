// A BulkIO output port. Like REDHAWK's, it waits for each peer under its lock, and ends the stream of a peer that it disconnects.
// It sends a ramp, or with TONE_SAMPLES set, a complex tone in packets of that many samples.
#pragma once

#include <cmath>

#include "statistics.h"

const char* const samplesType = "IDL:BULKIO/dataFloat:1.0";
const CORBA::ULong samplesInPacket = 250000;
const long toneRate = 100000, toneHertz = 12345;

class Samples : public POA_Bulk::Output {
 public:
  std::atomic<CORBA::ULong> packets{0};

  explicit Samples(const Journal& journal) : journal(journal) {}

  void connectPort(CORBA::Object_ptr peer, const char* id) override {
    Bulk::Input_var input = Bulk::Input::_narrow(peer);
    if (CORBA::is_nil(input)) throw Test::BadConnection(1, "the peer takes no floats");
    Bulk::SRI facts{1, 0, toneSamples ? 1.0 / toneRate : 0.001, 1, 0, 0, 0, 0, toneSamples > 0, stream, false};
    auto& keyword = extend(facts.keywords);
    keyword.id = "COL_RF";
    keyword.value <<= 1e8;
    input->pushSRI(facts);
    Lock lock(mutex);
    peers[id] = input;
    journal.record("connectPort", "samples");
  }

  void disconnectPort(const char* id) override {
    Lock lock(mutex);
    if (!peers.count(id)) throw Test::BadConnection(2, "no such connection");
    push(peers[id], {}, {}, true);
    peers.erase(id);
    journal.record("disconnectPort", "samples");
  }

  Test::Links* connections() override { throw CORBA::BAD_OPERATION(); }

  Bulk::AllStatistics* statistics() override {
    Lock lock(mutex);
    auto all = new Bulk::AllStatistics;
    for (auto& [id, peer] : peers) extend(*all) = {id.c_str(), history.statistics()};
    return all;
  }

  void send() {
    Bulk::Floats data;
    Bulk::Time time{1, 1, 0, 7, 0.5};
    if (toneSamples) time = fillWithTone(data);
    Lock lock(mutex);
    if (!toneSamples && !peers.empty()) fillWithRamp(data);
    for (auto& [id, peer] : peers) push(peer, data, time, false);
    history.add(data);
    packets++;
  }

 private:
  // Each packet counts up from 0.
  static void fillWithRamp(Bulk::Floats& data) {
    data.length(samplesInPacket);
    for (CORBA::ULong i = 0; i < samplesInPacket; i++) data[i] = i;
  }

  // The tone's first sample is at the start of 1970, so a time stamp gives the phase.
  Bulk::Time fillWithTone(Bulk::Floats& data) {
    long first = packets * toneSamples;
    data.length(2 * toneSamples);
    for (long i = 0; i < toneSamples; i++) {
      double phase = 2 * M_PI * ((first + i) * toneHertz % toneRate) / toneRate;
      data[2 * i] = cos(phase);
      data[2 * i + 1] = sin(phase);
    }
    return {1, 1, 0, double(first / toneRate), double(first % toneRate) / toneRate};
  }

  void push(Bulk::Input_ptr peer, const Bulk::Floats& data, const Bulk::Time& time, bool last) {
    try {
      peer->pushPacket(data, time, last, stream);
    } catch (const CORBA::SystemException&) {
    }
  }

  const long toneSamples = getenv("TONE_SAMPLES") ? atol(getenv("TONE_SAMPLES")) : 0;
  const char* const stream = toneSamples ? "tone" : "ramp";
  const Journal& journal;
  History history;
  std::mutex mutex;
  std::map<std::string, Bulk::Input_var> peers;
};
