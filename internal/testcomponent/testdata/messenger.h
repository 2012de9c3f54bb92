// A component that publishes and hears numbered messages. See messenger.go.
#pragma once

#include "component.h"

// Every generated file defines these names, and those of cf.idl have them already.
#define _0RL_library_version eventsLibraryVersion
#include "eventsSK.cc"
#undef _0RL_library_version
#define _0RL_dyn_library_version events_dyn_library_version
#define _0RL_tcTrack events_tcTrack
#include "eventsDynSK.cc"

// Like REDHAWK's message ports, it connects to its channel once and never again.
class MessagePort : public POA_Test::Output {
 public:
  // Without a consumer, it publishes.
  explicit MessagePort(Events::Consumer_ptr consumer) : consumer(consumer) {}

  void connectPort(CORBA::Object_ptr peer, const char*) override {
    Events::Channel_var channel = Events::Channel::_narrow(peer);
    if (CORBA::is_nil(channel)) throw Test::BadConnection(1, "the peer is not a channel");
    Lock lock(mutex);
    if (CORBA::is_nil(consumer)) {
      inlet = Events::Publishers_var(channel->for_suppliers())->obtain_push_consumer();
      inlet->connect_push_supplier(CORBA::Object::_nil());
    } else {
      outlet = Events::Subscribers_var(channel->for_consumers())->obtain_push_supplier();
      outlet->connect_push_consumer(consumer);
    }
  }

  void disconnectPort(const char*) override {
    Lock lock(mutex);
    if (!CORBA::is_nil(inlet)) inlet->disconnect_push_consumer();
    if (!CORBA::is_nil(outlet)) outlet->disconnect_push_supplier();
  }

  Test::Links* connections() override { throw CORBA::BAD_OPERATION(); }

  bool push(const CORBA::Any& event) {
    Lock lock(mutex);
    try {
      inlet->push(event);
      return true;
    } catch (const CORBA::Exception&) {
      return false;
    }
  }

 private:
  const Events::Consumer_var consumer;
  std::mutex mutex;
  Events::Inlet_var inlet;
  Events::Outlet_var outlet;
};

class Listener : public POA_Events::Consumer {
 public:
  std::atomic<CORBA::ULong> heard{0}, last{0}, disordered{0};

  void push(const CORBA::Any& event) override {
    const Events::Pairs *messages, *fields;
    CORBA::ULong number;
    bool whole = (event >>= messages) && ((*messages)[0].value >>= fields) && ((*fields)[0].value >>= number);
    if (!whole || last.exchange(number) >= number) disordered++;
    heard++;
  }

  void disconnect_push_consumer() override {}
};

class Messenger : public ::Component {
 public:
  explicit Messenger(const Arguments& arguments) : ::Component(arguments) {}

  CORBA::Object_ptr getPort(const char* name) override {
    return (std::string(name) == "messages_out" ? out : in)->_this();
  }

  void configure(const Test::Pairs& given) override {
    CORBA::ULong count = 0;
    for (CORBA::ULong i = 0; i < given.length(); i++) {
      std::string id = given[i].id.in();
      if (id == "send") given[i].value >>= count;
      if (id == "text_bytes") given[i].value >>= textBytes;
    }
    if (count > 0) std::thread([this, count, bytes = textBytes] { sendUpTo(count, std::string(bytes, 'x')); }).detach();
  }

  void query(Test::Pairs& asked) override {
    std::map<std::string, CORBA::ULong> counts{
        {"sent", sent}, {"failed", failed}, {"heard", listener->heard}, {"last", listener->last}, {"disordered", listener->disordered},
        {"packets", samples->packets}};
    for (CORBA::ULong i = 0; i < asked.length(); i++) asked[i].value <<= counts[asked[i].id.in()];
  }

 private:
  void sendUpTo(CORBA::ULong count, const std::string& text) {
    Lock lock(sending);
    Events::Pairs messages, fields;
    extend(messages).id = "news";
    extend(fields).id = "news::number";
    extend(fields).id = "news::text";
    fields[1].value <<= text.c_str();
    for (; sent < count; sent++) {
      fields[0].value <<= CORBA::ULong(sent + 1);
      messages[0].value <<= fields;
      CORBA::Any event;
      event <<= messages;
      if (!out->push(event)) failed++;
    }
  }

  Listener* const listener = new Listener;
  MessagePort* const out = new MessagePort(Events::Consumer::_nil());
  MessagePort* const in = new MessagePort(listener->_this());
  std::mutex sending;
  CORBA::ULong textBytes = 16;
  std::atomic<CORBA::ULong> sent{0}, failed{0};
};
