// What a live domain tells of its one application.
#pragma once

#include <chrono>
#include <condition_variable>
#include <stdexcept>
#include <vector>

#include "ports.h"

struct Member {
  std::string id, spd;
  pid_t pid;
  Test::Component_var reference;
};

class Application : public POA_Test::Application {
 public:
  // One that is not aware is the facade that such an application's components get.
  Application(const Arguments& arguments, bool isAware) : arguments(arguments), isAware(isAware) {}

  char* identifier() override { return copy("DCE:assembly:" + argument(arguments, "INSTANCE")); }
  char* name() override { return copy(argument(arguments, "NAME")); }
  char* profile() override { return copy(isAware ? argument(arguments, "PROFILE") : ""); }
  CORBA::Boolean aware() override { return isAware; }

  Test::Roll* registeredComponents() override {
    auto roll = new Test::Roll;
    Lock lock(mutex);
    for (auto& member : members) {
      if (CORBA::is_nil(member.reference)) continue;
      auto& entry = extend(*roll);
      entry.id = member.id.c_str();
      entry.spd = member.spd.c_str();
      entry.code = 0;
      entry.who = CORBA::Object::_duplicate(member.reference);
    }
    return roll;
  }

  Test::Processes* componentProcessIds() override {
    auto processes = new Test::Processes;
    Lock lock(mutex);
    for (auto& member : members) {
      auto& process = extend(*processes);
      process.id = member.id.c_str();
      process.pid = member.pid;
    }
    return processes;
  }

  void add(const Member& member) {
    Lock lock(mutex);
    members.push_back(member);
  }

 private:
  static char* copy(const std::string& text) { return CORBA::string_dup(text.c_str()); }

  const Arguments arguments;
  const bool isAware;
  std::mutex mutex;
  std::vector<Member> members;
};

// The registrar, the DomainManager and the naming service.
class Domain {
 public:
  Application application;

  explicit Domain(const Arguments& arguments)
      : application(arguments, true),
        facade(arguments, false),
        aware(argument(arguments, "AWARE") == "true"),
        name(argument(arguments, "DOMAIN_NAME")),
        context(name + "/" + argument(arguments, "INSTANCE")) {}

  CORBA::Object_ptr registrarReference() { return registrar._this(); }
  CORBA::Object_ptr namesReference() { return names._this(); }

  // Returns the component with that NAME_BINDING, once it has registered.
  Test::Component_var await(const std::string& binding) {
    std::unique_lock<std::mutex> lock(mutex);
    auto arrived = [&] { return bound.count(context + "/" + binding) > 0; };
    if (!changed.wait_for(lock, std::chrono::seconds(30), arrived)) throw std::runtime_error("it did not register");
    return bound[context + "/" + binding];
  }

 private:
  struct Manager : POA_Test::Manager {
    CORBA::Object_ptr allocationMgr() override { throw CORBA::NO_IMPLEMENT(); }
    CORBA::Object_ptr fileMgr() override { throw CORBA::NO_IMPLEMENT(); }
    CORBA::Object_ptr connectionMgr() override { throw CORBA::NO_IMPLEMENT(); }
    Domain& domain;
    explicit Manager(Domain& domain) : domain(domain) {}

    Test::Catalog* applications() override {
      auto all = new Test::Catalog;
      extend(*all) = domain.application._this();
      return all;
    }
  };

  struct Registrar : POA_Test::Registrar {
    Domain& domain;
    explicit Registrar(Domain& domain) : domain(domain) {}

    CORBA::Object_ptr app() override { return (domain.aware ? domain.application : domain.facade)._this(); }
    CORBA::Object_ptr domMgr() override { return domain.aware ? domain.manager._this() : Test::Manager::_nil(); }

    void registerComponent(const char* binding, Test::Component_ptr who) override {
      Lock lock(domain.mutex);
      domain.bound[domain.context + "/" + binding] = Test::Component::_duplicate(who);
      domain.changed.notify_all();
    }
  };

  struct Names : POA_Test::Names {
    Domain& domain;
    explicit Names(Domain& domain) : domain(domain) {}

    CORBA::Object_ptr resolve(const Test::Path& where) override {
      std::string path;
      for (CORBA::ULong i = 0; i < where.length(); i++) path += std::string(i > 0 ? "/" : "") + where[i].id.in();
      if (path == domain.name + "/" + domain.name) return domain.manager._this();
      Lock lock(domain.mutex);
      if (!domain.bound.count(path)) throw CORBA::BAD_PARAM();
      return CORBA::Object::_duplicate(domain.bound[path]);
    }
  };

  Application facade;
  Manager manager{*this};
  Registrar registrar{*this};
  Names names{*this};
  const bool aware;
  const std::string name, context;
  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::string, Test::Component_var> bound;
};
