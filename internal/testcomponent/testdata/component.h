// A component's life cycle, properties and ports.
#pragma once

#include <functional>
#include <thread>

#include "ports.h"
#include "questions.h"
#include "samples.h"

class Component : public virtual POA_Test::Component {
 public:
  // Runs when it is released.
  std::function<void()> released = [this] { remove(); };
  Questions questions;

  explicit Component(const Arguments& arguments) : journal(arguments), loggingURI(argument(arguments, "LOGGING_CONFIG_URI")) {
    for (auto& [id, value] : arguments) values[id] <<= value.c_str();
    std::thread([this] { sendWhileStarted(); }).detach();
  }

  void initializeProperties(const Test::Pairs& given) override {
    store("initializeProperties", given);
  }

  void configure(const Test::Pairs& given) override { store("configure", given); }

  void query(Test::Pairs& asked) override {
    if (journal.fails("query")) throw Test::NoSuchValues(asked);
    Lock lock(mutex);
    values["received"] <<= received.load();
    if (lastPacket != 0) values["last_packet"] <<= lastPacket.load();
    values["started"] <<= CORBA::Any::from_boolean(running);
    if (asked.length() == 0) {
      for (auto& [id, value] : values) append(asked, id.c_str());
    }
    Test::Pairs unknown;
    for (CORBA::ULong i = 0; i < asked.length(); i++) {
      auto found = values.find(asked[i].id.in());
      if (found == values.end()) {
        append(unknown, asked[i].id);
      } else {
        asked[i].value = found->second;
      }
    }
    if (unknown.length() > 0) throw Test::NoSuchValues(unknown);
  }

  void initialize() override {
    if (!journal.record("initialize")) throw Test::CannotInitialize(reasons());
  }

  void start() override {
    if (!journal.record("start")) throw Test::CannotStart(0, toldToFail);
    running = true;
  }

  void stop() override {
    if (!journal.record("stop")) throw Test::CannotStop(0, toldToFail);
    running = false;
  }

  CORBA::Boolean started() override { return running; }

  CORBA::Long log_level() override { return level; }
  void log_level(CORBA::Long wanted) override { level = wanted; }

  void releaseObject() override {
    if (!journal.record("releaseObject")) throw Test::CannotRelease(reasons());
    released();
  }

  CORBA::Object_ptr getPort(const char* wanted) override {
    std::string name = wanted;
    if (journal.fails("getPort")) throw Test::NoSuchPort();
    Lock lock(mutex);
    if (name == "samples") return samples->_this();
    if (name == "samples_in") return sink->_this();
    if (name.rfind("out", 0) == 0) {
      if (!outputs.count(name)) outputs[name] = new Output(journal, name);
      return outputs[name]->_this();
    }
    if (name.rfind("in", 0) == 0) {
      if (!inputs.count(name)) inputs[name] = new Input(received, lastPacket);
      return inputs[name]->_this();
    }
    throw Test::NoSuchPort();
  }

  Test::PortList* getPortSet() override {
    if (journal.fails("getPortSet")) throw CORBA::BAD_OPERATION();
    auto ports = new Test::PortList;
    auto list = [ports](const std::string& name, CORBA::Object_ptr port, const char* direction) {
      auto& facts = extend(*ports);
      facts.port = port;
      facts.name = name.c_str();
      facts.direction = direction;
    };
    Lock lock(mutex);
    for (auto& [name, port] : inputs) list(name, port->_this(), "Provides");
    for (auto& [name, port] : outputs) list(name, port->_this(), "Uses");
    if (getenv("SAMPLES")) {
      list("samples", samples->_this(), "Uses");
      (*ports)[ports->length() - 1].kind = samplesType;
    }
    return ports;
  }

  // Makes it and its ports cease to exist, in a process that goes on.
  // Returns false if it was gone already.
  bool remove() {
    if (removed.exchange(true)) return false;
    Lock lock(mutex);
    for (auto& [name, port] : inputs) deactivate(port);
    for (auto& [name, port] : outputs) deactivate(port);
    deactivate(this);
    return true;
  }

 protected:
  std::map<std::string, Output*> currentOutputs() {
    Lock lock(mutex);
    return outputs;
  }

  const Journal journal;
  const std::string loggingURI;
  Samples* const samples = new Samples(journal);

 private:
  static void deactivate(PortableServer::Servant servant) {
    PortableServer::POA_var poa = servant->_default_POA();
    PortableServer::ObjectId_var id = poa->servant_to_id(servant);
    poa->deactivate_object(id);
  }

  static void append(Test::Pairs& pairs, const char* id) { extend(pairs).id = id; }

  static Test::Strings reasons() {
    Test::Strings reasons;
    reasons.length(1);
    reasons[0] = toldToFail;
    return reasons;
  }

  void store(const std::string& operation, const Test::Pairs& given) {
    std::string ids;
    Test::Pairs refused;
    for (CORBA::ULong i = 0; i < given.length(); i++) {
      std::string id = given[i].id.in();
      ids += (i > 0 ? "," : "") + id;
      if (id == "refused" || id == "received" || id == "started") append(refused, id.c_str());
    }
    if (!journal.record(operation, ids)) throw Test::BadValues(toldToFail, given);
    if (refused.length() > 0) throw Test::BadValues("not accepted", refused);
    Lock lock(mutex);
    if (operation == "initializeProperties") {
      if (initialized) throw Test::SecondTime();
      initialized = true;
    }
    for (CORBA::ULong i = 0; i < given.length(); i++) {
      values[given[i].id.in()] = given[i].value;
      const char* question;
      if (std::string(given[i].id) == "ask" && (given[i].value >>= question)) values["answer"] <<= questions.ask(question, loggingURI).c_str();
    }
  }

  void sendWhileStarted() {
    const bool paced = !getenv("UNPACED");
    while (!removed) {
      if (paced || !running) usleep(50 * 1000);
      if (!running) continue;
      for (auto& [name, port] : currentOutputs()) port->send();
      samples->send();
    }
  }

  Sink* const sink = new Sink;
  std::atomic<bool> running{false}, removed{false};
  std::atomic<CORBA::ULong> received{0};
  std::atomic<CORBA::Long> level{20000};
  std::atomic<CORBA::Long> lastPacket{0};
  std::mutex mutex;
  bool initialized = false;
  std::map<std::string, CORBA::Any> values;
  std::map<std::string, Input*> inputs;
  std::map<std::string, Output*> outputs;
};
