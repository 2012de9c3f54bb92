// The two kinds of port. Servants are never freed, so no call can outlive one.
#pragma once

#include <atomic>
#include <mutex>

#include "cf.hh"
#include "journal.h"

using Lock = std::lock_guard<std::mutex>;

// Lengthens a CORBA sequence by one element, which it returns.
template <class Sequence>
decltype(auto) extend(Sequence& sequence) {
  sequence.length(sequence.length() + 1);
  return sequence[sequence.length() - 1];
}

class Input : public POA_Test::Input {
 public:
  explicit Input(std::atomic<CORBA::ULong>& received) : received(received) {}
  void push(const char*) override { received++; }

 private:
  std::atomic<CORBA::ULong>& received;
};

class Output : public POA_Test::Output {
 public:
  Output(const Journal& journal, const std::string& name) : journal(journal), name(name) {}

  // A known id gets the new peer.
  void connectPort(CORBA::Object_ptr peer, const char* id) override {
    if (!journal.record("connectPort", name + " " + id)) throw Test::BadConnection(1, toldToFail);
    Test::Input_var input;
    try {
      input = Test::Input::_narrow(peer);
    } catch (const CORBA::SystemException&) {
    }
    if (CORBA::is_nil(input)) throw Test::BadConnection(1, "the peer is not an input");
    Lock lock(mutex);
    peers[id] = input;
  }

  void disconnectPort(const char* id) override {
    if (!journal.record("disconnectPort", name + " " + id)) throw Test::BadConnection(2, toldToFail);
    Lock lock(mutex);
    if (!peers.erase(id)) throw Test::BadConnection(2, "no such connection");
  }

  Test::Links* connections() override {
    if (journal.fails("connections")) throw CORBA::BAD_OPERATION();
    auto links = new Test::Links;
    for (auto& [id, peer] : snapshot()) {
      auto& link = extend(*links);
      link.id = id.c_str();
      link.peer = CORBA::Object::_duplicate(peer);
    }
    return links;
  }

  void send() {
    for (auto& [id, peer] : snapshot()) {
      try {
        peer->push(packet.c_str());
      } catch (const CORBA::SystemException&) {  // a sender outlives its peers
      }
    }
  }

 private:
  std::map<std::string, Test::Input_var> snapshot() {
    Lock lock(mutex);
    return peers;
  }

  const Journal& journal;
  const std::string name;
  const std::string packet = std::string(getenv("PACKET_BYTES") ? atol(getenv("PACKET_BYTES")) : 0, 'x');
  std::mutex mutex;
  std::map<std::string, Test::Input_var> peers;
};
