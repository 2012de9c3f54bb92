// A BulkIO output port. Like REDHAWK's, it waits for each peer under its lock.
#pragma once

#include "ports.h"

const char* const samplesType = "IDL:BULKIO/dataFloat:1.0";
const CORBA::ULong samplesInPacket = 250000;

class Samples : public POA_Test::Output {
 public:
  explicit Samples(const Journal& journal) : journal(journal) {}

  void connectPort(CORBA::Object_ptr peer, const char* id) override {
    Bulk::Input_var input = Bulk::Input::_narrow(peer);
    if (CORBA::is_nil(input)) throw Test::BadConnection(1, "the peer takes no floats");
    Bulk::SRI facts{1, 0, 0.001, 1, 0, 0, 0, 0, 0, "ramp", false};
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
    if (!peers.erase(id)) throw Test::BadConnection(2, "no such connection");
    journal.record("disconnectPort", "samples");
  }

  Test::Links* connections() override { throw CORBA::BAD_OPERATION(); }

  // Each packet counts up from 0.
  void send() {
    Lock lock(mutex);
    for (auto& [id, peer] : peers) {
      Bulk::Floats ramp;
      ramp.length(samplesInPacket);
      for (CORBA::ULong i = 0; i < samplesInPacket; i++) ramp[i] = i;
      try {
        peer->pushPacket(ramp, Bulk::Time{1, 1, 0, 7, 0.5}, false, "ramp");
      } catch (const CORBA::SystemException&) {
      }
    }
  }

 private:
  const Journal& journal;
  std::mutex mutex;
  std::map<std::string, Bulk::Input_var> peers;
};
