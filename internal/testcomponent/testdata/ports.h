// The two kinds of port. Servants are never freed, so no call can outlive one.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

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
  Input(std::atomic<CORBA::ULong>& received, std::atomic<CORBA::Long>& last) : received(received), last(last) {}

  void push(const char* packet) override {
    last = atol(packet);
    received++;
  }

 private:
  std::atomic<CORBA::ULong>& received;
  std::atomic<CORBA::Long>& last;
};

class Output : public POA_Test::Output {
 public:
  Output(const Journal& journal, const std::string& name) : journal(journal), name(name) {}

  // Says what the connection with an id is sent, if anything.
  std::function<std::optional<std::string>(const std::string&)> packetFor = [this](auto&) { return packet; };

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

  void drop(const std::string& id) {
    Lock lock(mutex);
    peers.erase(id);
  }

  void send() {
    for (auto& [id, peer] : snapshot()) {
      try {
        if (auto chosen = packetFor(id)) peer->push(chosen->c_str());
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
