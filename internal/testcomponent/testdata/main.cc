// Launching, registering, and hosting other components.
#include <cstdio>

#include "cfDynSK.cc"
#include "cfSK.cc"
#include "component.h"
#include "device.h"
#include "launcher.h"
#include "messenger.h"
#include "script.h"
#include "tuner.h"

// Like REDHAWK's, it falls back on a plain naming context.
static void announce(Component* component, const Arguments& arguments) {
  std::string name = argument(arguments, "NAME_BINDING");
  Test::Component_var self = component->_this();
  CORBA::Object_var context = orb->string_to_object(argument(arguments, "NAMING_CONTEXT_IOR").c_str());
  Test::Registrar_var registrar = Test::Registrar::_narrow(context);
  if (!CORBA::is_nil(registrar)) {
    component->questions.application = registrar->app();
    component->questions.domain = registrar->domMgr();
    registrar->registerComponent(name.c_str(), self);
    return;
  }
  CosNaming::Name path;
  path.length(1);
  path[0].id = name.c_str();
  CosNaming::NamingContext_var naming = CosNaming::NamingContext::_narrow(context);
  naming->rebind(path, self);
}

class Host : public POA_Test::Host, public ::Component {
 public:
  explicit Host(const Arguments& arguments)
      : ::Component(arguments), root(argument(arguments, "RH::DEPLOYMENT_ROOT")) {}

  CORBA::Long executeLinked(const char* library, const Test::Pairs&, const Test::Pairs& pairs,
                            const Test::Strings& needs) override {
    if (journal.fails("executeLinked")) throw Test::CannotExecute(0, toldToFail);
    require(library);
    for (CORBA::ULong i = 0; i < needs.length(); i++) require(needs[i].in());
    Arguments arguments;
    for (CORBA::ULong i = 0; i < pairs.length(); i++) {
      const char* text;
      if (!(pairs[i].value >>= text)) throw Test::CannotExecute(0, "an argument is not a string");
      arguments[pairs[i].id.in()] = text;
    }
    auto guest = new ::Component(arguments);
    try {
      announce(guest, arguments);
    } catch (const CORBA::Exception&) {
      guest->remove();
      throw Test::CannotExecute(0, "cannot register");
    }
    Lock lock(guestsMutex);
    guests[++lastGuest] = guest;
    return lastGuest;
  }

  void terminate(CORBA::Long id) override {
    if (journal.fails("terminate")) throw Test::NoSuchGuest(0, toldToFail);
    Lock lock(guestsMutex);
    if (!guests.count(id) || !guests[id]->remove()) throw Test::NoSuchGuest(0, "no such component");
  }

 private:
  void require(const std::string& path) {
    if (access((root + "/" + path).c_str(), R_OK) != 0) throw Test::NoSuchFile(0, (path + " is missing").c_str());
  }

  const std::string root;
  std::mutex guestsMutex;
  std::map<CORBA::Long, ::Component*> guests;
  CORBA::Long lastGuest = 0;
};

int main(int count, char** words) {
  Arguments arguments;
  for (int i = 1; i + 1 < count; i += 2) arguments[words[i]] = words[i + 1];
  // Unless told otherwise, a test stays on loopback and ignores the machine's settings.
  setenv("ORBendPoint", "giop:tcp:127.0.0.1:", false);
  setenv("OMNIORB_CONFIG", "/dev/null", false);
  try {
    int none = 0;
    orb = CORBA::ORB_init(none, nullptr);
    CORBA::Object_var object = orb->resolve_initial_references("RootPOA");
    PortableServer::POA_var poa = PortableServer::POA::_narrow(object);
    PortableServer::POAManager_var manager = poa->the_POAManager();
    manager->activate();

    if (const char* name = getenv("REQUIRED_REFERENCE")) CORBA::release(orb->resolve_initial_references(name));

    if (arguments.count("SCRIPT")) {
      runScript(orb, arguments);
      _exit(0);
    }
    if (arguments.count("CALL")) {
      CORBA::Object_var reference = orb->string_to_object(argument(arguments, "ON").c_str());
      Test::Component_var other = Test::Component::_narrow(reference);
      if (arguments["CALL"] == "stop") other->stop();
      else other->releaseObject();
      _exit(0);
    }
    if (arguments.count("DOMAIN_NAME") && !arguments.count("NAMING_CONTEXT_IOR")) {
      Launcher(orb, arguments).obey();
      _exit(0);
    }
    if (arguments.count("DCD_FILE")) {
      puts(orb->object_to_string((new DeviceManager(arguments["DCD_FILE"]))->_this()));
      fflush(stdout);
      orb->run();
    }
    if (arguments.count("DEVICE_MGR_IOR")) {
      arguments["NAME_BINDING"] = argument(arguments, "DEVICE_LABEL") + argument(arguments, "SERVICE_NAME");
      (arguments.count("TUNERS") ? new Tuner(arguments) : new Device(arguments))->enrol(orb);
      orb->run();
      _exit(0);
    }
    bool hosts = argument(arguments, "NAME_BINDING").rfind("ComponentHost", 0) == 0;
    bool messages = argument(arguments, "NAME_BINDING").rfind("Messenger", 0) == 0;
    Component* component = hosts ? new Host(arguments) : messages ? new Messenger(arguments) : new Component(arguments);
    component->released = [] { orb->shutdown(false); };
    announce(component, arguments);
    orb->run();
  } catch (const CORBA::Exception& error) {
    fprintf(stderr, "cannot run: %s\n", error._name());
    _exit(1);
  }
  _exit(0);  // destructors would race with the senders
}
